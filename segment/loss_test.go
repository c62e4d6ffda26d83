package segment_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/segment"
)

func reportLoss(t *testing.T, store *fake) {
	t.Helper()
	time.Sleep(time.Millisecond)
	must(t, counterstore.ReportLoss(t.Context(), store, time.Now().UnixMilli(), time.Now().UnixMilli()))
}

func openAll(t *testing.T, source *segment.Source, store *fake, count int) (counters []*segment.Counter) {
	t.Helper()
	for i := range count {
		store.put(fmt.Sprint(i), 1, 10)
		counter, err := source.Counter(t.Context(), fmt.Sprint(i))
		must(t, err)
		draw(t, counter, 1)
		counters = append(counters, counter)
	}
	return counters
}

func TestIdleCostAndDelayDoNotGrowWithTheCounters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := fakes(1)
		counters, operator := openAll(t, newSource(t, stores), stores[0], 2000), newSource(t, stores)
		time.Sleep(aLook)
		for _, changes := range []int{1, 30} { // more than the record has room to name
			for i := range changes {
				must(t, operator.Raise(t.Context(), fmt.Sprint(100*changes/2+i), 5000))
			}
			time.Sleep(time.Second)
			synctest.Wait()
			for i := range changes {
				wantRun(t, draw(t, counters[100*changes/2+i], 1), 5000, 1)
			}
		}
		must(t, operator.Close())
		before := stores[0].total()
		time.Sleep(time.Minute)
		if calls := stores[0].total() - before; calls > 91 {
			t.Errorf("%d calls in an idle minute", calls)
		}
	})
}

func TestRaiseAllBringsBackWhatIsRemembered(t *testing.T) {
	for count := 1; count <= 2; count++ {
		synctest.Test(t, func(t *testing.T) {
			stores := fakes(count)
			wipe := stores[0].backup()
			node := newSource(t, stores)
			must(t, node.Create(t.Context(), orders, 1, 10))
			counter, err := node.Counter(t.Context(), orders)
			must(t, err)
			before := draw(t, counter, 100)
			time.Sleep(aLook)
			wipe()
			operator := newSource(t, stores)
			time.Sleep(aLook)
			wantError(t, operator.Create(t.Context(), "erased", 1, 10), segment.ErrRewound)
			infos, err := operator.List(t.Context())
			must(t, err)
			if len(infos) != 1 || infos[0].Rewound <= 100 {
				t.Fatalf("the list is %+v", infos)
			}
			_, err = operator.RaiseAll(t.Context(), 1000)
			must(t, err)
			must(t, operator.Create(t.Context(), "erased", 1, 10))
			time.Sleep(aLook)
			must(t, counter.Status().Err)
			if after := drawFrom(t, stores, 0, 10); after[0] < infos[0].Rewound+1000 {
				t.Fatalf("got %v after %d", after, infos[0].Rewound)
			}
			wantUnique(t, before, draw(t, counter, 1000))
		})
	}
}

func TestFirstUseCreatesNoNameThatALossMayHaveErased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := fakes(1)
		source := newSource(t, stores)
		first := func(name string, since int64) (int64, error) {
			counter, err := source.Declared(t.Context(), name, 1, since)
			if err != nil {
				return 0, err
			}
			return counter.Next(t.Context())
		}
		wantFirst := func(name string, since, want int64) {
			t.Helper()
			id, err := first(name, since)
			must(t, err)
			equal(t, name, id, want)
		}
		wantFirst("before", 0, 1)
		reportLoss(t, stores[0])
		time.Sleep(aLook)
		_, err := first("erased", 0)
		wantError(t, err, segment.ErrRewound)
		if !strings.Contains(err.Error(), "sfnode segment raise --all --by N") {
			t.Errorf("%q does not name the command", err)
		}
		wantFirst("tomorrow", time.Now().UnixMilli(), 1)
		raiseAll(t, stores, 500)
		wantFirst("erased", 0, 501)
		must(t, stores[0].Create(t.Context(), "made by a node that paused", 1, 10))
		wantFirst("made by a node that paused", 0, 501)

		reportLoss(t, stores[0])
		raiseAll(t, stores, 20)
		wantFirst("made at 501, and erased by the second loss", 0, 521)
		raiseAll(t, stores, 0)
		wantFirst("new, on the operator's word", 0, 1)
	})
}

func TestNodesThatOpenTogetherAddTheMarginOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := fakes(1)
		reportLoss(t, stores[0])
		raiseAll(t, stores, 1_000_000)
		stores[0].put(orders, 1, 10) // by a node that paused
		stores[0].suffer(fault{before: 5 * time.Millisecond, after: 5 * time.Millisecond})
		var nodes sync.WaitGroup
		for range 6 {
			source := newSource(t, stores)
			nodes.Go(func() {
				counter, err := source.Declared(t.Context(), orders, 1, 0)
				must(t, err)
				if id := draw(t, counter, 1)[0]; id <= 1_000_000 || id > 1_001_000 {
					t.Errorf("got %d after a raise by 1000000", id)
				}
			})
		}
		nodes.Wait()
	})
}

