package zookeeper_test

import (
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/internal/zkpath"
)

// The type of a multi on the wire, followed by that of its first op.
const (
	multiWithDeleteFirst = "\x00\x00\x00\x0e\x00\x00\x00\x02"
	multiWithCheckFirst  = "\x00\x00\x00\x0e\x00\x00\x00\x0d"
)

// sealed creates a cluster, and returns the directory of its seal.
func (z tree) sealed() string {
	require.NoError(z.t, z.store().Swap(z.t.Context(), "default", 0, []byte(`{}`)))
	return z.root + zkpath.In("default", zkpath.Seal)
}

// A restart of ZooKeeper 3.4 can keep only the first op of a multi. If that were not the delete, two seals would follow.
func TestTheOldSealGoesFirstAndAClientWithNoRightStillChecksIt(t *testing.T) {
	t.Parallel()
	for request, rights := range map[string]int32{multiWithDeleteFirst: zk.PermAll, multiWithCheckFirst: zk.PermRead} {
		z := newTree(t)
		conn, seals := fixture.Conn(t, z.server), z.sealed()
		_, err := conn.SetACL(seals, zk.WorldACL(rights), zkclient.AnyVersion)
		require.NoError(t, err)
		near, link := z.behind()
		counters, trap := near.counters(), link.LoseReply(request)
		require.Error(t, counters.Create(t.Context(), "orders", 1, 1), "no request began with %q", request)
		require.NoError(t, trap.Wait(fixture.Context(t)))
		require.NoError(t, counters.Create(t.Context(), "orders", 1, 1))
		shown, _, err := conn.Children(seals)
		require.NoError(t, err)
		assert.Len(t, shown, 1)
	}
}

func TestAWriteWaitsBehindNoQueueOfSeals(t *testing.T) {
	t.Parallel()
	const asked = 10
	z := newTree(t)
	seals := z.sealed()
	far, err := testbed.StartFarLink(t.Context(), z.server, 100*time.Millisecond)
	require.NoError(t, err)
	session, err := zkclient.New(zkclient.Config{Addresses: []string{far + z.root}})
	require.NoError(t, err)
	defer session.Close()
	require.NoError(t, session.Do(t.Context(), func(conn *zk.Conn) error {
		for range asked {
			session.VouchAhead(conn, seals)
		}
		if _, _, err := conn.Exists(seals); err != nil { // lets them all queue
			return err
		}
		return session.Vouch(conn, seals)
	}))
	_, stat, err := fixture.Conn(t, z.server).Exists(seals)
	require.NoError(t, err)
	assert.EqualValues(t, 1, stat.Cversion/2, "seals replaced")
}
