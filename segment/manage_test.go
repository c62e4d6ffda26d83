package segment_test

import (
	"context"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/segment"
)

func TestRaiseDropsBuffersAndNeverLowers(t *testing.T) {
	for count := 1; count <= 2; count++ {
		synctest.Test(t, func(t *testing.T) {
			stores := interleaved(t, count, 1, 100)
			counter, operator := open(t, stores), newSource(t, stores)
			draw(t, counter, 1)
			must(t, operator.Raise(t.Context(), orders, 5000))
			must(t, operator.Raise(t.Context(), orders, 7))
			time.Sleep(aLook)
			if id := draw(t, counter, 1)[0]; id < 5000 || id > 5200 {
				t.Fatalf("got %d after a raise to 5000", id)
			}
			wantError(t, operator.Raise(t.Context(), orders, 0), segment.ErrInvalid)
			wantError(t, operator.Raise(t.Context(), orders, math.MaxInt64), segment.ErrInvalid)
			wantError(t, operator.Raise(t.Context(), "other", 5), segment.ErrNotFound)
		})
	}
}

func TestRaiseOutlastsARestoreWithAWitness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores, w := single(1, 10), newWitness()
		restore := stores[0].backup()
		must(t, newSource(t, stores, w.option()).Raise(t.Context(), orders, 5000))
		restore()
		wantRun(t, draw(t, open(t, stores, w.option()), 1), 5000, 1)
	})
}

func TestCreateWaitsForTheWitnessUnlessItIsForbidden(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWitness()
		source := newSource(t, fakes(1), w.option())
		w.suffer(down)
		wantError(t, source.Create(t.Context(), orders, 1, 10), segment.ErrUnavailable)
		w.suffer(fault{refusal: segment.ErrRefused})
		must(t, source.Create(t.Context(), orders, 1, 10))
	})
}

func TestSetStep(t *testing.T) {
	stores := single(1, 10)
	operator := newSource(t, stores)
	must(t, operator.SetStep(t.Context(), orders, 70))
	equal(t, "the counter", stores[0].get(orders), segment.Record{Name: orders, Next: 1, Step: 70})
	wantError(t, operator.SetStep(t.Context(), orders, 0), segment.ErrInvalid)
	wantError(t, newSource(t, interleaved(t, 2, 1, 10)).SetStep(t.Context(), orders, 70), segment.ErrInvalid)

	plain, err := segment.New([]segment.Store{struct{ segment.Store }{stores[0]}})
	must(t, err)
	wantError(t, plain.SetStep(t.Context(), orders, 5), segment.ErrRefused)
}

func TestDeletedNameStartsAgainOnlyAboveItsIDs(t *testing.T) {
	for count := 1; count <= 2; count++ {
		synctest.Test(t, func(t *testing.T) {
			stores := interleaved(t, count, 1, 100)
			source := newSource(t, stores)
			counter, err := source.Counter(t.Context(), orders)
			must(t, err)
			draw(t, counter, 1)
			must(t, source.Delete(t.Context(), orders))
			time.Sleep(aLook)
			_, err = counter.Next(t.Context())
			wantError(t, err, segment.ErrNotFound)
			wantError(t, source.Raise(t.Context(), orders, 5000), segment.ErrNotFound)
			infos, err := source.List(t.Context())
			must(t, err)
			equal(t, "counters listed or in use", len(infos)+len(source.Status()), 0)
			equal(t, "what the list read, with the record", source.Glance(0).Listed, 2)

			wantError(t, source.Create(t.Context(), orders, 100, 100), segment.ErrInvalid)
			if count > 1 {
				wantError(t, source.Create(t.Context(), orders, 1001, 7), segment.ErrInvalid)
			}
			must(t, source.Create(t.Context(), orders, 1001, 100))
			wantError(t, source.Create(t.Context(), orders, 1001, 100), segment.ErrExists)
			time.Sleep(aLook)
			if id := draw(t, counter, 1)[0]; id < 1001 {
				t.Fatalf("got %d from a counter that starts at 1001", id)
			}
		})
	}
}

func TestRefusedStartReopensNoStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := interleaved(t, 2, 1, 100)
		source := newSource(t, stores)
		stores[1].put(orders, 201, 100)
		must(t, source.Delete(t.Context(), orders))
		deleted := stores[0].get(orders)
		wantError(t, source.Create(t.Context(), orders, 100, 100), segment.ErrInvalid)
		equal(t, "the first store", stores[0].get(orders), deleted)
	})
}

func TestMoveLeavesOneLiveCounter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := append(single(500, 10), newFake(), newFake())
		stores[0].name, stores[1].name, stores[2].name = "a", strings.Repeat(`<"é`, 200), "c"
		a, b, c := newSource(t, stores[:1]), newSource(t, stores[1:2]), newSource(t, stores[2:])
		move := func(from, to *segment.Source, want error) {
			t.Helper()
			_, err := from.Move(t.Context(), orders, to)
			wantError(t, err, want)
		}
		move(a, a, segment.ErrExists)
		move(a, b, nil)
		move(a, b, nil)
		move(a, c, segment.ErrMismatch)
		wantError(t, a.Create(t.Context(), orders, 9000, 10), segment.ErrExists)
		move(b, c, nil)
		if notice := stores[0].get(orders).Shape; len(notice) > 255 || strings.ContainsAny(notice, `\é`) {
			t.Errorf("a store cannot keep %s", notice)
		}
		move(a, b, segment.ErrMismatch)
		move(c, a, nil)
		wantRun(t, draw(t, open(t, stores[:1]), 1), 500, 1)
		wantError(t, openError(t, stores[1]), segment.ErrMismatch)
		wantError(t, openError(t, stores[2]), segment.ErrMismatch)
	})
}

