//go:build unix

package java

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	zookeeper "github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// newCountingCluster is a mixedCluster whose nodes also share one counter under load.
func newCountingCluster(t *testing.T, server string) *mixedCluster {
	t.Helper()
	return &mixedCluster{fixture.NewScene(t, fleet.Config{Servers: []string{server}, Workers: 8, Batch: 1, Pace: 50 * time.Millisecond, Numbers: true})}
}

// awaitNumbers waits until each node issues, or with a code refuses. No number may have come twice.
func (c *mixedCluster) awaitNumbers(code string, nodes ...*fleet.Daemon) {
	c.Helper()
	for _, d := range nodes {
		ctx, streak := fixture.Context(c), 0
		require.NoError(c, d.Process.Await(ctx, func() error {
			err := d.ProbeNumbers(ctx)
			refusal, refused := errors.AsType[*fleet.Refusal](err)
			if streak++; err == nil && code != "" || err != nil && (!refused || refusal.Code != code) {
				streak = 0
			}
			if streak < 5 {
				return errors.Join(fmt.Errorf("%s does not answer with %q", d.Name, code), err)
			}
			return nil
		}))
	}
	require.NoError(c, c.Fleet.NumberReport().Err(1))
}

// answer asks for the counts at path until d has reached its store, which on a busy machine can outlast a call.
func (c *mixedCluster) answer(d *fleet.Daemon, path string) (err error) {
	c.Helper()
	fixture.Eventually(c, func() error {
		if err = d.ProbeCounts(c.Context(), path); strings.HasPrefix(fmt.Sprint(err), "unavailable") {
			return err
		}
		return nil
	})
	return err
}

func TestJavaAndGoGoThroughTheCountersAccidents(t *testing.T) {
	t.Parallel()
	javaNode := java8(t).standIn(nodeClassPath(t))
	zk := fixture.ZooKeeper(t, testbed.ZKConfig{Backend: testbed.Local})
	c, goNode := newCountingCluster(t, zk.Addr()), []string{fixture.Sfnode(t).Path}
	command := func(line string) *exec.Cmd {
		return fixture.Sfnode(t, append(strings.Fields(line), "--zk", zk.Addr(), "--cluster", c.Cluster)...)
	}
	start := func(host *fleet.Daemon, program []string, stateHome string) {
		host.Program, host.StateHome = program, stateHome
		require.NoError(t, host.Start(fixture.Context(t)))
	}
	margin := 10_000
	recoverByRaise := func(nodes ...*fleet.Daemon) {
		c.awaitNumbers("rewound", nodes...)
		margin *= 10 // a restore also undoes the earlier raises
		fixture.Output(t, command(fmt.Sprint("segment raise --all --force --by ", margin)))
		c.awaitNumbers("", nodes...)
	}
	flags := []string{fleet.NumberFlag, "--outage-budget=2s", "--max-clock-skew=1s"}
	one, two := c.prepare("one", nil, flags...), c.prepare("two", nil, flags...)
	start(one, javaNode, t.TempDir())
	start(two, goNode, "")
	c.awaitNumbers("", one, two)
	fixture.Output(t, command("segment create other --start 1000000000000"))
	backup, err := zk.Backup(fixture.Context(t))
	require.NoError(t, err)
	fixture.Eventually(t, func() error { return two.ProbeCounts(t.Context(), "/v1/segment/other") })
	c.awaitNumbers("", two, one)

	t.Log("a restore that only Java sees, and that also hits a counter which it has never used")
	two.Kill()
	require.NoError(t, zk.Restore(fixture.Context(t), backup))
	c.awaitNumbers("rewound", one)
	start(two, goNode, t.TempDir())
	for _, d := range []*fleet.Daemon{one, two} {
		require.ErrorContains(t, c.answer(d, "/v1/segment/other"), "rewound: ")
	}
	recoverByRaise(one, two)
	fixture.Eventually(t, func() error { return one.ProbeCounts(t.Context(), "/v1/segment/other") })

	t.Log("the counter vanishes, and its backup is loaded")
	conn, znode := fixture.Conn(t, zk.Addr()), "/sfnode/"+c.Cluster+"/segments/%7Bn%7D"
	require.NoError(t, conn.Delete(znode, -1))
	c.awaitNumbers("rewound", one, two)
	_, err = conn.Create(znode, []byte(`{"next":1}`), 0, zookeeper.WorldACL(zookeeper.PermAll))
	require.NoError(t, err)
	require.Contains(t, fixture.Run(t, command("segment raise {n} --to 100")).Stderr, "too low")
	recoverByRaise(one, two)

	t.Log("a power cut, after which Go starts on Java's journal")
	one.Kill()
	two.Kill()
	require.NoError(t, zk.Restore(fixture.Context(t), backup))
	start(one, goNode, one.StateHome)
	recoverByRaise(one)

	t.Log("another, after which the store is empty, Java starts on Go's journal, and a script creates a counter")
	one.Kill()
	require.NoError(t, zk.Wipe(fixture.Context(t)))
	start(two, javaNode, two.StateHome)
	c.awaitNumbers("rewound", two)
	require.Contains(t, fixture.Run(t, command("segment create orders")).Stderr, "has lost writes")
	recoverByRaise(two)

	t.Log("a restore with no node and no journal, after which the operator sets the fence")
	two.Kill()
	require.NoError(t, zk.Restore(fixture.Context(t), backup))
	fixture.Output(t, command("cluster fence --outage-budget 2s --max-clock-skew 1s"))
	start(two, javaNode, "")
	recoverByRaise(two)
}

