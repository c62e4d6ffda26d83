package segment_test

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/segment"
)

const ledgerKey = "default@witness/counters/orders"

// aLook is time enough for every node to look at its counters.
const aLook = 3 * time.Second

func TestRepairIsLoggedAndCounted(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode segment.Option) {
		var log strings.Builder
		stores, w := single(1, 10), newWitness()
		restore := stores[0].backup()
		counter := open(t, stores, mode, w.option(), segment.WithLogger(hclog.New(&hclog.LoggerOptions{Output: &log})))
		before := draw(t, counter, 100)
		time.Sleep(aLook)
		restore()
		time.Sleep(aLook)
		equal(t, "repairs", counter.Status().Repairs, 1)
		equal(t, "errors in the log "+log.String(), strings.Count(log.String(), "[ERROR]"), 1)
		// A node that knows nothing of the witness, as Leaf, is safe again too.
		wantUnique(t, before, draw(t, open(t, stores), 100), draw(t, counter, 100))
	})
}

func TestWitnessCostsNoGapWhenNodesRace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores, w, random := single(1, 10), newWitness(), rand.New(rand.NewPCG(1, 2))
		w.inject(func(string) fault { return fault{before: time.Duration(random.IntN(20)) * time.Millisecond} })
		done := make(chan []int64)
		for range 3 {
			counter := open(t, stores, segment.WithStrict(), w.option())
			go func() { done <- draw(t, counter, 200) }()
		}
		wantUnique(t, <-done, <-done, <-done)
		equal(t, "the counter", stores[0].get(orders).Next, 601)
	})
}

func TestOutageOfTheWitnessStopsNothing(t *testing.T) {
	for _, outage := range []fault{down, hanging, {refusal: segment.ErrRefused}} {
		inBothModes(t, func(t *testing.T, mode segment.Option) {
			w := newWitness()
			source := newSource(t, single(1, 10), mode, w.option())
			counter, err := source.Counter(t.Context(), orders)
			must(t, err)
			time.Sleep(listening)
			w.suffer(outage)
			began := time.Now()
			wantRun(t, draw(t, counter, 1000), 1, 1000)
			if time.Since(began) > time.Second || source.WitnessErr() == nil {
				t.Fatalf("waited %v, and the witness's state is %v", time.Since(began), source.WitnessErr())
			}
			w.suffer(fault{})
			time.Sleep(aLook)
			must(t, source.WitnessErr())
		})
	}
}

func TestLossInBothStoresIsMarked(t *testing.T) {
	for _, witnessDown := range []bool{false, true} {
		inBothModes(t, func(t *testing.T, mode segment.Option) {
			stores, w := single(1, 10), newWitness()
			restoreCounter, restoreWitness := stores[0].backup(), w.backup()
			counter := open(t, stores, mode, w.option())
			draw(t, counter, 100)
			synctest.Wait()
			restoreCounter()
			if witnessDown {
				w.suffer(down)
			} else {
				restoreWitness()
			}
			time.Sleep(aLook)
			wantError(t, openError(t, stores...), segment.ErrRewound)
		})
	}
}

func TestRaiseThatIsTooLowForOneNodeIsMarkedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := single(1000, 10)
		open(t, stores)
		stores[0].put(orders, 1, 10)
		must(t, newSource(t, stores).Raise(t.Context(), orders, 500))
		time.Sleep(aLook)
		infos, err := newSource(t, stores).List(t.Context())
		must(t, err)
		equal(t, "the mark", infos[0].Rewound, 1000)
	})
}

func TestVanishedCounterIsAnErrorEvenForANewNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores, w := single(1, 10), newWitness()
		counter := open(t, stores, w.option())
		draw(t, counter, 1)
		time.Sleep(aLook)
		stores[0].remove(orders)
		time.Sleep(aLook)
		_, err := counter.Next(t.Context())
		wantError(t, err, segment.ErrRewound)
		restarted := newSource(t, stores, w.option())
		_, err = restarted.Counter(t.Context(), orders)
		wantError(t, err, segment.ErrRewound)

		wantError(t, restarted.Create(t.Context(), orders, 10, 10), segment.ErrInvalid)
		must(t, restarted.Create(t.Context(), orders, 11, 10))
		time.Sleep(aLook)
		wantRun(t, draw(t, counter, 3), 11, 3)
	})
}

func TestStoredLedgerAndNotices(t *testing.T) {
	var stored struct {
		Ledger                          json.RawMessage
		Raised, Rewound, Deleted, Moved string
	}
	data, err := os.ReadFile("testdata/notices-format2.json")
	must(t, err)
	must(t, json.Unmarshal(data, &stored))
	synctest.Test(t, func(t *testing.T) {
		stores, w := single(1, 10), newWitness()
		must(t, w.Swap(t.Context(), ledgerKey, 0, stored.Ledger))
		wantRun(t, draw(t, open(t, stores, w.option()), 1), 3001, 1)
		synctest.Wait()
		must(t, w.Swap(t.Context(), ledgerKey, w.entries[ledgerKey].Version, []byte(`{"format":2}`)))
		_, err = newSource(t, stores, w.option()).Counter(t.Context(), orders)
		wantError(t, err, segment.ErrRefused)

		for text, want := range map[string]error{stored.Raised: nil, stored.Rewound: segment.ErrRewound, stored.Deleted: segment.ErrNotFound, stored.Moved: segment.ErrMismatch} {
			stores := single(5000, 10)
			stores[0].edit(orders, func(r *segment.Record) { r.Shape = text })
			wantError(t, openError(t, stores...), want)
		}
	})
}
