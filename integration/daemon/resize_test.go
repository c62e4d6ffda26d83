package daemon_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const noSkew = "--max-clock-skew=1ms"

func TestAResizeThatNodesCouldNotFollowIsRefused(t *testing.T) {
	onEachStore(t, func(t *testing.T, sh shell) {
		sh.ok("cluster", "init", "--workers", "0-3")
		pinned := sh.serve("--name", "anchor", "--worker-id", "3")
		sh.serve()

		sh.with("SFNODE_WORKERS=0-1").fails("on the command line", "cluster", "resize")
		sh.fails("does not lie within 0-1023", "cluster", "resize", "--workers", "0-1024")
		sh.fails(`"anchor"`, "cluster", "resize", "--workers", "0-2")
		sh.fails("2 worker IDs are in use or reserved, and 3-3 has only 1", "cluster", "resize", "--workers", "3")
		pinned.stop()
		require.Equal(t, 3, sh.status().Range.Last)
		require.Contains(t, sh.ok("cluster", "resize", "--workers", "0-3", noSkew), "already")

		// A node may still have the old range, but the commands that check a cluster's settings may not.
		sh.ok("cluster", "resize", "--workers", "0-2", noSkew)
		sh.fails("holds 0-2", "cluster", "init", "--workers", "0-3")
		sh.fails("holds 0-2", "cluster", "fence", "--workers", "0-3")

		// After a restore, the fence comes first. It stands for reservations that the store has forgotten.
		sh.ok("cluster", "fence")
		require.Contains(t, fixture.Run(t, sh.command("cluster", "resize", "--workers", "0-1", "--wait", "0s")).Stderr, "not free yet")
		require.Equal(t, 1, sh.status().Range.Last)
	})
}

func TestWorkerIDsAreNotFreeWhileADeadNodeHasTimeReserved(t *testing.T) {
	onEachStore(t, func(t *testing.T, sh shell) {
		sh.ok("cluster", "init", "--workers", "7")
		sh.serve("--name", "crashed", "--min-reservation", "10m").Kill()

		result := fixture.Run(t, sh.command("cluster", "resize", "--workers", "0-3", "--wait", "0s", "--allow-overlap", noSkew))
		require.Equal(t, 1, result.ExitCode)
		require.Contains(t, result.Stdout, "now has the worker IDs 0-3")
		require.Regexp(t, `not free yet.*"crashed".*worker ID 7.*run this command again after 2`, result.Stderr)
		require.Less(t, workerOf(t, sh.serve().id()), 4)
		status := sh.status()
		require.Equal(t, 3, status.Free)
		require.Equal(t, "crashed", status.Workers[1].Name)
	})
}

func TestNoClusterWidensIntoWorkerIDsThatAnotherHasNotLeft(t *testing.T) {
	t.Parallel()
	for name, setting := range map[string]func(*testing.T) string{
		"file":      func(t *testing.T) string { return "SFNODE_DATA_DIR=" + t.TempDir() },
		"etcd":      func(t *testing.T) string { return "SFNODE_STORE=" + fixture.Etcd(t, testbed.ServerConfig{}).URL() },
		"zookeeper": func(t *testing.T) string { return "SFNODE_ZK=" + fixture.ZooKeeper(t, testbed.ZKConfig{}).Addr() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sh := newShell(t).with(setting(t))
			east, west := sh.with("SFNODE_CLUSTER=east"), sh.with("SFNODE_CLUSTER=west")
			east.ok("cluster", "init", "--workers", "1")
			west.ok("cluster", "init", "--workers", "2")
			slow := east.serve("--min-reservation", "10m")
			west.fails(" (1-1)", "cluster", "resize", "--workers", "1-2")

			slow.Kill()
			require.Equal(t, 1, fixture.Run(t, east.command("cluster", "resize", "--workers", "0", "--wait", "0s")).ExitCode)
			west.fails(" (1-1)", "cluster", "resize", "--workers", "1-2")

			west.ok("cluster", "resize", "--workers", "3", noSkew)
			east.ok("cluster", "resize", "--workers", "0-2")
		})
	}
}

