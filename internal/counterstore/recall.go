package counterstore

import (
	"context"
	"fmt"
	"sync"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/failure"
)

// Recall returns the store's standing and a counter's grave, once this node has
// written down what it remembers of that counter. A command begins with it.
func (g *Guard) Recall(ctx context.Context, name string) (counter.Standing, Record, error) {
	if _, err := g.Refresh(ctx); err != nil {
		return counter.Standing{}, Record{}, err
	}
	g.mu.Lock()
	l := g.lanes[name]
	g.mu.Unlock()
	if l != nil {
		if err := l.Look(ctx); failure.IsOutage(err) {
			return counter.Standing{}, Record{}, err
		}
	}
	grave, err := Grave(ctx, g.Store, name)
	if l != nil && !l.State().Retired { // its store may have no place for a grave yet
		grave.Next = max(grave.Next, l.State().Lost)
	}
	return g.Standing(), grave, err
}

// RecallAll is [Guard.Recall] for all counters.
func (g *Guard) RecallAll(ctx context.Context) (counter.Standing, error) {
	standing, err := g.Refresh(ctx)
	if err == nil {
		g.lookAtDue(ctx)
	}
	return standing, err
}

// RaiseEach calls raise for every counter. One failure stops no other, and the error names the first.
func RaiseEach[Counter any](counters []Counter, raise func(Counter) error) error {
	var mu sync.Mutex
	var failures []error
	Each(counters, func(c Counter) {
		if err := raise(c); err != nil {
			mu.Lock()
			defer mu.Unlock()
			failures = append(failures, err)
		}
	})
	if len(failures) == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d were not raised; correct that, and run the command again: %w", len(failures), len(counters), failures[0])
}
