package zookeeper_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
	require.NoError(t, err)
	require.Equal(t, []lease.Seat{{Token: "A", Number: 7}}, seats)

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
	t.Parallel()
	n, err := node.Join([]string{fixture.ZooKeeper(t, shared.Config).Addr()})
	fixture.Must(t, err)
	parts, err := snowflake.Twitter().Decode(next(t, n))
	require.NoError(t, errors.Join(err, n.Status().Err))
	assert.Equal(t, n.WorkerID(), parts.Worker)
	assert.Equal(t, "default", n.Status().Cluster)
	fixture.Must(t, errors.Join(n.Close(), n.Close()))

	ids := []snowflake.ID{1, 2}
	id, err := n.Next()
	assert.Zero(t, id)
	assert.ErrorIs(t, err, node.ErrClosed)
	assert.ErrorIs(t, n.Fill(ids), node.ErrClosed)
	assert.Equal(t, []snowflake.ID{0, 0}, ids)
}

// AllocsPerRun rounds down, which leaves out the heartbeat's few allocations.
func TestNextAndFillDoNotAllocate(t *testing.T) {
	n := newTree(t).join()
	ids := make([]snowflake.ID, 10)
	allocations := testing.AllocsPerRun(20_000, func() {
		_, nextErr := n.Next()
		if fillErr := n.Fill(ids); nextErr != nil || fillErr != nil {
			require.NoError(t, errors.Join(nextErr, fillErr))
		}
	})
	assert.Zero(t, allocations)
}
