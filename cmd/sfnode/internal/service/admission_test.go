package service

import (
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/snowflake"
)

func TestBatchesAreAdmittedWholeAgainstTheLayoutsRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		js53, err := snowflake.ParseLayout("js53") // 25,600 IDs a second
		require.NoError(t, err)
		a, release := newAdmission(js53), make(chan struct{})
		var filling, served, refused atomic.Int64
		offer := func(count int) {
			if a.run(t.Context(), count, func() error { filling.Add(1); <-release; return nil }) == nil {
				served.Add(1)
			} else {
				refused.Add(1)
			}
		}
		for range 600 {
			go offer(1024)
		}
		for range 5 { // four of these are 9.4 s of work
			go offer(60_000)
		}
		synctest.Wait()
		require.EqualValues(t, 600-25+1, refused.Load())
		require.EqualValues(t, smallFillers+largeFillers, filling.Load())
		close(release)
		synctest.Wait()
		require.EqualValues(t, 25+4, served.Load())
		require.True(t, a.small.owed.TryAcquire(a.small.most) && a.large.owed.TryAcquire(a.large.most), "nothing is owed")

		js53.SequenceBits = 4
		require.ErrorContains(t, newAdmission(js53).run(t.Context(), MaxCount, nil), "ask for fewer")
	})
}
