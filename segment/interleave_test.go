package segment_test

import (
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sfnode/sfnode/segment"
)

func interleaved(t testing.TB, count int, start, step int64) []*fake {
	t.Helper()
	stores := fakes(count)
	must(t, newSource(t, stores).Create(t.Context(), orders, start, step))
	return stores
}

// drawFrom draws on a new node that can reach one store only.
func drawFrom(t *testing.T, stores []*fake, index, count int) []int64 {
	t.Helper()
	for i, store := range stores {
		if i != index {
			store.suffer(down)
			defer store.suffer(fault{})
		}
	}
	source := newSource(t, stores)
	defer source.Close()
	counter, err := source.Counter(t.Context(), orders)
	must(t, err)
	return draw(t, counter, count)
}

func TestEachStoreOwnsEveryNthBlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := interleaved(t, 3, 1001, 10)
		for i, store := range stores {
			ids := drawFrom(t, stores, i, 500)
			for block, run := range slices.Collect(slices.Chunk(ids, 10)) {
				wantRun(t, run, int64(1001+30*block+10*i), 10)
			}
			equal(t, "the row's offset from the start", (store.get(orders).Next-1001)%30, 0)
		}
	})
}

func TestMisalignedRowsKeepToTheirBlocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for shift := range int64(15) {
			stores := interleaved(t, 3, 1, 5)
			for i, store := range stores {
				store.edit(orders, func(r *segment.Record) { r.Next += shift })
				for _, id := range drawFrom(t, stores, i, 40) {
					if id <= shift || (id-1)/5%3 != int64(i) {
						t.Fatalf("store %d, moved on by %d, issued %d", i, shift, id)
					}
				}
			}
		}
	})
}

func TestInterleavedCounterEndsWithoutOverflow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ids, err := drain(t, open(t, interleaved(t, 3, math.MaxInt64-47, 10)))
		wantError(t, err, segment.ErrExhausted)
		slices.Sort(ids)
		wantRun(t, ids, math.MaxInt64-47, 47)
	})
}

func TestServiceGoesOnWithOneStoreOut(t *testing.T) {
	for _, outage := range []fault{down, hanging} {
		for out := range 2 {
			synctest.Test(t, func(t *testing.T) {
				stores := interleaved(t, 2, 1, 10)
				running := open(t, stores, segment.WithMaxStep(1))
				stores[out].suffer(outage)
				fresh, start := open(t, stores), time.Now()
				ids := slices.Concat(draw(t, running, 1000), draw(t, fresh, 1000))
				if waited := time.Since(start); waited > 500*time.Millisecond {
					t.Errorf("two nodes waited %v in all", waited)
				}
				time.Sleep(10 * time.Second)
				stores[out].suffer(fault{})
				time.Sleep(5*time.Second + aLook) // a poll that hangs ends, and the node listens
				stores[1-out].suffer(outage)
				wantUnique(t, ids, draw(t, running, 1000))
			})
		}
	}
}

func TestRewoundStoreIsLeftOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := interleaved(t, 2, 1, 10)
		counter := open(t, stores, segment.WithMaxStep(1))
		before := draw(t, counter, 100)
		synctest.Wait()
		stores[0].edit(orders, func(r *segment.Record) { r.Next = 1 })
		wantUnique(t, before, draw(t, counter, 1000))
		time.Sleep(aLook)
		wantError(t, counter.Status().Err, segment.ErrRewound)
	})
}

func TestOtherShapesAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set, other := interleaved(t, 3, 1, 10), interleaved(t, 3, 1, 10)
		a, b, c := set[0], set[1], set[2]
		for name, stores := range map[string][]*fake{
			"the first alone": {a}, "the last alone": {c}, "one fewer": {a, b}, "one more": {a, b, c, newFake()},
			"another order": {a, c, b}, "one twice": {a, b, b}, "one of another set": {a, b, other[2]},
			"an empty one": {a, b, newFake()}, "one with a plain row": {single(1, 10)[0], b, c},
		} {
			if err := openError(t, stores...); !errors.Is(err, segment.ErrMismatch) {
				t.Errorf("%s: got %v, want ErrMismatch", name, err)
			}
			if err := newSource(t, stores).Create(t.Context(), orders, 1, 10); !errors.Is(err, segment.ErrMismatch) && !errors.Is(err, segment.ErrExists) {
				t.Errorf("%s: Create gave %v", name, err)
			}
		}
		equal(t, "advances", a.count("Advance")+b.count("Advance")+c.count("Advance"), 0)
		wantUnique(t, draw(t, open(t, set), 100))
		wantError(t, openError(t, single(1, 10)[0], newFake()), segment.ErrMismatch)
		wantError(t, openError(t, fakes(2)...), segment.ErrNotFound)
	})
}

