//go:build unix

package java

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const longReservation = "--min-reservation=10m"

// restarts passes the only worker ID from crash to crash, with ZooKeeper and without.
// Each process also keeps a twin in the other language off its journal.
func restarts(c *mixedCluster, classPath []string) {
	dir := fixture.HandOverDir(c.T)
	asGo, asJava, asJava8 := []string{fixture.Sfnode(c.T).Path}, systemJava(c.T).standIn(classPath), java8(c.T).standIn(classPath)
	node := c.prepare("node", nil, longReservation, "--data-dir="+dir)
	for start, program := range [][]string{asJava, asGo, asJava8, asGo, asJava} {
		if node.Kill(); start == 1 {
			node.Network.Cut()
		} else if start == 4 {
			require.NoError(c, node.Network.Heal())
		}
		node.Program = program
		require.NoError(c, node.Start(fixture.Context(c)))
		c.AwaitIssuing(node)
		if start < 2 {
			program = [][]string{asGo, asJava}[start]
			cmd := exec.Command(program[0], slices.Concat(program[1:],
				[]string{"serve", "--listen=127.0.0.1:0", "--zk", node.Network.Addrs(), "--cluster", c.Cluster, "--name=node", "--data-dir=" + dir})...)
			cmd.Env = testbed.Environ()
			twin := fixture.Process(c.T, cmd)
			fixture.Eventually(c.T, func() error {
				if second, _ := filepath.Glob(dir + "/journal/node-*/1.lock"); len(second) == 1 {
					twin.Kill()
					return os.Remove(second[0])
				}
				return errors.New("the twin has taken no place of its own")
			})
		}
		fixture.Crash(c, node.Process, dir)
	}
	require.NotContains(c, node.Process.Output(), "the store lost data")
}

// aPauseAndSilentAddresses gives ZooKeeper a name of which only one address answers.
func aPauseAndSilentAddresses(c *mixedCluster, classPath []string) {
	c.AwaitIssuing(c.start("go", nil, shortBudget))
	hosts := filepath.Join(c.TempDir(), "hosts")
	require.NoError(c, os.WriteFile(hosts, []byte("127.0.0.2 zk.test\n127.0.0.1 zk.test\n"), 0o600))
	link := fixture.Proxy(c.T, c.Daemons[0].Network.Addrs())
	_, port, _ := net.SplitHostPort(link.Addr())
	silent, err := net.Listen("tcp4", "127.0.0.2:"+port)
	require.NoError(c, err)
	defer silent.Close()
	node := c.start("java", systemJava(c.T).standIn(classPath, "-Djdk.net.hosts.file="+hosts),
		shortBudget, "--zk-session-timeout=600s", "--zk", "zk.test:"+port)
	c.AwaitIssuing(node)

	// The node tries the silent address first now. It has less time than one try there would take.
	failures := node.Stats().Errors
	require.NoError(c, node.Process.Freeze())
	link.DropConnections()
	time.Sleep(3 * time.Second) // the whole reservation
	require.NoError(c, node.Process.Thaw())
	c.awaitOutput(node, "(?s)the reservation ended at.*issuing again")
	c.AwaitIssuing(node)
	require.Equal(c, failures, node.Stats().Errors, node.Stats().LastError)
}

// Each survivor holds its cluster's only worker ID, so a newcomer that joined would share it.
func TestNodeFencesAWipedServerFromFarAway(t *testing.T) {
	asJava := systemJava(t).standIn(nodeClassPath(t))
	server := fixture.ZooKeeper(t, testbed.ZKConfig{})
	farLink, err := testbed.StartFarLink(t.Context(), server.Addr(), 300*time.Millisecond)
	require.NoError(t, err)
	far := newMixedCluster(t, farLink, 1)
	near := reachCluster(t, far.Cluster, 1, server.Addr())
	require.Zero(t, fixture.Run(t, fixture.Sfnode(t, "cluster", "init", "--zk", server.Addr(), "--cluster", far.Cluster, "--workers=0-0")).ExitCode)
	survivor := far.start("survivor", asJava, longReservation)
	far.AwaitIssuing(survivor)
	waiting := []*fleet.Daemon{near.start("java", asJava), near.start("go", nil)}
	for _, d := range waiting {
		near.AwaitRefusal(d, "cluster_full")
	}
	failed := survivor.Stats().Errors

	require.NoError(t, server.Wipe(fixture.Context(t)))
	for _, d := range waiting {
		near.AwaitRefusal(d, "fenced")
		require.Zero(t, d.Stats().IDs)
	}
	far.awaitOutput(survivor, `\[ERROR\].*the store lost data`)
	far.AwaitIssuing(survivor)
	require.Equal(t, failed, survivor.Stats().Errors)
}

func TestNodesMeetAServerThatRejoinsWithItsOldData(t *testing.T) {
	t.Parallel()
	ctx, asJava := t.Context(), systemJava(t).standIn(nodeClassPath(t))
	ensemble := fixture.Ensemble(t, testbed.Divergent())
	addrs := ensemble.Addrs()
	healthy := newMixedCluster(t, addrs[1], 3)
	both, onlyOdd := reachCluster(t, healthy.Cluster, 3, addrs[0], addrs[2]), reachCluster(t, healthy.Cluster, 3, addrs[0])
	fencer, wanderer := healthy.start("fencer", asJava, longReservation), both.start("wanderer", asJava, longReservation)
	healthy.AwaitIssuing(fencer, wanderer)
	require.NoError(t, ensemble.Lengthen(ctx, 3000))
	wanderer.Network.Cut()

	odd, err := ensemble.WipeMajority(ctx)
	require.NoError(t, err)
	healthy.awaitOutput(fencer, "fenced the cluster")
	require.NoError(t, errors.Join(ensemble.Lengthen(ctx, 100), odd.Start(ctx), ensemble.WaitQuorum(ctx)))
	fixture.AwaitSecondSeal(t, odd.Addr(), healthy.Cluster)
	newcomer := onlyOdd.start("newcomer", asJava)
	onlyOdd.awaitOutput(newcomer, "holds other data than its leader")
	require.Zero(t, newcomer.Stats().IDs)

	require.NoError(t, wanderer.Network[0].Heal())
	both.awaitOutput(wanderer, "leaving a ZooKeeper server")
	require.NoError(t, wanderer.Network.Heal())
	both.awaitOutput(wanderer, "(?s)leaving a ZooKeeper server.*being renewed again")
}
