// Package counterstore performs what package counter decides, for segment
// counters and sequences alike. A [Guard] polls one store's record, and runs the
// [Lane] of each counter there. The package also holds what the stores share.
package counterstore

import (
	"context"

	"github.com/sfnode/sfnode/internal/failure"
)

// DefaultStep is the step of a counter that was given none.
const DefaultStep = 1000

// Package segment exports and describes these errors.
var (
	ErrNotFound        = failure.NotFound.Worded("no such counter")
	ErrExists          = failure.Exists.Worded("the counter already exists")
	ErrExhausted       = failure.Exhausted.Worded("the counter is exhausted")
	ErrRewound         = failure.Rewound.Worded("the counter went backwards")
	ErrMismatch  error = failure.Permanent("the stores do not match the counter's shape")
)

// Record is a counter as one store holds it.
type Record struct {
	// Name is spelled as it is stored.
	Name string
	// Next is the lowest value not handed out yet: Leaf's max_id, or one more
	// than the value of a key that Redis INCR counts with.
	Next int64
	// Step is the least that a node takes at a time. The store only keeps it,
	// and reports [DefaultStep] for a counter made by hand with no place for one.
	Step int64
	// Shape is at most 255 printable ASCII characters, which the store keeps exactly
	// and never interprets. It may live beside the counter, in a side table or a
	// second key; where that is absent, it is empty.
	Shape string
	// Damage is set only by List, for a counter whose stored value cannot
	// be read. Name is then the only other field.
	Damage error
}

// Store is segment.Store, which has the contract.
type Store interface {
	Create(ctx context.Context, name string, start, step int64) error
	Read(ctx context.Context, name string) (Record, error)
	Advance(ctx context.Context, name string, amount int64) (Record, error)
	Reshape(ctx context.Context, name, old, shape string) (Record, error)
	List(ctx context.Context) ([]Record, error)
	String() string
}
