package lease

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/sfnode/sfnode/internal/protocol"
)

// maxAttempts bounds how often a write is tried again after a conflict.
const maxAttempts = 5

// Lease is one owner's reservation of one worker ID. It is not safe for concurrent use.
type Lease struct {
	store Store
	key   string
	// own is the record as last acknowledged.
	own Record
}

// Claim takes the worker record at key if it is free at nowMilli, and returns
// a [*TakenError] if not. The reservation starts no earlier than wanted.From, and
// ends no earlier than wanted.Until.
//
// After any other error the claim may have been stored. Claiming again with the
// same token finds it. A token that has got a Lease must not be used again.
func Claim(ctx context.Context, store Store, key string, wanted Record, nowMilli int64) (*Lease, error) {
	if wanted.Token == "" {
		return nil, fmt.Errorf("%w: a claim needs a token", ErrRefused)
	}
	l := &Lease{store: store, key: key}
	err := l.update(ctx, func(stored Record) (Record, bool) {
		claim, free := protocol.Claim(stored.core(), wanted.core(), nowMilli)
		return wanted.with(claim).succeeding(stored), free
	})
	if err != nil {
		return nil, err
	}
	return l, nil
}

// Resume returns the Lease whose last acknowledged write was own. Only
// [Lease.Mend] is safe on it, unless its former holder has stopped for good.
func Resume(store Store, key string, own Record) *Lease {
	return &Lease{store: store, key: key, own: own}
}

// Record returns the record as last acknowledged. IDs may be stamped in the
// ticks that start in [From, Until).
func (l *Lease) Record() Record { return l.own }

// Renew moves Until forward to untilMilli, and sets Alive. A [*TakenError] means
// that another node has had the worker ID, and that this lease is over.
//
// If the store has lost this lease's writes, Renew puts the record back and
// reports repair. With no error that is a proof, and never the effect of a stale read.
// With [ErrRefused] it only means that the record read as older.
func (l *Lease) Renew(ctx context.Context, untilMilli, aliveMilli int64) (repair bool, err error) {
	if l.released() {
		return false, fmt.Errorf("%w: the lease was released", ErrRefused)
	}
	err = l.update(ctx, func(stored Record) (Record, bool) {
		renewed, owned := protocol.Renew(stored.core(), l.own.core(), untilMilli, aliveMilli)
		repair = renewed.Repairs > l.own.Repairs
		return l.own.with(renewed), owned
	})
	return repair && (err == nil || errors.Is(err, ErrRefused)), err
}

// Mend puts the record back if the store's is older, which proves a loss. It never shortens a reservation.
func (l *Lease) Mend(ctx context.Context) (repaired bool, err error) {
	err = l.update(ctx, func(stored Record) (Record, bool) {
		mended, older := protocol.Mend(stored.core(), l.own.core())
		return l.own.with(mended), older
	})
	if _, intact := errors.AsType[*TakenError](err); intact {
		return false, nil
	}
	return err == nil, err
}

// Release frees the worker ID from unusedFromMilli on. The caller must have
// stopped issuing for good, with every ID's time before unusedFromMilli. After
// an error the reservation just runs out. Releasing again does nothing.
func (l *Lease) Release(ctx context.Context, unusedFromMilli int64) error {
	if l.released() {
		return nil
	}
	err := l.update(ctx, func(stored Record) (Record, bool) {
		released, owned := protocol.Release(stored.core(), l.own.core(), unusedFromMilli)
		return l.own.with(released), owned
	})
	if _, taken := errors.AsType[*TakenError](err); taken {
		return nil
	}
	return err
}

// released bars any further write: the lease's token is now empty, and would
// match the record of every later owner who has released it too.
func (l *Lease) released() bool { return l.own.Token == "" }

// update is the only writer of worker records: it writes at the version at
// which decide saw the record, and believes only an acknowledged write.
func (l *Lease) update(ctx context.Context, decide func(stored Record) (next Record, ok bool)) error {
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
		next, ok := decide(stored)
		if !ok {
			return &TakenError{stored}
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