// A leader that has lost its quorum still answers reads, though the others may have made a counter since.
func TestOnlyAWriteShowsJavaThatACounterIsGone(t *testing.T) {
	t.Parallel()
	javaNode := systemJava(t).standIn(nodeClassPath(t))
	ensemble := fixture.Ensemble(t, testbed.ZKConfig{})
	leader, err := ensemble.Leader(fixture.Context(t))
	require.NoError(t, err)
	c := newMixedCluster(t, leader.Addr(), 8)
	java, daemon := c.start("java", javaNode, fleet.NumberFlag), c.start("go", nil, fleet.NumberFlag)
	c.AwaitIssuing(java, daemon)
	fixture.Output(t, fixture.Sfnode(t, "segment", "create", "{n}", "--zk", leader.Addr(), "--cluster", c.Cluster))
	require.NoError(t, fixture.Conn(t, leader.Addr()).Delete("/sfnode/"+c.Cluster+"/segments/%7Bn%7D", -1))
	for _, d := range []*fleet.Daemon{daemon, java} {
		require.ErrorContains(t, c.answer(d, fleet.NumberPath), "rewound: ", "%s must not make it again", d.Name)
	}
	for _, server := range ensemble.Servers() {
		if server != leader {
			require.NoError(t, server.Freeze(t.Context()))
		}
	}
	require.ErrorContains(t, java.ProbeNumbers(t.Context()), "unavailable: ")
}

func TestJavaCountsInLeafsTable(t *testing.T) {
	t.Parallel()
	classPath := built(t).testClassPath(t, nodeArtifact) // HikariCP needs an SLF4J of its own
	zk := fixture.ZooKeeper(t, testbed.ZKConfig{}).Addr()
	run := func(t *testing.T, java jdk, database *testbed.Server, shopsWorkers string) {
		c, shop, conn := newCountingCluster(t, zk), rand.Text(), fixture.Conn(t, zk)
		fixture.Output(t, fixture.Sfnode(t, "cluster", "init", "--zk", zk, "--cluster", shop, "--workers", shopsWorkers))
		fixture.Output(t, fixture.Sfnode(t, "segment", "create", "{n}", "--zk", zk, "--cluster", shop, "--no-witness"))
		fixture.SlowOutput(t, java.command(classPath, nodePackage+".LeafTableChecks", zk, shop, database.URL()))
		ledger, _, err := conn.Get("/sfnode/" + shop + "@witness/counters/idle")
		require.NoError(t, err)
		require.Contains(t, string(ledger), `"next":7001`, "the witness knows a counter that only Leaf has used")

		stray := reachCluster(t, shop, 0, zk).start("stray", nil, fleet.NumberFlag, "--segment-store", database.URL())
		require.ErrorContains(t, c.answer(stray, fleet.NumberPath), "sfnode segment move", "Go refuses as Java has done")
		stray.Kill()

		host := t.TempDir()
		flags := []string{fleet.NumberFlag, "--segment-store", database.URL(), "--data-dir", host}
		node := c.start("java", java.standIn(classPath), flags...)
		c.awaitNumbers("", node) // it makes the table
		daemon := c.start("go", nil, flags...)
		backup, err := database.Backup(fixture.Context(t))
		require.NoError(t, err)
		c.awaitNumbers("", node, daemon)

		// With Go gone, Java repairs the counter from what the witness has seen of both.
		daemon.Kill()
		require.NoError(t, database.Restore(fixture.Context(t), backup))
		c.awaitOutput(node, "above all that it can have served")
		require.NoError(t, daemon.Start(fixture.Context(t)))
		c.awaitNumbers("", node, daemon)
		journals, _ := filepath.Glob(filepath.Join(host, "journal", "counters-*", "1.jsonl"))
		require.Len(t, journals, 1, "Java and Go spell the table's address alike, so they take two slots of one journal")
	}
	t.Run("MySQL", func(t *testing.T) {
		t.Parallel()
		server, err := testbed.StartMySQL(fixture.Context(t), testbed.ServerConfig{Password: "secret"})
		fixture.Must(t, err)
		t.Cleanup(func() { require.NoError(t, server.Close()) })
		run(t, java8(t), server, "10-19")
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		t.Parallel()
		run(t, systemJava(t), fixture.Postgres(t, testbed.ServerConfig{Password: "secret"}), "20-29")
	})
}
