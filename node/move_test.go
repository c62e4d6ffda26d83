package node_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/memstore"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

// The simulation runs one goroutine at a time, so it cannot put a call inside the moment of a move.
func TestCallsDuringAMoveSucceedAndIncrease(t *testing.T) {
	t.Parallel()
	store := memstore.New()
	n, err := node.New(t.Context(), store, node.WithCluster("c"), node.WithWorkers(1023, 1023))
	if err != nil {
		t.Fatal(err)
	}
	defer n.Close()
	var done atomic.Bool
	var callers sync.WaitGroup
	defer callers.Wait()
	defer done.Store(true)
	for range 4 {
		callers.Go(func() {
			for last := snowflake.ID(0); !done.Load(); {
				id, err := n.Next()
				if err != nil || id <= last {
					t.Errorf("got %d after %d, error %v", id, last, err)
					return
				}
				last = id
			}
		})
	}
	opened, err := cluster.Open(t.Context(), store, "c", cluster.Expectation{})
	if err == nil {
		err = opened.Resize(t.Context(), cluster.Range{}, time.Now().UnixMilli())
	}
	if err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); n.WorkerID() != 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the node has not moved: %+v", n.Status())
		}
	}
}
