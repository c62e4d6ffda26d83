package segment_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/sfnode/sfnode/segment"
)

// witness gives every node a witness that is slow and often stale, but always answers.
func (h *history) witness() *fakeWitness {
	w, random := newWitness(), h.random()
	w.stale = func() bool { return random.IntN(5) == 0 }
	w.inject(func(string) fault {
		return fault{before: time.Duration(random.IntN(20)) * time.Millisecond, after: time.Duration(random.IntN(20)) * time.Millisecond}
	})
	h.options = []segment.Option{w.option()}
	return w
}

// keepRestoring takes a store back by up to 2 s, again and again.
func (h *history) keepRestoring(backup func() (restore func())) {
	random := h.random()
	h.callers.Go(func() {
		for began := time.Now(); time.Since(began) < historyLength; {
			restore := backup()
			time.Sleep(time.Duration(random.IntN(2000)) * time.Millisecond)
			restore()
			time.Sleep(time.Duration(random.IntN(500)) * time.Millisecond)
		}
	})
}

// mode is strict for every fourth seed, and otherwise buffered on one to three stores.
func (h *history) mode() (stores []*fake, mode segment.Option, strict bool) {
	if h.seed%4 == 3 {
		return single(1, 10), segment.WithStrict(), true
	}
	return interleaved(h.t, int(1+h.seed%4), 1, int64(1+h.seed)), segment.WithMaxStep(20), false
}

func TestHistoryWithAWitnessSurvivesRewoundCounters(t *testing.T) {
	histories(t, func(h *history) {
		stores, mode, strict := h.mode()
		h.witness()
		h.disturb(stores)
		for _, store := range stores {
			h.keepRestoring(store.backup)
		}
		for range 4 {
			h.node(stores, mode)
		}
		if h.check(stores); strict {
			h.checkOrder()
		}
	})
}

func TestHistoryWithAWitnessThatFailsAndForgets(t *testing.T) {
	histories(t, func(h *history) {
		stores, mode, _ := h.mode()
		w := h.witness()
		h.disturb(append([]*fake{w.fake}, stores...))
		h.keepRestoring(w.backup)
		for range 4 {
			h.node(stores, mode)
		}
		h.check(stores)
	})
}

// The witness is down, or is restored. Once it has caught up, the counter's store is restored, and all nodes are new.
func TestHistoryWithOneLossAfterTheOther(t *testing.T) {
	histories(t, func(h *history) {
		stores, mode, _ := h.mode()
		w := newWitness()
		h.options = []segment.Option{w.option()}
		restoreCounter, restoreWitness := stores[0].backup(), w.backup()
		source := newSource(h.t, stores, mode, w.option())
		time.Sleep(aLook) // for the first sweep, which would make up for the loss too
		if h.seed%2 == 0 {
			w.suffer(down)
		}
		for random := h.random(); len(h.calls) < 50; {
			must(h.t, h.call(source, random, time.Minute))
		}
		time.Sleep(time.Millisecond)
		if w.suffer(fault{}); h.seed%2 == 1 {
			restoreWitness()
		}
		time.Sleep(3 * time.Second)
		must(h.t, source.Close())
		restoreCounter()
		h.disturb(stores)
		h.node(stores, mode)
		h.check(stores)
	})
}

func TestHistoryWithNoWitnessStopsUntilItIsRaised(t *testing.T) {
	const reached, raised, grace = 1_000_000, 2_000_000, 3 * time.Second
	histories(t, func(h *history) {
		mode := segment.WithMaxStep(100)
		if h.seed%3 == 0 {
			mode = segment.WithStrict()
		}
		stores := single(reached, 100)
		h.length = 20 * time.Second
		h.disturb(stores)
		// These two are too quiet to fetch again, and the second is cut off from before the rewind until after the raise.
		quiet, cutOff := newSource(h.t, stores), &severed{fake: stores[0]}
		absent, err := segment.New([]segment.Store{cutOff})
		must(h.t, err)
		defer absent.Close()
		for _, source := range []*segment.Source{quiet, absent} {
			for random := h.random(); h.call(source, random, time.Minute) != nil; {
			}
		}
		for range 3 {
			h.node(stores, mode, segment.ErrRewound)
		}
		time.Sleep(time.Duration(h.seed) * 300 * time.Millisecond)
		stores[0].suffer(fault{before: 20 * time.Millisecond, after: 20 * time.Millisecond})
		time.Sleep(6 * time.Second) // for stalled calls to end
		cutOff.cut.Store(true)
		stores[0].edit(orders, func(r *segment.Record) { r.Next = 1 })
		time.Sleep(grace)
		stopped := time.Now()
		wantError(h.t, h.call(quiet, h.random(), time.Minute), segment.ErrRewound)
		wantError(h.t, openError(h.t, stores...), segment.ErrRewound)
		time.Sleep(grace)

		operator, raising := newSource(h.t, stores), time.Now()
		wantError(h.t, operator.Raise(h.t.Context(), orders, reached), segment.ErrInvalid)
		must(h.t, operator.Raise(h.t.Context(), orders, raised))
		cutOff.cut.Store(false)
		time.Sleep(grace)
		resumed := time.Now()
		must(h.t, errors.Join(h.call(quiet, h.random(), time.Minute), h.call(absent, h.random(), time.Minute)))
		h.disturb(stores)
		h.check(stores)
		for _, c := range h.calls {
			if c.began.After(stopped) && c.ended.Before(raising) || !c.began.Before(resumed) && c.ids[0] < raised {
				h.t.Fatalf("%v was issued %v after the rewind", c.ids, c.began.Sub(stopped)+grace)
			}
		}
	})
}

func TestHistoryOfAMove(t *testing.T) {
	histories(t, func(h *history) {
		old, fresh := interleaved(h.t, int(1+h.seed%2), 1, 5), fakes(int(1+h.seed/2%2))
		if h.seed > 4 {
			h.witness()
		}
		h.disturb(slices.Concat(old, fresh))
		for range 3 {
			h.node(old, segment.WithMaxStep(20), segment.ErrMismatch)
		}
		time.Sleep(3 * time.Second)
		from, to := newSource(h.t, old, h.options...), newSource(h.t, fresh, h.options...)
		for {
			_, err := from.Move(h.t.Context(), orders, to)
			if err == nil {
				break
			}
			wantError(h.t, err, segment.ErrUnavailable)
		}
		for range 3 {
			h.node(fresh, segment.WithMaxStep(20))
		}
		h.check(fresh)
		for _, store := range old {
			store.suffer(fault{})
		}
		wantError(h.t, openError(h.t, old...), segment.ErrMismatch)
	})
}
