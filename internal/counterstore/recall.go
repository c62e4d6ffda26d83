package counterstore

import (
	"context"
	"strings"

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
	grave, err := readGrave(ctx, g.Store, name)
	if l != nil && !l.State().Retired { // its store may have no place for a grave yet
		grave.Next = max(grave.Next, l.State().Lost)
	}
	return g.Standing(), grave, err
}

// Census is all that a store holds.
type Census struct {
	counter.Standing
	// Counters leaves out the reserved ones.
	Counters []Record
	// Graves has their values by the name of their counter, where that tells.
	Graves map[string]int64
}

// RecallAll is [Guard.Recall] for all counters.
func (g *Guard) RecallAll(ctx context.Context) (Census, error) {
	standing, err := g.Refresh(ctx)
	if err != nil {
		return Census{}, err
	}
	g.lookAtDue(ctx)
	records, err := g.Store.List(ctx)
	if err == nil {
		g.listed.Store(int64(len(records)))
	}
	census := Census{Standing: g.ForCounters(standing), Graves: map[string]int64{}}
	for _, record := range records {
		if name, isGrave := strings.CutPrefix(record.Name, gravePrefix); isGrave && !strings.HasPrefix(record.Name, digestMark) {
			census.Graves[name] = record.Next
		} else if !Reserved(record.Name) {
			census.Counters = append(census.Counters, record)
		}
	}
	return census, err
}
