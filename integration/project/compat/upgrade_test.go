//go:build unix

package compat

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const (
	// poolSize is also the number of daemons, so each new process must take the worker ID of the one that it replaces.
	poolSize = 3
	batch    = 1100
	pace     = 200 * time.Millisecond
	stint    = 3 * batch
)

// eachStore runs test with a new server of each kind.
func eachStore(t *testing.T, test func(*testing.T, fleet.Config)) {
	t.Run("zookeeper", func(t *testing.T) {
		t.Parallel()
		test(t, fleet.Config{Servers: []string{fixture.ZooKeeper(t, testbed.ZKConfig{}).Addr()}})
	})
	for name, start := range map[string]func(testing.TB, testbed.ServerConfig) *testbed.Server{
		"etcd": fixture.Etcd, "mariadb": fixture.MariaDB, "postgres": fixture.Postgres, "redis": fixture.Redis,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t, testbed.ServerConfig{})
			test(t, fleet.Config{Servers: []string{server.Addr()}, StoreURL: server.URLVia})
		})
	}
}

func TestARollingUpgradeAndItsRollbackRepeatNoID(t *testing.T) {
	t.Parallel()
	released, today := fixture.ReleasedSfnode(t).Path, fixture.Sfnode(t).Path
	eachStore(t, func(t *testing.T, config fleet.Config) {
		t.Run("upgrade", func(t *testing.T) { roll(t, config, "up", released, today) })
		t.Run("rollback", func(t *testing.T) { roll(t, config, "down", today, released) })
	})
}

// roll creates a full cluster with one binary, and replaces its daemons under load with the other.
func roll(t *testing.T, config fleet.Config, cluster, from, to string) {
	t.Parallel()
	config.Binary, config.Cluster, config.Workers, config.Batch, config.Pace = from, cluster, poolSize, batch, pace
	daemons := fleet.New(config)
	defer daemons.Close()
	var all []*fleet.Daemon
	awaitAll := func() {
		for _, d := range all {
			require.NoError(t, d.AwaitIDs(fixture.Context(t), stint))
		}
	}
	for i := range poolSize {
		d, err := daemons.Add(t.Context(), fmt.Sprint("node-", i), "--outage-budget=3s", "--zk-session-timeout=2s")
		require.NoError(t, err)
		require.NoError(t, d.Start(t.Context()))
		all = append(all, d)
	}
	awaitAll()

	// The first daemon loses its store and issues on. The other binary must wait until its reservation has ended.
	cutOff := all[0]
	cutOff.Network.Cut()
	successor, err := daemons.Add(t.Context(), "successor")
	require.NoError(t, err)
	successor.Program = []string{to}
	require.NoError(t, successor.Start(t.Context()))
	all[0] = successor
	awaitAll()
	require.Error(t, cutOff.Probe(t.Context()))
	cutOff.Kill()

	// The others stop cleanly, and come back under their names.
	for _, d := range all[1:] {
		require.NoError(t, d.Stop(t.Context()))
		d.Program = []string{to}
		require.NoError(t, d.Start(t.Context()))
		awaitAll()
	}

	report := daemons.Report()
	require.NoError(t, report.Err(4*poolSize*stint))
	require.Equal(t, []int{0, 1, 2}, report.Workers)
}

func TestAReleasedDaemonHonoursTheFenceOfALoss(t *testing.T) {
	t.Parallel()
	released, zk := fixture.ReleasedSfnode(t).Path, fixture.ZooKeeper(t, testbed.ZKConfig{}).Addr()
	daemons := fleet.New(fleet.Config{
		Binary: fixture.Sfnode(t).Path, Servers: []string{zk}, Cluster: "mixed", Workers: poolSize, Batch: batch, Pace: pace,
	})
	defer daemons.Close()
	survivor, err := daemons.Add(t.Context(), "survivor")
	require.NoError(t, err)
	require.NoError(t, survivor.Start(t.Context()))
	require.NoError(t, survivor.AwaitIDs(fixture.Context(t), stint))

	require.NoError(t, testbed.DeleteAll(fixture.Conn(t, zk), "/sfnode/mixed"))
	_, err = survivor.Process.WaitOutput(fixture.Context(t), regexp.MustCompile(`fenced`))
	require.NoError(t, err)

	newcomer, err := daemons.Add(t.Context(), "newcomer")
	require.NoError(t, err)
	newcomer.Program = []string{released}
	require.NoError(t, newcomer.Start(t.Context()))
	_, err = newcomer.Process.WaitOutput(fixture.Context(t), regexp.MustCompile(`the cluster is fenced`))
	require.NoError(t, err)
	require.Zero(t, newcomer.Stats().IDs)
}
