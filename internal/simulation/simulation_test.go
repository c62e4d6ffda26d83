package simulation

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/lease/leasetest"
)

var (
	histories = flag.Uint64("histories", 400, "how many histories to run")
	firstSeed = flag.Uint64("from", 1, "the seed of the first history")
	replay    = flag.Uint64("seed", 0, "run only this history, and print each step")
	lossy     = flag.Bool("lossy", false, "lose data in every history, and not in half of them")
	guarantee = flag.String("guarantee", "", "report violations of this guarantee only, such as G1")
)

// minIDsPerHistory is the average below which a run proves too little.
const minIDsPerHistory = 50

// play runs one history, and fails the test if it breaks a guarantee.
func play(t *testing.T, seed uint64, lossy bool, trace func(format string, args ...any)) (w *world) {
	t.Helper()
	finished := false
	defer func() { // also on a panic, such as synctest's for a goroutine left behind
		if !finished || t.Failed() {
			t.Fatalf("seed %d failed; replay it with:\n\tgo test ./internal/simulation -v -run TestHistories -lossy=%t -seed %d", seed, lossy, seed)
		}
	}()
	synctest.Test(t, func(t *testing.T) {
		cryptotest.SetGlobalRandom(t, seed)
		random := rand.New(rand.NewPCG(seed, 0))
		w = newWorld(newScenario(random, lossy), random)
		w.trace = trace
		w.run()
		if i := slices.IndexFunc(w.violations, func(v violation) bool { return *guarantee == "" || v.guarantee == *guarantee }); i >= 0 {
			t.Errorf("%s violated %s\n%v", w.violations[i].guarantee, w.violations[i].detail, w.scenario)
		}
	})
	finished = true
	return w
}

func TestHistories(t *testing.T) {
	if *replay != 0 {
		play(t, *replay, *lossy, t.Logf)
		return
	}
	var ids uint64
	counts := map[event]int{}
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		w := play(t, seed, *lossy, nil)
		ids += uint64(len(w.issuers))
		for e, count := range w.counts {
			counts[e] += count
		}
	}
	t.Logf("%d histories, %d IDs, of which %d were judged with no excuse", *histories, ids, counts[judged])
	if uint64(counts[judged]) < ids*9/10 {
		t.Error("losses excuse over a tenth of the IDs")
	}
	if ids < minIDsPerHistory**histories {
		t.Errorf("too little traffic: want %d IDs a history", minIDsPerHistory)
	}
	for _, e := range slices.Concat(faults, outcomes) {
		t.Logf("%9d  %s", counts[e], e)
		if counts[e] == 0 {
			t.Errorf("this never happened: %s", e)
		}
	}
}

func TestSeedReplaysIdentically(t *testing.T) {
	traced := func(seed uint64) (digest uint64, steps []string) {
		w := play(t, seed, *lossy, func(format string, args ...any) { steps = append(steps, fmt.Sprintf(format, args...)) })
		return w.digest, steps
	}
	seeds := map[uint64]uint64{}
	for seed := uint64(1); seed <= max(*histories/100, 20); seed++ {
		digest, first := traced(seed)
		if _, second := traced(seed); !slices.Equal(first, second) {
			same := 0
			for same < min(len(first), len(second))-1 && first[same] == second[same] {
				same++
			}
			t.Errorf("seed %d took different steps the second time, after %q:\n%s\n%s", seed, first[max(same-3, 0):same], first[same], second[same])
		}
		if play(t, seed, *lossy, nil).digest != digest {
			t.Errorf("seed %d gave other IDs or writes when it was not traced", seed)
		}
		if other, seen := seeds[digest]; seen {
			t.Errorf("seeds %d and %d gave the same history", other, seed)
		}
		seeds[digest] = seed
	}
}

func TestFakeStoreKeepsTheContract(t *testing.T) {
	for _, offered := range everyExtras {
		t.Run(string(offered), func(t *testing.T) {
			w := newWorld(scenario{extras: offered, rarity: 100, roundTrip: time.Microsecond}, rand.New(rand.NewPCG(1, 0)))
			leasetest.Run(t, func(*testing.T) lease.Store { return w.newProcess(&host{}).store() })
		})
	}
}
