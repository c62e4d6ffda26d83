package service

import (
	"cmp"
	"context"
	"math"

	"github.com/sfnode/sfnode/segment"
)

// Segments is a segment.Source as Counters.
type Segments struct {
	Source *segment.Source
	// Stores are those of Source.
	Stores []segment.Store
}

// Polls does no I/O.
func (s *Segments) Polls() (polls []Poll) {
	for i, store := range s.Stores {
		polls = append(polls, pollOf(store.String(), s.Source.Glance(i)))
	}
	return polls
}

// Open returns the counter called name.
func (s *Segments) Open(ctx context.Context, name string) (Issuer, error) {
	return s.Source.Counter(ctx, name)
}

// List reads the stores.
func (s *Segments) List(ctx context.Context) ([]Counter, error) {
	stored, err := s.Source.List(ctx)
	counters := make([]Counter, len(stored))
	for i, info := range stored {
		counters[i] = Counter{
			Name: info.Name, Next: info.Next, Remaining: math.MaxInt64 - max(info.Next, 0), Step: info.Step,
			Rewound: info.Rewound, Err: cmp.Or(info.Damage, markError("segment", info.Rewound)),
		}
	}
	return withoutNumbers(counters), err
}

// InUse returns the counters that have been asked for.
func (s *Segments) InUse() []Counter {
	var counters []Counter
	for _, status := range s.Source.Status() {
		counters = append(counters, Counter{
			Name: status.Name, Next: status.Highest + 1, Remaining: status.Remaining,
			InUse: true, Buffered: status.Buffered, Step: status.Step, Repairs: status.Repairs, Err: status.Err,
		})
	}
	return withoutNumbers(counters)
}
