package sequences

import (
	"flag"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

var restarts = flag.Int("restarts", 4, "how often ZooKeeper 3.4 is restarted")

// Before 3.5.5, a snapshot that begins during a multi can lose the rest of it at
// the next restart. Any later write would hide that, so each batch has a sequence
// of its own. Bare multis run beside them, to show how often the server tears one.
func TestZooKeeper34RepeatsNoIDAfterARestart(t *testing.T) {
	t.Parallel()
	server, err := testbed.StartOldZooKeeper(t.Context(), testbed.ServerConfig{Settings: []string{"snapCount=30", "forceSync=no"}})
	fixture.Must(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })

	const size = 1000
	torn := 0
	for range *restarts {
		client, conn := connect(t, server.Addr()), fixture.Conn(t, server.Addr())
		var paths, barePaths []string
		for range 10 {
			path, bare := freshPath(), createZnode(t, conn, freshPath(), zk.FlagPersistent)
			require.NoError(t, client.Create(fixture.Context(t), path))
			wantFill(t, openOn(t, client, path), 1, size)
			var ops []any
			for range size {
				ops = append(ops, &zk.CreateRequest{Path: bare + "/x", Acl: zk.WorldACL(zk.PermAll)}, &zk.DeleteRequest{Path: bare + "/x", Version: -1})
			}
			_, err := conn.Multi(ops...)
			require.NoError(t, err)
			paths, barePaths = append(paths, path), append(barePaths, bare)
		}
		require.NoError(t, client.Close())
		conn.Close()
		require.NoError(t, server.Kill(t.Context()))
		require.NoError(t, server.Start(t.Context()))

		client, conn = connect(t, server.Addr()), fixture.Conn(t, server.Addr())
		for i, path := range paths {
			wantNext(t, openOn(t, client, path), size+1)
			_, stat, err := conn.Exists(barePaths[i])
			require.NoError(t, err)
			if stat.Cversion < 2*size-1 {
				torn++
			}
		}
		require.NoError(t, client.Close())
		conn.Close()
	}
	t.Logf("%d restarts tore %d bare multis, and no batch", *restarts, torn)
}
