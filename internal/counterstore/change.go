package counterstore

import (
	"context"
	"math"
)

// Change is one of the writes of segment.Store.
type Change func(*Record) error

// Updater applies a change to a counter, with no other write between. A store that embeds one has these writes.
type Updater func(ctx context.Context, name string, apply Change) (Record, error)

// Advance adds amount to a counter.
func (update Updater) Advance(ctx context.Context, name string, amount int64) (Record, error) {
	return update(ctx, name, func(record *Record) error {
		if record.Next > math.MaxInt64-amount {
			return ErrExhausted
		}
		record.Next += amount
		return nil
	})
}

// Reshape replaces a counter's shape if it is old.
func (update Updater) Reshape(ctx context.Context, name, old, shape string) (Record, error) {
	return update(ctx, name, func(record *Record) error {
		if record.Shape == old {
			record.Shape = shape
		}
		return nil
	})
}

// SetStep changes a counter's step.
func (update Updater) SetStep(ctx context.Context, name string, step int64) error {
	_, err := update(ctx, name, func(record *Record) error {
		record.Step = step
		return nil
	})
	return err
}