func TestMovedNumberSkipsTheMarginOfItsNewStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const margin = 100_000_000
		old, next := single(5000, 10), fakes(1)
		reportLoss(t, next[0])
		raiseAll(t, next, margin)
		restore := next[0].backup()
		moveAndDraw := func() int64 {
			_, err := newSource(t, old).Move(t.Context(), orders, newSource(t, next))
			must(t, err)
			node := newSource(t, next)
			defer node.Close()
			counter, err := node.Declared(t.Context(), orders, 1, 0)
			must(t, err)
			return draw(t, counter, 1)[0]
		}
		equal(t, "the first ID after the move", moveAndDraw(), 5000)
		restore()
		equal(t, "after a repeated move, whose value is old", moveAndDraw(), margin+1)
	})
}

func TestPeriodThatBeginsAfterALossIsNotRewound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := fakes(1)
		reportLoss(t, stores[0])
		time.Sleep(aLook)
		since, operator := time.Now().UnixMilli(), newSource(t, stores)
		first := func(name string) int64 {
			counter, err := newSource(t, stores).Declared(t.Context(), name, 1, since)
			must(t, err)
			return draw(t, counter, 1)[0]
		}
		equal(t, "the first ID", first(orders), 1)
		infos, err := operator.List(t.Context())
		must(t, err)
		equal(t, "rewound", infos[0].Rewound, 0)
		draw(t, open(t, stores), 1)
		_, err = operator.Move(t.Context(), orders, newSource(t, fakes(1)))
		must(t, err)

		stores[0].inject(func(call string) fault {
			if strings.HasSuffix(call, "Reshape") {
				return fault{refusal: segment.ErrRefused}
			}
			return fault{}
		})
		equal(t, "with no right to write a notice", first("bare"), 1)
		stores[0].inject(func(string) fault { return fault{} })

		// Both the create and the notice come from nodes that paused through the next loss and its raise.
		time.Sleep(aLook)
		reportLoss(t, stores[0])
		raiseAll(t, stores, 500)
		must(t, stores[0].Create(t.Context(), "late", 1, 10))
		_, err = stores[0].Reshape(t.Context(), "late", "", counter.Encode(counter.Whole(), counter.Notice{After: since - 1}))
		must(t, err)
		equal(t, "after the next loss", first("late"), 501)
	})
}

func raiseAll(t *testing.T, stores []*fake, by int64) {
	t.Helper()
	_, err := newSource(t, stores).RaiseAll(t.Context(), by)
	must(t, err)
	time.Sleep(aLook)
}

func TestFirstUseKeepsTheMarginIfTheWitnessLostTheNameToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores, w := single(1, 10), newWitness()
		restoreCounter, restoreWitness := stores[0].backup(), w.backup()
		draw(t, open(t, stores, w.option()), 100)
		synctest.Wait()
		restoreCounter()
		restoreWitness()
		time.Sleep(aLook)
		raiseAll(t, stores, 500)
		counter, err := newSource(t, stores, w.option()).Declared(t.Context(), "erased", 1, 0)
		must(t, err)
		wantRun(t, draw(t, counter, 1), 501, 1)
	})
}

func TestExpiredCounterIsNoLossAndNeverComesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := single(1, 10)
		source := newSource(t, stores)
		counter, err := source.Declared(t.Context(), "old{n@20261230}", 1, 0)
		must(t, err)
		draw(t, counter, 5)
		must(t, newSource(t, stores).Expire(t.Context(), 20261230))
		time.Sleep(aLook)
		stores[0].remove("old{n@20261230}")
		time.Sleep(aLook)
		source.Forget("old{n@20261230}")
		_, err = counter.Next(t.Context())
		wantError(t, err, segment.ErrClosed)
		_, err = source.Declared(t.Context(), "old{n@20261230}", 1, 0)
		wantError(t, err, counterstore.ErrExpired)
		equal(t, "stored counters, with the record", stores[0].size(), 2)
		wantRun(t, draw(t, open(t, stores), 1), 1, 1)
	})
}

func TestWitnessRepairsATableThatCannotKeepNotices(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores, w := single(1, 10), newWitness()
		stores[0].inject(func(call string) fault {
			if strings.HasSuffix(call, "Reshape") {
				return fault{refusal: segment.ErrRefused}
			}
			return fault{}
		})
		restore, counter := stores[0].backup(), open(t, stores, w.option())
		before := draw(t, counter, 100)
		synctest.Wait()
		restore()
		wantUnique(t, before, draw(t, open(t, stores, w.option()), 100), draw(t, counter, 1000))
	})
}

func TestRaiseAllCreatesOnlyCountersOfThisStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores, w := fakes(1), newWitness()
		for key, value := range map[string]string{
			"default@witness/counters/sfnode%3Astore": `{"format":1,"stores":[{"next":900}]}`, // a1bf5dd takes the record for a counter
			"default@witness/counters/stays":          `{"format":1,"stores":[{"next":1}]}`,
			"default/segments/stays":                  `{"next":5000}`,
			"default@witness/counters/moved":          `{"format":1,"stores":[{"next":70}]}`,
			"default/segments/moved":                  `{"next":50,"shape":"{\"format\":2,\"stores\":1,\"start\":1,\"step\":1,\"movedTo\":\"here\"}"}`,
		} {
			must(t, w.Swap(t.Context(), key, 0, []byte(value)))
		}
		reportLoss(t, stores[0])
		operator := newSource(t, stores, w.option())
		count, err := operator.RaiseAll(t.Context(), 100)
		must(t, err)
		equal(t, "raised counters", count, 1)
		moved, err := operator.Counter(t.Context(), "moved")
		must(t, err)
		wantRun(t, draw(t, moved, 1), 170, 1)
	})
}
