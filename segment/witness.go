package segment

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/ledger"
	"github.com/sfnode/sfnode/internal/patrol"
	"github.com/sfnode/sfnode/lease"
)

const (
	// witnessTimeout is how long a silent witness may hold up a fetch.
	witnessTimeout = time.Second
	// witnessTries gives a command that has just started time to connect.
	witnessTries = 4
)

// witness keeps a ledger for each counter in a store other than the counter's.
type witness struct {
	store  lease.Store
	root   string
	logger hclog.Logger
	// passive tells that no fetch waits for this witness, so its outages are not tracked.
	passive bool

	outages atomic.Int64

	mu sync.Mutex
	// outage is the last call's failure. While it is set, fetches pass the witness by.
	outage error
}

// testimony is a counter's ledger at one version. The zero value is no answer.
type testimony struct {
	ledger.Ledger
	version lease.Version
	heard   bool
}

func (w *witness) key(name string) string { return ledger.Key(w.root, name) }

// ask reads the ledger of a counter. The read may be stale.
func (w *witness) ask(ctx context.Context, name string) (testimony, error) {
	var entry lease.Entry
	err := w.call(ctx, func(ctx context.Context) (err error) {
		entry, err = w.store.Get(ctx, w.key(name))
		return err
	})
	if err != nil {
		return testimony{}, err
	}
	stored, err := ledger.Decode(w.store, w.key(name), entry)
	if err != nil {
		return testimony{}, err
	}
	return testimony{Ledger: stored, version: entry.Version, heard: true}, nil
}

// consult is ask for a node that goes on with no witness, or with one that is down.
func (w *witness) consult(ctx context.Context, name string) (testimony, error) {
	if w == nil || w.err() != nil {
		return testimony{}, nil
	}
	t, err := w.ask(ctx, name)
	if errors.Is(err, errNoWitness) {
		return testimony{}, nil
	}
	return t, err
}

// amend applies change to one store's part of the ledger, and writes the result
// if t is still the latest. Otherwise it reads again and repeats.
func (w *witness) amend(ctx context.Context, name string, place shape, t testimony, change func(*ledger.Served) error) (err error) {
	for ; err == nil; t, err = w.ask(ctx, name) {
		before := t.Of(place.Index, place.Stores)
		after := ledger.Served{Next: before.Next, Gaps: slices.Clone(before.Gaps)}
		if err := change(&after); err != nil || after.Next == before.Next && slices.Equal(after.Gaps, before.Gaps) {
			return err
		}
		value, _ := json.Marshal(t.With(place.Index, place.Stores, after)) // numbers cannot fail
		err := w.call(ctx, func(ctx context.Context) error {
			if t.version == 0 {
				if err := w.writeRoot(ctx, 0); err != nil {
					return err
				}
			}
			return w.store.Swap(ctx, w.key(name), t.version, value)
		})
		if !errors.Is(err, lease.ErrConflict) {
			return err
		}
	}
	return err
}

// note adds to a ledger what needs no answer. With no witness it returns errNoWitness.
func (w *witness) note(ctx context.Context, name string, place shape, change func(*ledger.Served)) error {
	t, err := w.consult(ctx, name)
	if !t.heard {
		return cmp.Or(err, errNoWitness)
	}
	return w.amend(ctx, name, place, t, func(s *ledger.Served) error { change(s); return nil })
}

// writeRoot takes a conflict for success: another node has written the same.
func (w *witness) writeRoot(ctx context.Context, version lease.Version) error {
	if err := w.store.Swap(ctx, w.root, version, []byte(`{"format":1}`)); !errors.Is(err, lease.ErrConflict) {
		return err
	}
	return nil
}

var (
	// errNoWitness is the witness's own failure, as opposed to the end of the caller's time.
	errNoWitness      = errors.New("the witness cannot be used")
	errWitnessRefuses = fmt.Errorf("%w until a person acts", errNoWitness)
)

func (w *witness) call(ctx context.Context, request func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, witnessTimeout)
	defer cancel()
	err := request(bounded)
	if err == nil || errors.Is(err, lease.ErrConflict) {
		return err
	}
	if ctx.Err() != nil {
		return fmt.Errorf("waiting for the witness: %w", ctx.Err())
	}
	// Only quoted: the witness's refusal is not the counter's.
	kind := errNoWitness
	if errors.Is(err, ErrRefused) {
		kind = errWitnessRefuses
	}
	err = fmt.Errorf("%w: %s: %s", kind, w.store.Locate(w.root), err.Error())
	if !w.passive {
		w.report(err)
	}
	return err
}

// probe ends an outage once the witness takes a write. A read would not show a missing right.
func (w *witness) probe(ctx context.Context) {
	for failure.Sleep(ctx, patrol.Interval/4) {
		if w.err() == nil {
			continue
		}
		err := w.call(ctx, func(ctx context.Context) error {
			entry, err := w.store.Get(ctx, w.root)
			if err != nil {
				return err
			}
			return w.writeRoot(ctx, entry.Version)
		})
		if err == nil {
			w.report(nil)
		} else {
			failure.Sleep(ctx, patrol.Interval/2)
		}
	}
}

func (w *witness) report(outage error) {
	w.mu.Lock()
	previous := w.outage
	w.outage = outage
	w.mu.Unlock()
	switch {
	case outage != nil && previous == nil:
		w.outages.Add(1)
		w.logger.Warn("going on with no witness; segment IDs can repeat if their store loses writes now", "error", outage)
	case outage == nil && previous != nil:
		w.logger.Info("the witness of the segment counters answers again")
	}
}

func (w *witness) err() error {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.outage
}
