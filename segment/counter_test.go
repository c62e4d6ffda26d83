package segment_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sfnode/sfnode/segment"
)

func TestRangesFollowLeafsArithmetic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := single(1, 2000)
		wantRun(t, draw(t, open(t, stores), 200), 1, 200)
		synctest.Wait()
		equal(t, "the row", stores[0].get(orders), segment.Record{Name: orders, Next: 2001, Step: 2000})
		wantRun(t, draw(t, open(t, stores), 1), 2001, 1)
	})
}

func TestOneNodeLeavesNoGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, step := range []int64{1, 2, 10, 1000} {
			counter := open(t, single(500, step))
			var ids []int64
			for _, size := range []int{0, 1, 7, 1000, segment.MaxFill, 3} {
				batch := make([]int64, size)
				must(t, counter.Fill(t.Context(), batch))
				ids = slices.Concat(ids, batch, draw(t, counter, 25))
			}
			wantRun(t, ids, 500, segment.MaxFill+1011+6*25)
		}
	})
}

func TestSteadyCallersNeverWait(t *testing.T) {
	for _, count := range []int{1, 3} {
		synctest.Test(t, func(t *testing.T) {
			stores := fakes(count)
			must(t, newSource(t, stores).Create(t.Context(), orders, 1, 100))
			for _, store := range stores {
				store.suffer(fault{before: 20 * time.Millisecond}) // twice for a range, with its stamp
			}
			counter := open(t, stores)
			draw(t, counter, 1)
			start := time.Now()
			for range 5000 {
				time.Sleep(time.Millisecond)
				draw(t, counter, 1)
			}
			equal(t, "the time taken", time.Since(start), 5*time.Second)
		})
	}
}

func TestThousandCallersOnASmallStepAndASlowStore(t *testing.T) {
	for _, maxStep := range []int64{1, 10_000_000} {
		synctest.Test(t, func(t *testing.T) {
			stores := single(1, 10)
			stores[0].suffer(fault{before: 25 * time.Millisecond, after: 25 * time.Millisecond})
			source := newSource(t, stores, segment.WithMaxStep(maxStep))
			time.Sleep(2 * listening)
			batches := make([][]int64, 1000)
			began := time.Now()
			var callers sync.WaitGroup
			for i := range batches {
				callers.Go(func() {
					for range 20 {
						// Time to open the counter, to make the store's record, and for two fetches with their stamps.
						ctx, cancel := context.WithTimeout(t.Context(), 501*time.Millisecond)
						counter, err := source.Counter(ctx, orders)
						var id int64
						if err == nil {
							id, err = counter.Next(ctx)
						}
						cancel()
						if err != nil {
							t.Error(err)
							return
						}
						batches[i] = append(batches[i], id)
					}
				})
			}
			callers.Wait()
			wantRun(t, slices.Sorted(slices.Values(slices.Concat(batches...))), 1, 20_000)
			if reads, looks := stores[0].count("Read"), int(time.Since(began)/time.Second); reads > 1+looks {
				t.Errorf("%d reads of the store; want one to open the counter, and %d looks at most", reads, looks)
			}
		})
	}
}

func TestStepFollowsDemand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := single(1, 10)
		counter := open(t, stores)
		stepAfter := func(count int, every time.Duration) int64 {
			for range count {
				time.Sleep(every)
				draw(t, counter, 1)
			}
			return counter.Status().Step
		}
		if step := stepAfter(100, 0); step < 40 || step > 200 {
			t.Errorf("after a burst of 100, the step is %d", step)
		}
		equal(t, "the step at 1 a second", (stepAfter(2000, time.Second)+5)/10*10, 600)
		equal(t, "the step at 1 in 70 s", stepAfter(1300, 70*time.Second), 10)
		equal(t, "the stored step", stores[0].get(orders).Step, 10)
		stores[0].edit(orders, func(r *segment.Record) { r.Step = 70 })
		equal(t, "the step after an edit", stepAfter(40, 70*time.Second), 70)
	})
}

func TestMaxStepBoundsTheGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := single(1, 10)
		draw(t, open(t, stores, segment.WithMaxStep(50)), 10_000)
		synctest.Wait()
		if next := stores[0].get(orders).Next; next > 10_100 {
			t.Fatalf("the store is at %d after 10,000 IDs", next)
		}
	})
}

func TestLargeBatchIsNotStarvedBySmallCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := single(1, 10)
		stores[0].suffer(fault{before: 50 * time.Millisecond})
		counter := open(t, stores, segment.WithMaxStep(1))
		time.Sleep(listening)
		ctx, cancel := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() {
				for ctx.Err() == nil {
					_, _ = counter.Next(ctx)
				}
			})
		}
		start := time.Now()
		must(t, counter.Fill(t.Context(), make([]int64, segment.MaxFill)))
		if waited := time.Since(start); waited > 300*time.Millisecond {
			t.Errorf("the batch waited %v, more than two fetches and their stamps", waited)
		}
		cancel()
		callers.Wait()
	})
}

func TestOversizedFillIsZeroedAndTakesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		counter := open(t, single(1, 10))
		ids := slices.Repeat([]int64{7}, segment.MaxFill+1)
		wantError(t, counter.Fill(t.Context(), ids), segment.ErrInvalid)
		equal(t, "the largest ID", slices.Max(ids), 0)
		wantRun(t, draw(t, counter, 1), 1, 1)
	})
}

func TestNextAllocatesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, count := range []int{1, 2} {
			stores := fakes(count)
			must(t, newSource(t, stores).Create(t.Context(), orders, 1, 1_000_000))
			counter, ctx, batch := open(t, stores), t.Context(), make([]int64, 10)
			draw(t, counter, 1)
			equal(t, "allocations", testing.AllocsPerRun(1000, func() {
				_, err := counter.Next(ctx)
				must(t, err)
				must(t, counter.Fill(ctx, batch))
			}), 0)
		}
	})
}

func TestStatus(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := single(101, 100)
		stores[0].put("invoices", 1, 5)
		source := newSource(t, stores)
		counter, err := source.Counter(t.Context(), orders)
		must(t, err)
		_, err = source.Counter(t.Context(), "invoices")
		must(t, err)
		draw(t, counter, 3)
		stores[0].suffer(hanging)
		statuses := source.Status()
		equal(t, "the number of statuses", len(statuses), 2)
		equal(t, "status", statuses[0], segment.Status{Name: "invoices", Step: 5, Remaining: 1<<63 - 2})
		equal(t, "status", statuses[1], segment.Status{Name: orders, Buffered: 97, Step: 100, Highest: 200, Remaining: 1<<63 - 202, Fetches: 1})
	})
}
