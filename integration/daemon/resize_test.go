package daemon_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const noSkew = "--max-clock-skew=0"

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
		sh.ok("cluster", "fence")
		sh.fails("fenced until", "cluster", "resize", "--workers", "0-2")
		require.Equal(t, 3, sh.status().Range.Last)
		require.Contains(t, sh.ok("cluster", "resize", "--workers", "0-3"), "already")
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
	})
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
