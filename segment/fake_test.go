package segment_test

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/segment/segmenttest"
)

var errDown = errors.New("connection refused")

// fault is what befalls one call. The zero value is nothing.
type fault struct {
	// before and after are the delays around the call's effect.
	before, after time.Duration
	refusal       error
	loseReply     bool
}

var (
	down    = fault{refusal: errDown}
	hanging = fault{before: 1000 * time.Hour}
)

// fake is a store in memory that folds case, as MySQL does.
type fake struct {
	name    string
	mu      sync.Mutex
	records map[string]segment.Record
	faults  func(call string) fault
	calls   map[string]int
}

func newFake() *fake {
	return &fake{records: map[string]segment.Record{}, calls: map[string]int{}, faults: func(string) fault { return fault{} }}
}

func TestFakePassesTheSuite(t *testing.T) {
	store := newFake()
	segmenttest.Run(t, func(*testing.T) segment.Store { return store })
}

// inject decides the fault of every later call. Calls of faults never overlap.
func (f *fake) inject(faults func(call string) fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.faults = faults
}

func (f *fake) suffer(always fault) { f.inject(func(string) fault { return always }) }

// edit changes or adds a counter, as a person would by hand.
func (f *fake) edit(name string, change func(*segment.Record)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	record := f.records[name]
	record.Name = name
	change(&record)
	f.records[name] = record
}

func (f *fake) put(name string, next, step int64) {
	f.edit(name, func(r *segment.Record) { r.Next, r.Step = next, step })
}

func (f *fake) remove(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.records, name)
}

func (f *fake) get(name string) segment.Record {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.records[name]
}

func (f *fake) size() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.records)
}

func (f *fake) count(call string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.calls[call]
}

func (f *fake) total() (calls int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, count := range f.calls {
		calls += count
	}
	return calls
}

// callOn sets the calls to the store's record and its graves apart.
func callOn(name, call string) string {
	if counterstore.Reserved(name) {
		return "reserved " + call
	}
	return call
}

func sleep(ctx context.Context, length time.Duration) error {
	if length > 0 {
		select {
		case <-time.After(length):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (f *fake) do(ctx context.Context, call string, effect func() error) error {
	f.mu.Lock()
	f.calls[call]++
	fault := f.faults(call)
	f.mu.Unlock()
	if err := errors.Join(sleep(ctx, fault.before), fault.refusal); err != nil {
		return err
	}
	f.mu.Lock()
	answer := effect()
	f.mu.Unlock()
	if err := sleep(ctx, fault.after); err != nil {
		return err
	}
	if fault.loseReply {
		return errors.New("connection reset")
	}
	return answer
}

func (f *fake) update(ctx context.Context, call, name string, change func(*segment.Record) error) (segment.Record, error) {
	var record segment.Record
	err := f.do(ctx, callOn(name, call), func() error {
		var exists bool
		if record, exists = f.records[strings.ToLower(name)]; !exists {
			return segment.ErrNotFound
		}
		err := change(&record)
		f.records[strings.ToLower(name)] = record
		return err
	})
	if err != nil {
		return segment.Record{}, err
	}
	return record, nil
}

func (f *fake) String() string { return cmp.Or(f.name, "memory") }

func (f *fake) Create(ctx context.Context, name string, start, step int64) error {
	return f.do(ctx, callOn(name, "Create"), func() error {
		if _, exists := f.records[strings.ToLower(name)]; exists {
			return segment.ErrExists
		}
		f.records[strings.ToLower(name)] = segment.Record{Name: name, Next: start, Step: step}
		return nil
	})
}

func (f *fake) Read(ctx context.Context, name string) (segment.Record, error) {
	return f.update(ctx, "Read", name, func(*segment.Record) error { return nil })
}

func (f *fake) Advance(ctx context.Context, name string, amount int64) (segment.Record, error) {
	return f.update(ctx, "Advance", name, func(r *segment.Record) error {
		if amount < 1 {
			panic("the contract promises an amount of at least 1")
		}
		if r.Next > math.MaxInt64-amount {
			return segment.ErrExhausted
		}
		r.Next += amount
		return nil
	})
}

func (f *fake) Reshape(ctx context.Context, name, old, shape string) (segment.Record, error) {
	return f.update(ctx, "Reshape", name, func(r *segment.Record) error {
		if r.Shape == old {
			r.Shape = shape
		}
		return nil
	})
}

func (f *fake) SetStep(ctx context.Context, name string, step int64) error {
	_, err := f.update(ctx, "SetStep", name, func(r *segment.Record) error { r.Step = step; return nil })
	return err
}

func (f *fake) List(ctx context.Context) (records []segment.Record, err error) {
	err = f.do(ctx, "List", func() error {
		records = slices.Collect(maps.Values(f.records))
		return nil
	})
	return records, err
}