func TestStrictCallersWhoWaitTogetherShareAWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := single(1, 10)
		counter := open(t, stores, segment.WithStrict())
		stores[0].suffer(fault{before: time.Millisecond})
		done := make(chan []int64)
		for range 64 {
			go func() { done <- draw(t, counter, 10) }()
		}
		var batches [][]int64
		for range 64 {
			batches = append(batches, <-done)
		}
		wantUnique(t, batches...)
		if next, writes := stores[0].get(orders).Next, stores[0].count("Advance"); next != 641 || writes > 12 {
			t.Fatalf("640 IDs took %d writes, and left the counter at %d", writes, next)
		}
	})
}

func TestStrictCallerGetsNoPartOfAnEarlierWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := single(1, 10)
		counter := open(t, stores, segment.WithStrict())
		stores[0].suffer(fault{after: 100 * time.Millisecond})
		impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		_, err := counter.Next(impatient)
		wantError(t, err, segment.ErrUnavailable)
		wantRun(t, draw(t, counter, 1), 2, 1)
	})
}

func TestMoveThatTheOldStoreForgetsIsMarked(t *testing.T) {
	for _, justRaised := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			old := single(1, 10)
			operator := newSource(t, old)
			if justRaised {
				must(t, operator.Raise(t.Context(), orders, 500))
			}
			counter, restore := open(t, old), old[0].backup()
			_, err := operator.Move(t.Context(), orders, newSource(t, fakes(1)))
			must(t, err)
			time.Sleep(aLook)
			restore()
			time.Sleep(aLook)
			_, err = counter.Next(t.Context())
			wantError(t, err, segment.ErrRewound)
			wantError(t, openError(t, old...), segment.ErrRewound)
		})
	}
}

func TestWitnessKnowsCountersThatNoNodeHasUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores, w := fakes(1), newWitness()
		creator := newSource(t, stores, w.option())
		must(t, creator.Create(t.Context(), "created", 105_261, 10))
		must(t, creator.Close())
		elsewhere := newSource(t, fakes(1), w.option())
		wantError(t, elsewhere.Create(t.Context(), "created", 1, 10), segment.ErrInvalid)

		// This node starts while the witness is down, and is never asked for an ID.
		stores[0].put(orders, 20_001, 10)
		w.suffer(down)
		newSource(t, stores, w.option())
		time.Sleep(aLook)
		w.suffer(fault{})
		time.Sleep(10 * time.Second)
		wantError(t, elsewhere.Create(t.Context(), orders, 1, 10), segment.ErrInvalid)
		stores[0].put(orders, 1, 10)
		wantRun(t, draw(t, open(t, stores, w.option()), 1), 20_001, 1)
	})
}

func TestMarkEndsWhenAVanishedCounterIsCreatedAboveIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores, w := single(1000, 10), newWitness()
		counter := open(t, stores, w.option())
		w.suffer(down)
		stores[0].put(orders, 1, 10)
		time.Sleep(aLook)
		wantError(t, counter.Status().Err, segment.ErrRewound)
		w.suffer(fault{})
		time.Sleep(aLook)
		stores[0].remove(orders)
		time.Sleep(aLook)
		must(t, newSource(t, stores, w.option()).Create(t.Context(), orders, 5000, 10))
		time.Sleep(aLook)
		wantRun(t, draw(t, counter, 1), 5000, 1)
	})
}

func TestVanishedCounterIsRecordedByAWitnessThatKnewNothing(t *testing.T) {
	for _, with := range []func(lease.Store, string) segment.Option{segment.WithWitness, segment.WithLossRecord} {
		synctest.Test(t, func(t *testing.T) {
			stores, w := single(1000, 10), newWitness()
			option, forget := with(w, "default"), w.backup()
			counter := open(t, stores, option)
			draw(t, counter, 1)
			time.Sleep(aLook)
			forget()
			w.suffer(down)
			stores[0].remove(orders)
			time.Sleep(aLook)
			w.suffer(fault{})
			time.Sleep(10 * time.Second)

			restarted := newSource(t, stores, option)
			_, err := restarted.Counter(t.Context(), orders)
			wantError(t, err, segment.ErrRewound)
			wantError(t, restarted.Create(t.Context(), orders, 1000, 10), segment.ErrInvalid)
			must(t, restarted.Create(t.Context(), orders, 5000, 10))
			time.Sleep(aLook)
			wantRun(t, draw(t, counter, 1), 5000, 1)
		})
	}
}

func TestLossRecordCostsAHealthyCounterNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWitness()
		draw(t, open(t, single(1, 10), segment.WithLossRecord(w, "default")), 100)
		time.Sleep(aLook)
		equal(t, "calls of the record's store", w.count("Get")+w.count("Swap"), 0)
	})
}

func TestCounterThatWasDeletedAndThenVanishedStartsAgainUnmarked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores, option := fakes(1), segment.WithLossRecord(newWitness(), "default")
		operator := newSource(t, stores, option)
		must(t, operator.Create(t.Context(), orders, 1, 10))
		counter := open(t, stores, option)
		draw(t, counter, 1)
		must(t, operator.Delete(t.Context(), orders))
		time.Sleep(aLook)
		stores[0].remove(orders)
		time.Sleep(aLook)
		must(t, operator.Create(t.Context(), orders, 5000, 10))
		time.Sleep(aLook)
		wantRun(t, draw(t, counter, 1), 5000, 1)
	})
}
