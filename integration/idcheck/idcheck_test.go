package idcheck

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/snowflake"
)

// issue returns count consecutive IDs of a worker, from its slot'th on.
func issue(t *testing.T, layout snowflake.Layout, worker, slot, count int) []snowflake.ID {
	t.Helper()
	ids := make([]snowflake.ID, count)
	for i := range ids {
		tick, sequence := (slot+i)>>layout.SequenceBits, (slot+i)%(1<<layout.SequenceBits)
		at := time.UnixMilli(layout.EpochMilli).Add(time.Duration(tick+1) * layout.Unit)
		id, err := layout.Compose(snowflake.Parts{Time: at, Worker: worker, Sequence: sequence})
		if err != nil { // require is too slow to call for every ID
			require.NoError(t, err)
		}
		ids[i] = id
	}
	return ids
}

func TestAgreesWithAMapOfEveryID(t *testing.T) {
	for _, preset := range snowflake.Presets() {
		t.Run(preset, func(t *testing.T) {
			layout, err := snowflake.ParseLayout(preset)
			require.NoError(t, err)
			random := rand.New(rand.NewPCG(1, 2))
			checker, seen, total := New(layout), map[snowflake.ID]bool{}, 0
			workers := []int{0, 1, layout.MaxWorker()}
			for batch := 1; batch <= 4000; batch++ {
				ids := issue(t, layout, workers[random.IntN(3)], random.IntN(30_000), 1+random.IntN(12))
				checker.Add(ids...)
				for _, id := range ids {
					seen[id] = true
				}
				if total += len(ids); batch%2000 == 0 {
					report := checker.Report()
					require.Greater(t, total, len(seen), "the sample must hold duplicates")
					require.EqualValues(t, total, report.IDs)
					require.EqualValues(t, total-len(seen), report.Duplicates)
					require.Equal(t, workers, report.Workers)
				}
			}
		})
	}
}

func TestKeysLoseNoBit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, preset := range snowflake.Presets() {
		layout, err := snowflake.ParseLayout(preset)
		require.NoError(t, err)
		keys := newKeyer(layout)
		for _, id := range []snowflake.ID{1, math.MaxInt64, snowflake.ID(random.Int64()), snowflake.ID(random.Int64())} {
			require.Equal(t, id, keys.id(keys.key(id)), preset)
		}
	}
}

func TestFindsOneDuplicateAmongManyStreams(t *testing.T) {
	layout := snowflake.Twitter()
	checker := New(layout)
	var streams sync.WaitGroup
	for worker := range 4 {
		ids := issue(t, layout, worker, 0, 20_000)
		streams.Go(func() {
			stream := checker.Stream(fmt.Sprint("node ", worker))
			for ; len(ids) > 0; ids = ids[5:] {
				stream.Add(ids[:5]...)
			}
		})
	}
	streams.Wait()
	require.NoError(t, checker.Report().Err(80_000))
	require.Equal(t, 4, checker.Report().Runs, "a busy worker takes one run")

	again := issue(t, layout, 2, 4096, 1)[0]
	checker.Stream("late").Add(again)
	require.EqualValues(t, 1, checker.Report().Duplicates)
	require.ErrorContains(t, checker.Report().Err(1), fmt.Sprintf("%d, of worker 2, came twice", again))
}

func TestErrNamesEachFault(t *testing.T) {
	for want, add := range map[string]func(*Checker){
		"1 duplicates":                        func(c *Checker) { c.Add(7, 8, 8) },
		"a gave 7 after 9":                    func(c *Checker) { c.Stream("a").Add(9, 7, 8) },
		"2 invalid":                           func(c *Checker) { c.Add(0, -1, 7) },
		"too little traffic: 2 IDs, want at ": func(c *Checker) { c.Add(7, 8) },
	} {
		checker := New(snowflake.Twitter())
		add(checker)
		require.ErrorContains(t, checker.Report().Err(3), want)
	}
	require.ErrorContains(t, New(snowflake.Twitter()).Report().Err(0), "too little traffic")
}

func TestFailsRatherThanOutgrowItsLimit(t *testing.T) {
	checker := New(snowflake.Twitter())
	checker.maxRuns = 2000
	for i := range 20_000 {
		checker.Add(snowflake.ID(2*i + 1))
	}
	report := checker.Report()
	require.LessOrEqual(t, report.Runs, 2*checker.maxRuns)
	require.EqualValues(t, 20_000-report.Runs, report.Unchecked)
	require.ErrorContains(t, report.Err(1), "went unchecked")
}
