package zookeeper_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/lease/leasetest"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

func TestCoordinatorKeepsTheStoreContract(t *testing.T) {
	t.Parallel()
	z := newTree(t)
	leasetest.Run(t, func(t *testing.T) lease.Store { return tree{t, z.server, z.root}.store() })
}

func TestHoldReplacesTheSeatOfAnEarlierSession(t *testing.T) {
	t.Parallel()
	z := newTree(t)
	proxy := fixture.Proxy(t, z.server)
	store, member := tree{t, proxy.Addr(), z.root}.store(), lease.Member{Token: "A", Name: "n"}
	fixture.Must(t, store.Swap(t.Context(), "c", 0, []byte(`{}`)))
	_, err := store.Enroll(t.Context(), "c", member)
	fixture.Must(t, err)

	proxy.DropConnections()
	fixture.Eventually(t, func() error { return store.Hold(t.Context(), "c", member, 7) })
	seats, err := store.Seats(t.Context(), "c")
	if want := []lease.Seat{{Token: "A", Number: 7}}; err != nil || !slices.Equal(seats, want) {
		t.Fatalf("got %v, %v; want %v", seats, err, want)
	}

	fixture.Must(t, store.Close())
	observer := z.store()
	fixture.Eventually(t, func() error {
		if seats, err := observer.Seats(t.Context(), "c"); err != nil || len(seats) > 0 {
			return fmt.Errorf("after Close: %v, %w", seats, err)
		}
		return nil
	})
}

func TestJoinWithNoOptions(t *testing.T) {
	z := newTree(t)
	n, err := node.Join([]string{z.server})
	fixture.Must(t, err)
	parts, err := snowflake.Twitter().Decode(next(t, n))
	if status := n.Status(); err != nil || parts.Worker != n.WorkerID() || status.Cluster != "default" || status.Err != nil {
		t.Errorf("got %v, %v, with status %+v", parts, err, status)
	}
	fixture.Must(t, errors.Join(n.Close(), n.Close()))

	ids := []snowflake.ID{1, 2}
	if id, err := n.Next(); id != 0 || !errors.Is(err, node.ErrClosed) {
		t.Errorf("Next after Close = %d, %v", id, err)
	}
	if err := n.Fill(ids); ids[0] != 0 || ids[1] != 0 || !errors.Is(err, node.ErrClosed) {
		t.Errorf("Fill after Close = %d, %v", ids, err)
	}
}

// AllocsPerRun rounds down, which leaves out the heartbeat's few allocations.
func TestNextAndFillDoNotAllocate(t *testing.T) {
	n := newTree(t).join()
	ids := make([]snowflake.ID, 10)
	allocations := testing.AllocsPerRun(20_000, func() {
		_, nextErr := n.Next()
		if fillErr := n.Fill(ids); nextErr != nil || fillErr != nil {
			t.Fatal(nextErr, fillErr)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations a call", allocations)
	}
}
