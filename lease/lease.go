package lease

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// maxAttempts bounds how often a write is tried again after a conflict.
const maxAttempts = 5

// Lease is one owner's hold on one worker ID. It is not safe for concurrent use.
type Lease struct {
	store Store
	key   string
	// own is the record as last acknowledged.
	own Record
}

// Claim takes the worker record at key if it is free at nowMilli, and returns
// a [*TakenError] if not. The lease starts no earlier than wanted.From, and
// ends no earlier than wanted.Until.
//
// After any other error the claim may have been stored. Claiming again with the
// same token finds it. A token that has got a Lease must not be used again.
func Claim(ctx context.Context, store Store, key string, wanted Record, nowMilli int64) (*Lease, error) {
	if wanted.Token == "" {
		return nil, fmt.Errorf("%w: a claim needs a token", ErrRefused)
	}
	l := &Lease{store: store, key: key}
	err := l.update(ctx, func(stored Record) (Record, error) {
		claim := wanted
		switch {
		case stored.Token == wanted.Token: // an earlier try, whose reply was lost
			claim.From = max(stored.From, wanted.From)
		case stored.FreeAt(nowMilli):
			// Starting after even an owner who used no time lets From put owners in order.
			claim.From = max(stored.Until, stored.From+1, wanted.From)
		default:
			return Record{}, &TakenError{stored}
		}
		claim.Until = max(stored.Until, wanted.Until, claim.From+1)
		return claim.succeeding(stored), nil
	})
	if err != nil {
		return nil, err
	}
	return l, nil
}

// Record returns the record as last acknowledged. IDs may be stamped in the
// ticks that start in [From, Until).
func (l *Lease) Record() Record { return l.own }

// Extend is [Lease.Renew] that leaves no sign of life.
func (l *Lease) Extend(ctx context.Context, untilMilli int64) (restored bool, err error) {
	return l.Renew(ctx, untilMilli, 0)
}

// Renew moves Until forward to untilMilli, and sets Alive. A [*TakenError] means
// that another node has had the worker ID, and that this lease is over.
//
// If the store has lost this lease's writes, Renew puts the record back and
// reports restored. That is a proof, and never the effect of a stale read.
func (l *Lease) Renew(ctx context.Context, untilMilli, aliveMilli int64) (restored bool, err error) {
	if l.released() {
		return false, fmt.Errorf("%w: the lease was released", ErrRefused)
	}
	before := l.own
	err = l.update(ctx, func(stored Record) (Record, error) {
		if l.succeededBy(stored) {
			return Record{}, &TakenError{stored}
		}
		renewed := l.writtenOver(stored)
		renewed.Until = max(stored.Until, l.own.Until, untilMilli)
		if renewed.Repairs == l.own.Repairs {
			renewed.Alive = aliveMilli
		}
		return renewed, nil
	})
	return l.own.Repairs > before.Repairs, err
}

// writtenOver returns the lease's record as it must be written over stored.
//
// An older record is either a stale read, and the write will conflict, or lost
// data. So a repair that lands proves a loss, and the count in the record keeps
// that proof if the reply is lost. Such a record must not pass for a sign of life.
func (l *Lease) writtenOver(stored Record) Record {
	next := l.own
	if stored.Token != l.own.Token || stored.Until < l.own.Until || stored.Repairs > l.own.Repairs {
		next.Repairs, next.Alive = l.own.Repairs+1, 0
	}
	return next
}

// Release frees the worker ID from unusedFromMilli on. The caller must have
// stopped issuing for good, with every ID's time before unusedFromMilli. After
// an error the reservation just runs out. Releasing again does nothing.
func (l *Lease) Release(ctx context.Context, unusedFromMilli int64) error {
	if l.released() {
		return nil
	}
	err := l.update(ctx, func(stored Record) (Record, error) {
		if stored.Token != l.own.Token {
			return Record{}, &TakenError{stored}
		}
		released := l.writtenOver(stored)
		released.Token = ""
		released.Until = max(l.own.From, unusedFromMilli)
		return released, nil
	})
	if _, taken := errors.AsType[*TakenError](err); taken {
		return nil
	}
	return err
}

// released bars any further write: the lease's token is now empty, and would
// match the record of every later owner who has released it too.
func (l *Lease) released() bool { return l.own.Token == "" }

// succeededBy tells a later owner's record from an earlier one's. Until cannot:
// a stale read may show an earlier owner's from before its release lowered it.
func (l *Lease) succeededBy(stored Record) bool {
	return stored.Token != l.own.Token && stored.From >= l.own.From
}

// update is the only writer of worker records: it writes at the version at
// which decide saw the record, and believes only an acknowledged write.
func (l *Lease) update(ctx context.Context, decide func(stored Record) (Record, error)) error {
	for attempt := 1; ; attempt++ {
		entry, err := l.store.Get(ctx, l.key)
		if err != nil {
			return fmt.Errorf("read %s: %w", l.store.Locate(l.key), err)
		}
		var stored Record
		if entry.Version != 0 {
			if err := json.Unmarshal(entry.Value, &stored); err != nil {
				return fmt.Errorf("%w: %s is damaged: %w", ErrRefused, l.store.Locate(l.key), err)
			}
		}
		next, err := decide(stored)
		if err != nil {
			return err
		}
		value, err := json.Marshal(next)
		if err != nil {
			return err
		}
		err = l.store.Swap(ctx, l.key, entry.Version, value)
		if err == nil {
			l.own = next
			return nil
		}
		if !errors.Is(err, ErrConflict) || attempt == maxAttempts {
			return fmt.Errorf("write %s: %w", l.store.Locate(l.key), err)
		}
	}
}
