package zkfacts

import (
	"errors"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/node"
)

func TestASessionThatEndsEarlyFreesNoWorkerID(t *testing.T) {
	t.Parallel()
	addr := fixture.ZooKeeper(t, testbed.ZKConfig{Settings: []string{"maxSessionTimeout=3000"}}).Addr()
	link := fixture.Proxy(t, addr)
	holder := join(t, link.Addr(), "clamped", node.WithWorkers(0, 0), node.WithZKSessionTimeout(time.Hour))

	link.Cut()
	awaitMembers(t, fixture.Conn(t, addr), "clamped", 0)
	_, err := tryJoin(t, addr, "clamped")
	require.ErrorIs(t, err, node.ErrClusterFull)
	_, err = holder.Next()
	require.NoError(t, err)
	require.NoError(t, link.Heal())
}

// The server goes back to its seed: a backup from before the node joined, in
// which the worker IDs are free.
func TestANodeRepairsARestoredServerThatTheLibraryCannotRejoin(t *testing.T) {
	t.Parallel()
	backup := append(seededCluster("restored", 2), testbed.Znode{Path: "/sfnode/restored/workers/0", Data: []byte(`{"until":1}`)})
	zooKeeper := fixture.ZooKeeper(t, testbed.ZKConfig{Seed: backup})
	n := join(t, zooKeeper.Addr(), "restored", node.WithOutageBudget(8*time.Second))
	rawLink := fixture.Proxy(t, zooKeeper.Addr())
	raw := fixture.Conn(t, rawLink.Addr())
	for range 200 { // so that it has seen more transactions than the restored server will have
		_, err := raw.Set("/sfnode", nil, -1)
		require.NoError(t, err)
	}
	before := awaitRecordOf(t, raw, n)

	rawLink.Cut() // a server that is starting may leave the library's handshake hanging
	require.NoError(t, zooKeeper.Wipe(t.Context()))
	require.NoError(t, rawLink.Heal())
	tries := rawLink.Accepted()
	after := awaitRecordOf(t, fixture.Conn(t, zooKeeper.Addr()), n)
	require.Equal(t, before.Token, after.Token)
	require.GreaterOrEqual(t, after.Until, before.Until)
	_, err := tryJoin(t, zooKeeper.Addr(), "restored")
	require.ErrorIs(t, err, node.ErrFenced)

	fixture.Eventually(t, func() error {
		if rawLink.Accepted() < tries+2 {
			return errors.New("the library has not been turned away yet")
		}
		return nil
	})
	require.NotEqual(t, zk.StateHasSession, raw.State())
}
