package segment_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sfnode/sfnode/segment"
)

var seeds = flag.Uint64("seeds", 300, "how many histories of rival orders to run")

// link is one node's way to a store. Its delays come from dice of its own, and
// in nanoseconds, so no two calls meet at one instant and a seed replays exactly.
type link struct {
	*fake
	random *rand.Rand
	trace  *[]string
}

func (l link) carry(ctx context.Context, name string, call func() (segment.Record, error)) (segment.Record, error) {
	if name != orders {
		return call()
	}
	delay := time.Duration(l.random.Int64N(int64(100*time.Millisecond))) * time.Duration(1+l.random.IntN(10)/9*30)
	fate := l.random.IntN(10)
	if sleep(ctx, delay) != nil || fate == 0 {
		return segment.Record{}, errDown
	}
	record, err := call()
	traceLock.Lock()
	defer traceLock.Unlock()
	if *l.trace = append(*l.trace, fmt.Sprint(time.Now().UnixNano(), l.name, len(record.Shape))); fate == 1 {
		return segment.Record{}, errDown
	}
	return record, err
}

var traceLock sync.Mutex

func (l link) Read(ctx context.Context, name string) (segment.Record, error) {
	return l.carry(ctx, name, func() (segment.Record, error) { return l.fake.Read(ctx, name) })
}

func (l link) Reshape(ctx context.Context, name, old, shape string) (segment.Record, error) {
	return l.carry(ctx, name, func() (segment.Record, error) { return l.fake.Reshape(ctx, name, old, shape) })
}

func TestRivalOrdersNeverBothServe(t *testing.T) {
	for seed := range *seeds {
		if trace := runRivals(t, seed); seed%10 == 0 && !slices.Equal(trace, runRivals(t, seed)) {
			t.Fatalf("seed %d does not replay", seed)
		}
	}
}

func runRivals(t *testing.T, seed uint64) (trace []string) {
	synctest.Test(t, func(t *testing.T) {
		stores := slices.Concat(single(1, 5), single(1, 5))
		stores[0].name, stores[1].name = "east", fmt.Sprint("west", seed)
		rivals := [][]*fake{stores, {stores[1], stores[0]}}
		var opened [6]bool
		var nodes sync.WaitGroup
		for i := range opened {
			var links []segment.Store
			for j, store := range rivals[i%2] {
				links = append(links, link{store, rand.New(rand.NewPCG(seed, uint64(2*i+j))), &trace})
			}
			source, err := segment.New(links)
			must(t, err)
			nodes.Go(func() {
				defer source.Close()
				for range 3 {
					opened[i] = source.Agree(t.Context(), orders) == nil || opened[i]
				}
			})
		}
		nodes.Wait()
		for range 2 {
			for i, rival := range rivals {
				opened[i] = openError(t, rival...) == nil || opened[i]
			}
		}
		if (opened[0] || opened[2] || opened[4]) == (opened[1] || opened[3] || opened[5]) {
			t.Fatalf("seed %d: want just one order accepted, got %v; the stores hold %v and %v", seed, opened, stores[0].get(orders), stores[1].get(orders))
		}
	})
	return trace
}
