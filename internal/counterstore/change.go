package counterstore

import (
	"context"
	"fmt"
	"hash/crc32"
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

// InTurn queues this process's writers of a counter, who would otherwise undo
// each other's reads. Names share the queues by hash, so that their number is fixed.
func InTurn(update Updater) Updater {
	var turns [64]chan struct{}
	for i := range turns {
		turns[i] = make(chan struct{}, 1)
	}
	return func(ctx context.Context, name string, apply Change) (Record, error) {
		turn := turns[crc32.ChecksumIEEE([]byte(name))%uint32(len(turns))]
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
			return update(ctx, name, apply)
		case <-ctx.Done():
			return Record{}, fmt.Errorf("waiting behind other writes: %w", ctx.Err())
		}
	}
}