func TestWideningMakesRoomButAvoidsOtherClusters(t *testing.T) {
	t.Parallel()
	sh := newShell(t).with("SFNODE_ZK=" + fixture.ZooKeeper(t, testbed.ZKConfig{}).Addr())
	sh.ok("cluster", "init", "--workers", "4")
	sh.ok("cluster", "init", "--workers", "8-9", "--cluster", "west")
	first, waiting := sh.serve(), sh.start()
	waiting.await("/readyz", http.StatusServiceUnavailable, "no worker ID is free")

	sh.fails("/sfnode/west (8-9)", "cluster", "resize", "--workers", "3-8")
	sh.ok("cluster", "resize", "--workers", "3-4")
	waiting.await("/readyz", http.StatusOK, "")
	require.Equal(t, []int{4, 3}, []int{workerOf(t, first.id()), workerOf(t, waiting.id())})

	// A member's number stands for another worker ID in another range, so each node takes its seat anew.
	sh.ok("cluster", "resize", "--workers", "0-8", "--allow-overlap")
	fixture.Eventually(t, func() error {
		if status := sh.status(); status.Live != 2 || status.Reserved != 0 || status.Workers[0].ID != 3 || status.Workers[1].ID != 4 {
			return fmt.Errorf("the status is %+v", status)
		}
		return nil
	})
}

func TestOfTwoClustersThatWidenAtOnceAtMostOneGetsTheWorkerID(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	for round := range 5 {
		east, west := sh.with(fmt.Sprint("SFNODE_CLUSTER=east", round)), sh.with(fmt.Sprint("SFNODE_CLUSTER=west", round))
		first := 3 * round
		east.ok("cluster", "init", "--workers", fmt.Sprint(first))
		west.ok("cluster", "init", "--workers", fmt.Sprint(first+2))
		racing := fixture.Process(t, east.command("cluster", "resize", "--workers", fmt.Sprint(first, "-", first+1)))
		fixture.Run(t, west.command("cluster", "resize", "--workers", fmt.Sprint(first+1, "-", first+2)))
		fixture.ExitCode(t, racing)
		require.Less(t, east.status().Range.Last, west.status().Range.First)
	}
	require.Contains(t, fixture.Run(t, sh.command("cluster", "init", "--workers", "0")).Stderr, "east0")
}

func TestANodeThatJoinedAnOldRangeAfterALossStopsWhenTheRangeIsPutBack(t *testing.T) {
	t.Parallel()
	sh, name := newShell(t).with("SFNODE_ZK="+shared.Server(t).Addr()), "c"+rand.Text()
	sh = sh.with("SFNODE_CLUSTER=" + name)
	conn, znode := fixture.Conn(t, shared.Server(t).Addr()), "/sfnode/"+name
	stray := sh.serve("--workers", "1")

	// This is what a running node writes: the range of a resize long ago, and a fence.
	_, err := conn.Set(znode, fmt.Appendf(nil, `{"format":1,"layout":"twitter","workers":{"first":0,"last":0},"notBefore":%d,"resizedAt":%d}`,
		time.Now().Add(10*time.Minute).UnixMilli(), time.Now().Add(-time.Hour).UnixMilli()), -1)
	require.NoError(t, err)
	stray.awaitLog("out of the cluster's range")
	stray.await("/v1/id", http.StatusServiceUnavailable, "")
}

func TestAResizeAssumesTheSkewThatNodesDo(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.ok("cluster", "init", "--workers", "0-3")
	began := time.Now()
	sh.ok("cluster", "resize", "--workers", "0", "--max-clock-skew=0")
	require.Greater(t, time.Since(began), 9*time.Second)
}

func TestAResizeWhoseReplyIsLostFinishes(t *testing.T) {
	t.Parallel()
	proxy := fixture.Proxy(t, shared.Server(t).Addr())
	sh := newShell(t).with("SFNODE_ZK=" + proxy.Addr() + newChroot())
	sh.ok("cluster", "init", "--workers", "0-3")
	trap := proxy.LoseReply("resizedAt")
	require.Contains(t, sh.ok("cluster", "resize", "--workers", "0-1", noSkew), "Another cluster may use")
	require.NoError(t, trap.Wait(fixture.Context(t)))
	require.Equal(t, 1, sh.status().Range.Last)
}

func TestACommandCreatesAnOverlappingClusterOnlyIfAllowed(t *testing.T) {
	t.Parallel()
	// Other tests' clusters share the server, but none has these worker IDs.
	sh := newZooKeeperShell(t).with("SFNODE_ALLOW_OVERLAP=false", "SFNODE_LAYOUT=sonyflake", "SFNODE_WORKERS=50000-50009")
	sh.ok("cluster", "init")
	sh = sh.with("SFNODE_CLUSTER=typo")
	sh.doctor().has("failure", "overlap", "/sfnode/default (50000-50009)")
	sh.fails("/sfnode/default (50000-50009)", "segment", "create", "orders")
	for _, command := range [][]string{{"sequence", "create", "invoices", "--allow-overlap"}, {"cluster", "init", "--cluster", "asked-for"}} {
		result := fixture.Run(t, sh.command(command...))
		require.Zero(t, result.ExitCode, result.Stderr)
		require.Regexp(t, `WARN.*/sfnode/default`, result.Stderr)
	}
	sh.ok("cluster", "fence", "--cluster", "lost")
}
