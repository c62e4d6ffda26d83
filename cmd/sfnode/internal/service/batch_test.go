package service

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/internal/cause"
)

func TestABatchGivesBackTheIDsItWasMadeFrom(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var ids []int64
		for range 1 + random.IntN(5) {
			first, stride := 1+random.Int64N(math.MaxInt64-1<<30), []int64{1, 1, 2, 1 << 16}[random.IntN(4)]
			for i := range 1 + random.Int64N(6) {
				ids = append(ids, first+i*stride)
			}
		}
		require.Equal(t, ids, slices.Collect(compress(ids).All()))
	}
}

func TestConsecutiveIDsTakeOneRun(t *testing.T) {
	ids := make([]int64, MaxCount)
	for i := range ids {
		ids[i] = math.MaxInt64 - MaxCount + int64(i)
	}
	require.Equal(t, Batch{{first: ids[0], stride: 1, count: MaxCount}}, compress(ids))
}

func TestLargeBatchesQueueAndSmallOnesPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		large, release := make(largeBatches, maxLargeBatches), make(chan struct{})
		quick := func(context.Context, []int64) error { return nil }
		stuck := func(context.Context, []int64) error { <-release; return nil }
		for range maxLargeBatches {
			go func() { _, _ = large.gather(t.Context(), MaxCount, stuck) }()
		}
		synctest.Wait()
		_, err := large.gather(t.Context(), smallCount, quick)
		require.NoError(t, err)

		began := time.Now()
		_, err = large.gather(t.Context(), smallCount+1, quick)
		require.ErrorIs(t, err, cause.ErrOverloaded)
		require.Equal(t, maxLargeWait, time.Since(began))

		close(release)
		_, err = large.gather(t.Context(), MaxCount, quick)
		require.NoError(t, err)
	})
}

func TestASilentStoreHoldsUpOnlyItsOwnModeAndNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		issuer, began := New(Config{Segments: &fakeCounters{silent: true}}), time.Now()
		failures := make(chan error)
		for range maxLargeBatches {
			go func() {
				_, err := issuer.Many(t.Context(), Request{Mode: ModeSegment, Name: "orders"}, MaxCount)
				failures <- err
			}()
		}
		synctest.Wait()
		_, err := issuer.Many(t.Context(), Request{Mode: ModeSnowflake}, MaxCount)
		require.ErrorIs(t, err, errDisabled, "it should have had its turn")
		for range maxLargeBatches {
			require.ErrorIs(t, <-failures, cause.ErrOverloaded)
		}
		require.Equal(t, maxLargeFill, time.Since(began))
	})
}
