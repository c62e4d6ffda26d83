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
	ErrNotFound          = failure.NotFound.Worded("no such counter")
	ErrExists            = failure.Exists.Worded("the counter already exists")
	ErrExhausted         = failure.Exhausted.Worded("the counter is exhausted")
	ErrRewound           = failure.Rewound.Worded("the counter went backwards")
	ErrUnavailable       = failure.Unavailable.Worded("the counter's store is unavailable")
	ErrClosed            = failure.Closed.Worded("the counter is closed")
	ErrMismatch    error = failure.Permanent("the stores do not match the counter's shape")
)

// Record is segment.Record, which describes the fields.
type Record struct {
	Name       string
	Next, Step int64
	Shape      string
	Damage     error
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
