//go:build unix

package compat

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/snowflake"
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
	s := fixture.NewScene(t, config)
	s.Stint, s.MinIDs = stint, 4*poolSize*stint
	var all []*fleet.Daemon
	counted := createCounters(t, config)
	awaitAll := func() {
		for _, d := range all {
			s.AwaitIssuing(d)
			counted.draw(d)
		}
	}
	for i := range poolSize {
		all = append(all, s.Start(fmt.Sprint("node-", i), "--outage-budget=3s", "--zk-session-timeout=2s"))
	}
	awaitAll()

	// The first daemon loses its store and issues on. The other binary must wait until its reservation has ended.
	cutOff := all[0]
	cutOff.Network.Cut()
	successor := s.Prepare("successor")
	successor.Program = []string{to}
	require.NoError(t, successor.Start(t.Context()))
	all[0] = successor
	awaitAll()
	require.Error(t, cutOff.Probe(t.Context()))
	cutOff.Kill()

	// Both binaries follow a raise by the newcomer's, and can still list what is stored.
	counted.raise(to)
	awaitAll()
	counted.run(from, "list")

	// The others stop cleanly, and come back under their names.
	for _, d := range all[1:] {
		require.NoError(t, d.Stop(t.Context()))
		d.Program = []string{to}
		require.NoError(t, d.Start(t.Context()))
		awaitAll()
	}

	require.Equal(t, []int{0, 1, 2}, s.Fleet.Report().Workers)
}

// counters are a segment counter and, on ZooKeeper, a sequence, with all the IDs that they gave.
type counters struct {
	t *testing.T
	// name is the cluster's, since the clusters of one SQL database share their counters.
	name  string
	flags []string
	seen  map[string]map[snowflake.ID]bool // by kind
	floor snowflake.ID
}

func createCounters(t *testing.T, config fleet.Config) *counters {
	c := &counters{t: t, name: config.Cluster, seen: map[string]map[snowflake.ID]bool{"segment": {}}}
	if config.StoreURL != nil {
		c.flags = []string{"--cluster", config.Cluster, "--store", config.StoreURL(config.Servers[0])}
	} else {
		c.flags, c.seen["sequence"] = []string{"--cluster", config.Cluster, "--zk", config.Servers[0]}, map[snowflake.ID]bool{}
	}
	c.run(config.Binary, "create", c.name, "--workers", fmt.Sprint("0-", poolSize-1))
	return c
}

func (c *counters) run(binary string, args ...string) {
	for kind := range c.seen {
		command := exec.Command(binary, slices.Concat([]string{kind}, args, c.flags)...)
		command.Env = testbed.Environ()
		fixture.Output(c.t, command)
	}
}

// raise goes to where no daemon has come by itself, but a sequence gets in a moment.
func (c *counters) raise(binary string) {
	c.floor = 20_000
	c.run(binary, "raise", c.name, "--to", fmt.Sprint(c.floor))
}

// draw takes IDs of each kind until one lies above the floor. None may repeat.
func (c *counters) draw(d *fleet.Daemon) {
	daemon, err := testbed.AwaitListening(fixture.Context(c.t), d.Process)
	require.NoError(c.t, err)
	for kind, seen := range c.seen {
		fixture.Eventually(c.t, func() error {
			ids := fixture.AwaitIDs(c.t, daemon, "/v1/"+kind+"/"+c.name+"?count=20")
			require.Len(c.t, ids, 20)
			for _, id := range ids {
				require.False(c.t, seen[id], "%s repeated %s ID %d", d.Name, kind, id)
				seen[id] = true
			}
			if ids[0] < c.floor {
				return fmt.Errorf("%s still gives %s ID %d", d.Name, kind, ids[0])
			}
			return nil
		})
	}
}

func TestAReleasedDaemonHonoursTheFenceOfALoss(t *testing.T) {
	t.Parallel()
	released, zk := fixture.ReleasedSfnode(t).Path, fixture.ZooKeeper(t, testbed.ZKConfig{}).Addr()
	s := fixture.NewScene(t, fleet.Config{Servers: []string{zk}, Cluster: "mixed", Workers: poolSize, Batch: batch, Pace: pace})
	survivor := s.Start("survivor")
	s.AwaitIssuing(survivor)

	require.NoError(t, testbed.DeleteAll(fixture.Conn(t, zk), "/sfnode/mixed"))
	fixture.AwaitOutput(t, survivor.Process, `fenced`)

	newcomer := s.Prepare("newcomer")
	newcomer.Program = []string{released}
	require.NoError(t, newcomer.Start(t.Context()))
	fixture.AwaitOutput(t, newcomer.Process, `the cluster is fenced`)
	require.Zero(t, newcomer.Stats().IDs)
}
