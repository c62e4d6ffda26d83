package daemon_test

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

func TestEveryCommandHonoursNoCreate(t *testing.T) {
	t.Parallel()
	for name, sh := range map[string]shell{"file": newShell(t), "zookeeper": newZooKeeperShell(t)} {
		commands := [][]string{{"serve"}, {"segment", "create", "orders"}}
		if name == "zookeeper" {
			commands = append(commands, []string{"sequence", "create", "invoices"})
			sh.fails("the cluster does not exist", "serve", "--no-create", "--no-snowflake")
		}
		byVariable := sh.with("SFNODE_NO_CREATE=true")
		for _, command := range commands {
			sh.fails("the cluster does not exist", append(command, "--no-create")...)
			byVariable.fails("the cluster does not exist", command...)
			sh.with("SFNODE_CONFIG="+saved(t, "no-create: true\n")).fails("the cluster does not exist", command...)
		}
		require.JSONEq(t, "[]", sh.ok("segment", "list", "--json"))
		byVariable.ok("cluster", "init")
		for _, command := range commands[1:] {
			byVariable.ok(command...)
		}
	}
}

func TestFallingBackToTheLocalStateIsSaid(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	for _, command := range [][]string{{"cluster", "init"}, {"cluster", "status"}, {"segment", "create", "orders"}, {"segment", "list", "--json"}} {
		result := fixture.Run(t, sh.command(command...))
		require.Zero(t, result.ExitCode, result.Stderr)
		require.Contains(t, result.Stderr, "using this host's own state", command)
		require.Contains(t, result.Stderr, filepath.Base(filepath.Dir(sh.home)), command)
		require.NotContains(t, fixture.Run(t, sh.command(append(command, "--data-dir", t.TempDir())...)).Stderr, "own state", command)
	}
}

func TestALossOfDataIsCountedAndShown(t *testing.T) {
	t.Parallel()
	sh, tree := newExaminedTree(t)
	d := sh.serve()
	require.Zero(t, d.metric("sfnode_store_losses_total"))
	require.NotContains(t, d.body("/"), "lost data")

	fixture.Wipe(t, tree.conn, tree.chroot)
	d.awaitMetric("sfnode_store_losses_total", 1)
	require.Contains(t, d.body("/v1/status"), `"store_losses":1`)
	require.Contains(t, textOf(t, d.body("/"), "node"), "The store has lost data")
	d.id()
}

func TestTwinsInDifferentStoresReportOneWorkerIDAndLayout(t *testing.T) {
	t.Parallel()
	info := regexp.MustCompile(`sfnode_worker_info\{layout=(".*"),process=(".*"),worker="3"\} 1`)
	one := info.FindStringSubmatch(newShell(t).serve("--worker-id", "3").body("/metrics"))
	// The same bits, read with no datacenter.
	other := info.FindStringSubmatch(newZooKeeperShell(t).serve("--worker-id", "3",
		"--layout", "time=41,worker=10,sequence=12,unit=1ms,epoch=2010-11-04T01:42:54.657Z").body("/metrics"))
	require.Len(t, one, 3)
	require.Len(t, other, 3)
	require.Equal(t, one[1], other[1])
	require.NotEqual(t, one[2], other[2])
}

func TestMinReservationRaisesWhatAYoungDaemonHolds(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	require.LessOrEqual(t, sh.serve().metric("sfnode_reservation_left_seconds"), 60.0)
	require.Greater(t, sh.serve("--min-reservation", "5m", "--name", "patient").metric("sfnode_reservation_left_seconds"), 240.0)
	sh.fails("outage budget", "serve", "--min-reservation", "11m")
}
