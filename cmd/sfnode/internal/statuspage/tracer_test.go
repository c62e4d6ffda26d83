package statuspage

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/pasted"
	"github.com/sfnode/sfnode/internal/cluster"
)

// idsOfWorkers returns two IDs of each of count worker IDs.
func idsOfWorkers(count int) (ids []splitID) {
	for i := range 2 * count {
		ids = append(ids, splitID{Decoded: pasted.Decoded{Worker: i % count}})
	}
	return ids
}

func countingTracer(reads *atomic.Int64) tracer {
	return newTracer(func(context.Context, int) (cluster.History, error) {
		reads.Add(1)
		return cluster.History{}, nil
	})
}

func TestAViewReadsAtMostEightRecords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads atomic.Int64
		ids := idsOfWorkers(20)
		ids[39] = splitID{Decoded: pasted.Decoded{Suspect: true}}
		countingTracer(&reads).trace(t.Context(), ids)
		require.EqualValues(t, 8, reads.Load())
		require.Equal(t, cluster.InNoSpan, ids[27].Origin.Unknown)
		require.ErrorIs(t, ids[28].TraceErr, errTooManyWorkers)
		require.Zero(t, ids[28].Origin)
		require.Equal(t, splitID{Decoded: pasted.Decoded{Suspect: true}}, ids[39])
	})
}

func TestAllViewsTogetherReadFiftyRecordsASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads atomic.Int64
		var views sync.WaitGroup
		origins, began := countingTracer(&reads), time.Now()
		for range 200 {
			views.Go(func() { origins.trace(t.Context(), idsOfWorkers(8)) })
		}
		views.Wait()
		require.Equal(t, 2*time.Second, time.Since(began))
		require.InDelta(t, 100, reads.Load(), 1)
	})
}

func TestAViewDoesNotWaitForAFrozenStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ids, began := idsOfWorkers(3), time.Now()
		newTracer(func(ctx context.Context, _ int) (cluster.History, error) {
			<-ctx.Done()
			return cluster.History{}, ctx.Err()
		}).trace(t.Context(), ids)
		require.Equal(t, 2*time.Second, time.Since(began))
		for _, id := range ids {
			require.Error(t, id.TraceErr)
			require.Zero(t, id.Origin)
		}
	})
}