func TestWrongStoreThatWasDownAtFirstIsNeverAdvanced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set, stranger := interleaved(t, 2, 1, 10), interleaved(t, 2, 1, 10)[1]
		stranger.suffer(down)
		counter := open(t, []*fake{set[0], stranger})
		stranger.suffer(fault{})
		draw(t, counter, 1000)
		synctest.Wait()
		wantError(t, counter.Status().Err, segment.ErrMismatch)
		equal(t, "advances", stranger.count("Advance"), 0)
	})
}

func TestRowsAddedByHandStartAboveThemAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := slices.Concat(single(1, 10), single(1_000_000_000, 20))
		stores[1].suffer(down)
		wantError(t, openError(t, stores...), segment.ErrUnavailable)
		stores[1].suffer(fault{})
		must(t, openError(t, stores...))
		wantRun(t, drawFrom(t, stores, 0, 10), 1_000_000_000, 10)
		wantRun(t, drawFrom(t, stores, 1, 10), 1_000_000_010, 10)
	})
}

func TestSpreadingACounterStopsItsOldNodes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := append(single(1, 100), newFake())
		old := open(t, stores[:1])
		before := draw(t, old, 1)
		source := newSource(t, stores)
		wantError(t, source.Create(t.Context(), orders, 100, 10), segment.ErrExists)
		must(t, source.Create(t.Context(), orders, 101, 10))
		after, err := drain(t, old)
		wantError(t, err, segment.ErrMismatch)
		wantRun(t, slices.Concat(before, after), 1, 100)
		wantUnique(t, before, after, drawFrom(t, stores, 0, 500), drawFrom(t, stores, 1, 500))
	})
}

func TestStoreGivenTwiceLeavesTheCounterAsItWas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := single(1, 10)
		wantError(t, openError(t, stores[0], stores[0]), segment.ErrMismatch)
		wantRun(t, draw(t, open(t, stores), 30), 1, 30)
	})
}

func TestCreateCutShortAnywhereCanBeFinished(t *testing.T) {
	const calls = 4 // Read, Create and two of Reshape
	for _, cut := range []fault{down, {loseReply: true}} {
		for point := range 3 * calls {
			synctest.Test(t, func(t *testing.T) {
				stores, countdown := fakes(3), point%calls+1
				stores[point/calls].inject(func(call string) fault {
					if strings.HasPrefix(call, "reserved") {
						return fault{}
					}
					if countdown--; countdown == 0 {
						return cut
					}
					return fault{}
				})
				source := newSource(t, stores)
				wantError(t, source.Create(t.Context(), orders, 500, 10), segment.ErrUnavailable)
				if err := source.Create(t.Context(), orders, 500, 10); err != nil {
					wantError(t, err, segment.ErrExists)
				}
				must(t, openError(t, stores...))
				for i := range stores {
					wantRun(t, drawFrom(t, stores, i, 10), int64(500+10*i), 10)
				}
			})
		}
	}
}

func TestShapesOfFormat1(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		data, err := os.ReadFile("testdata/shapes-format1.jsonl")
		must(t, err)
		var stores []*fake
		for _, shape := range strings.Fields(string(data)) {
			store := newFake()
			store.edit(orders, func(r *segment.Record) { r.Next, r.Step, r.Shape = 301, 7, shape })
			stores = append(stores, store)
		}
		wantRun(t, draw(t, open(t, stores[2:]), 10), 301, 10)
		must(t, openError(t, stores[:2]...))
		wantRun(t, drawFrom(t, stores[:2], 0, 100), 301, 100)
		wantRun(t, drawFrom(t, stores[:2], 1, 100), 401, 100)

		for _, shape := range []string{`{"format":2}`, "{}", "x", `{"format":1,"set":"S","stores":2,"index":0,"start":1,"step":0}`} {
			stores[2].edit(orders, func(r *segment.Record) { r.Shape = shape })
			wantError(t, openError(t, stores[2]), segment.ErrRefused)
		}
	})
}
