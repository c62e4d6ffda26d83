package segment_test

import (
	"context"
	"maps"
	"strings"
	"testing"

	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/lease/leasetest"
	"github.com/sfnode/sfnode/segment"
)

// fakeWitness is a lease.Store in memory, which suffers faults as a fake does.
type fakeWitness struct {
	*fake
	entries map[string]lease.Entry
}

func newWitness() *fakeWitness {
	return &fakeWitness{fake: newFake(), entries: map[string]lease.Entry{}}
}

func TestFakeWitnessPassesTheSuite(t *testing.T) {
	store := newWitness()
	leasetest.Run(t, func(*testing.T) lease.Store { return store })
}

func (w *fakeWitness) option() segment.Option { return segment.WithWitness(w, "default") }

// backup returns a function that restores the present state.
func (w *fakeWitness) backup() (restore func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	saved := maps.Clone(w.entries)
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.entries = maps.Clone(saved)
	}
}

func (*fakeWitness) Locate(key string) string { return key }

func (w *fakeWitness) Get(ctx context.Context, key string) (entry lease.Entry, err error) {
	err = w.do(ctx, "Get", func() error {
		entry = w.entries[key]
		return nil
	})
	return entry, err
}

func (w *fakeWitness) Swap(ctx context.Context, key string, version lease.Version, value []byte) error {
	return w.do(ctx, "Swap", func() error {
		if w.entries[key].Version != version {
			return lease.ErrConflict
		}
		w.entries[key] = lease.Entry{Value: value, Version: version + 1}
		return nil
	})
}

func (w *fakeWitness) Delete(ctx context.Context, key string, version lease.Version) error {
	return w.do(ctx, "Delete", func() error {
		if version == 0 || w.entries[key].Version != version {
			return lease.ErrConflict
		}
		delete(w.entries, key)
		return nil
	})
}

func (w *fakeWitness) List(ctx context.Context, directory string) (map[string]lease.Entry, error) {
	listed := map[string]lease.Entry{}
	return listed, w.do(ctx, "List", func() error {
		for key, entry := range w.entries {
			if name, inside := strings.CutPrefix(key, directory+"/"); inside {
				listed[name] = entry
			}
		}
		return nil
	})
}

// backup returns a function that restores the present state.
func (f *fake) backup() (restore func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	saved := maps.Clone(f.records)
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.records = maps.Clone(saved)
	}
}
