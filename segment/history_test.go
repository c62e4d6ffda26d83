package segment_test

import (
	"cmp"
	"context"
	"errors"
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

// A history whose stores stall goes on past its length, until it has calls enough to judge.
const (
	historyLength  = 10 * time.Second
	longestHistory = 5 * time.Minute
	leastCalls     = 200
)

var seeds = flag.Uint64("seeds", 9, "how many seeds each history runs on")

// call is one successful Next or Fill.
type call struct {
	began, ended time.Time
	ids          []int64
}

// history runs nodes that start, draw and stop, on stores that misbehave.
type history struct {
	t       *testing.T
	seed    uint64
	callers sync.WaitGroup
	mu      sync.Mutex
	calls   []call
	streams uint64
	// options are given to every node.
	options []segment.Option
	// length is how long nodes run, if not historyLength.
	length time.Duration
}

func (h *history) random() *rand.Rand {
	h.streams++
	return rand.New(rand.NewPCG(h.seed, h.streams))
}

func (h *history) disturb(stores []*fake) {
	for _, store := range stores {
		random := h.random()
		store.inject(func(string) fault {
			delay := func() time.Duration { return time.Duration(random.IntN(100)) * time.Millisecond }
			f := fault{before: delay(), after: delay()}
			switch random.IntN(30) {
			case 0, 1, 2:
				f.refusal = errDown
			case 3, 4, 5:
				f.loseReply = true
			case 6:
				f.after *= 100
			case 7:
				f.before *= 100
			}
			return f
		})
	}
}

// node restarts until the history ends. Of the errors, it tolerates only an outage and those given.
func (h *history) node(stores []*fake, mode segment.Option, tolerated ...error) {
	random, began := h.random(), time.Now()
	tolerated = append(tolerated, segment.ErrUnavailable)
	h.callers.Go(func() {
		for time.Since(began) < cmp.Or(h.length, historyLength) || !h.hasEnoughCalls() && time.Since(began) < longestHistory {
			source := newSource(h.t, stores, append([]segment.Option{mode}, h.options...)...)
			var threads sync.WaitGroup
			for range 3 {
				random := rand.New(rand.NewPCG(random.Uint64(), 0))
				threads.Go(func() {
					for range random.IntN(30) {
						time.Sleep(time.Duration(random.IntN(50)) * time.Millisecond)
						err := h.call(source, random, time.Duration(1+random.IntN(1000))*time.Millisecond)
						if err != nil && !slices.ContainsFunc(tolerated, func(e error) bool { return errors.Is(err, e) }) {
							h.t.Error(err)
						}
					}
				})
			}
			threads.Wait()
			_ = source.Close()
		}
	})
}

func (h *history) hasEnoughCalls() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.calls) >= leastCalls
}

func (h *history) call(source *segment.Source, random *rand.Rand, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(h.t.Context(), patience)
	defer cancel()
	counter, err := source.Counter(ctx, orders)
	if err != nil {
		return err
	}
	c := call{began: time.Now(), ids: make([]int64, max(1, random.IntN(40)-20))}
	if len(c.ids) == 1 {
		c.ids[0], err = counter.Next(ctx)
	} else {
		err = counter.Fill(ctx, c.ids)
	}
	if c.ended = time.Now(); err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.calls = append(h.calls, c)
	} else if slices.Max(c.ids) != 0 {
		h.t.Errorf("IDs %v came with %v", c.ids, err)
	}
	return err
}

// check waits for the nodes, then heals the stores and demands service from a new node.
func (h *history) check(stores []*fake) {
	h.callers.Wait()
	if !h.hasEnoughCalls() {
		h.t.Fatalf("only %d calls succeeded", len(h.calls))
	}
	for _, store := range stores {
		store.suffer(fault{})
	}
	batches := [][]int64{draw(h.t, open(h.t, stores, h.options...), 100)}
	for _, c := range h.calls {
		batches = append(batches, c.ids)
	}
	wantUnique(h.t, batches...)
}

// histories runs test on several seeds. A seed fixes the choices, though not the order of goroutines.
func histories(t *testing.T, test func(*history)) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := &history{t: t, seed: seed}
				defer h.callers.Wait() // after a failure too
				test(h)
			})
		})
	}
}

func TestNoDuplicateUnderFaults(t *testing.T) {
	histories(t, func(h *history) {
		stores := interleaved(h.t, int(1+h.seed%3), 1, int64(1+h.seed))
		h.disturb(stores)
		for range 4 {
			h.node(stores, segment.WithMaxStep(100))
		}
		h.check(stores)
	})
}

func TestNoDuplicateWhileALiveCounterIsInterleaved(t *testing.T) {
	histories(t, func(h *history) {
		stores := slices.Concat(single(1, 5), single(1, 5), single(1, 5))
		h.disturb(stores)
		for range 3 {
			h.node([]*fake{stores[h.seed%3]}, segment.WithMaxStep(1), segment.ErrMismatch)
		}
		time.Sleep(3 * time.Second)
		for range 3 {
			h.node(stores, segment.WithMaxStep(100))
		}
		h.check(stores)
	})
}

func TestRivalOrdersNeverBothServe(t *testing.T) {
	histories(t, func(h *history) {
		stores := slices.Concat(single(1, 5), single(1, 5))
		h.disturb(stores)
		rivals := [][]*fake{stores, {stores[1], stores[0]}}
		var opened [4]bool
		for i := range opened {
			h.callers.Go(func() { opened[i] = openError(h.t, rivals[i%2]...) == nil })
		}
		h.callers.Wait()
		// Each order tries with either store alone, and last with both.
		for _, faults := range [][2]fault{{down, {}}, {{}, down}, {}, {}} {
			stores[0].suffer(faults[0])
			stores[1].suffer(faults[1])
			for i, rival := range rivals {
				opened[i] = openError(h.t, rival...) == nil || opened[i]
			}
		}
		if (opened[0] || opened[2]) == (opened[1] || opened[3]) {
			h.t.Fatalf("want just one order accepted, got %v; the stores hold %v and %v", opened, stores[0].get(orders), stores[1].get(orders))
		}
	})
}

func TestStrictIncreasesInRealTimeUnderFaults(t *testing.T) {
	histories(t, func(h *history) {
		stores := single(1, 1000)
		h.disturb(stores)
		for range 4 {
			h.node(stores, segment.WithStrict())
		}
		h.check(stores)
		h.checkOrder()
	})
}

// checkOrder demands that a call which began after another had ended got higher IDs.
func (h *history) checkOrder() {
	slices.SortFunc(h.calls, func(a, b call) int { return cmp.Compare(a.ids[0], b.ids[0]) })
	var lastBegun call
	for _, c := range h.calls {
		if c.ended.Before(lastBegun.began) {
			h.t.Fatalf("%v was issued after %v", lastBegun.ids, c.ids)
		}
		if c.began.After(lastBegun.began) {
			lastBegun = c
		}
	}
}
