package service

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sfnode/sfnode/internal/cluster"
)

const (
	surveyTimeout = 3 * time.Second
	surveyMaxAge  = 2 * time.Second
	// agePerMember keeps the load on the store linear, as each member reads the records of all.
	agePerMember = 250 * time.Millisecond
)

// Reading is what a store last said. After an error, Value is from the reading before.
type Reading[T any] struct {
	Value T
	Err   error
	// Off marks a mode that is turned off.
	Off bool
}

// Survey is what the stores hold.
type Survey struct {
	Cluster             Reading[cluster.Report]
	Segments, Sequences Reading[[]Counter]
}

type surveys struct {
	cluster             cached[cluster.Report]
	segments, sequences cached[[]Counter]
	reach               cached[struct{}]
}

// Survey reads the stores, within 3 s. Readings are shared among callers for
// 2 s, and longer in a large cluster.
func (s *Service) Survey(ctx context.Context) Survey {
	var survey Survey
	var readers sync.WaitGroup
	readers.Go(func() { survey.Cluster = s.surveyCluster(ctx) })
	readers.Go(func() { survey.Segments = s.surveySegments(ctx) })
	survey.Sequences = surveyCounters(ctx, s.config.Sequences, &s.surveys.sequences)
	readers.Wait()
	return survey
}

func (s *Service) surveyCluster(ctx context.Context) Reading[cluster.Report] {
	if s.config.Snowflake == nil {
		return Reading[cluster.Report]{Off: true}
	}
	return s.surveys.cluster.get(ctx, s.config.Snowflake.report, func(report cluster.Report) time.Duration {
		return max(surveyMaxAge, time.Duration(len(report.Workers))*agePerMember)
	})
}

func (s *Service) surveySegments(ctx context.Context) Reading[[]Counter] {
	return surveyCounters(ctx, s.config.Segments, &s.surveys.segments)
}

func (s *Service) reachSegments(ctx context.Context) error {
	reach := func(ctx context.Context) (struct{}, error) { return struct{}{}, s.config.Segments.Reach(ctx) }
	return s.surveys.reach.get(ctx, reach, func(struct{}) time.Duration { return surveyMaxAge }).Err
}

// surveyCounters lays the present buffers over the store's list.
func surveyCounters(ctx context.Context, counters Counters, cache *cached[[]Counter]) Reading[[]Counter] {
	if counters == nil {
		return Reading[[]Counter]{Off: true}
	}
	reading := cache.get(ctx, counters.List, func([]Counter) time.Duration { return surveyMaxAge })
	byName := make(map[string]Counter, len(reading.Value))
	for _, counter := range reading.Value {
		byName[counter.Name] = counter
	}
	for _, counter := range counters.InUse() {
		if stored, listed := byName[counter.Name]; listed && stored.Next > counter.Next {
			counter.Next, counter.Remaining = stored.Next, stored.Remaining
		}
		counter.Err = cmp.Or(counter.Err, byName[counter.Name].Err)
		byName[counter.Name] = counter
	}
	reading.Value = slices.SortedFunc(maps.Values(byName), func(a, b Counter) int { return cmp.Compare(a.Name, b.Name) })
	return reading
}

type cached[T any] struct {
	mu      sync.Mutex
	reading Reading[T]
	expires time.Time
}

func (c *cached[T]) get(ctx context.Context, read func(context.Context) (T, error), maxAge func(T) time.Duration) Reading[T] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().Before(c.expires) {
		return c.reading
	}
	// Others share the reading, so this caller's leaving must not spoil it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), surveyTimeout)
	defer cancel()
	value, err := read(ctx)
	if c.reading.Err = err; err == nil {
		c.reading.Value = value
	}
	c.expires = time.Now().Add(maxAge(value))
	return c.reading
}
