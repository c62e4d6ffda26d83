package service

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/sfnode/sfnode/segment"
)

// Segments is a segment.Source as SegmentCounters.
type Segments struct {
	Source *segment.Source
	// Stores are those of Source. They are needed only if there are several.
	Stores []segment.Store
}

// Reach asks all stores at once, so that a silent one hides no other.
func (s Segments) Reach(ctx context.Context) error {
	if len(s.Stores) < 2 {
		_, err := s.Source.List(ctx)
		return err
	}
	answers := make(chan error, len(s.Stores))
	for _, store := range s.Stores {
		go func() {
			_, err := store.List(ctx)
			answers <- err
		}()
	}
	var failures []error
	for range s.Stores {
		err := <-answers
		if err == nil {
			return nil
		}
		failures = append(failures, err)
	}
	return fmt.Errorf("%w: %w", segment.ErrUnavailable, errors.Join(failures...))
}

// Next returns one ID of the counter called name.
func (s Segments) Next(ctx context.Context, name string) (int64, error) {
	counter, err := s.Source.Counter(ctx, name)
	if err != nil {
		return 0, err
	}
	return counter.Next(ctx)
}

// Fill fills ids from the counter called name.
func (s Segments) Fill(ctx context.Context, name string, ids []int64) error {
	counter, err := s.Source.Counter(ctx, name)
	if err != nil {
		return err
	}
	return counter.Fill(ctx, ids)
}

// List reads the stores.
func (s Segments) List(ctx context.Context) ([]Counter, error) {
	stored, err := s.Source.List(ctx)
	counters := make([]Counter, len(stored))
	for i, info := range stored {
		counters[i] = Counter{Name: info.Name, Next: info.Next, Remaining: math.MaxInt64 - max(info.Next, 0), Step: info.Step, Err: info.Damage}
	}
	return counters, err
}

// InUse returns the counters that have been asked for.
func (s Segments) InUse() []Counter {
	var counters []Counter
	for _, status := range s.Source.Status() {
		counters = append(counters, Counter{
			Name: status.Name, Next: status.Highest + 1, Remaining: status.Remaining,
			InUse: true, Buffered: status.Buffered, Step: status.Step, Err: status.Err,
		})
	}
	return counters
}
