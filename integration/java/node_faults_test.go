//go:build unix

package java

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const (
	shortBudget  = "--outage-budget=3s"
	shortSession = "--zk-session-timeout=2s"
)

func TestNodeBesideGoNodes(t *testing.T) {
	t.Parallel()
	classPath := nodeClassPath(t)
	server := fixture.ZooKeeper(t, testbed.ZKConfig{}).Addr()

	t.Run("HandOver", func(t *testing.T) {
		t.Parallel()
		handOver(newMixedCluster(t, server, 1), classPath)
	})
	t.Run("LostRepliesAndClockSteps", func(t *testing.T) {
		t.Parallel()
		lostRepliesAndClockSteps(newMixedCluster(t, server, 2), classPath)
	})
	t.Run("Restarts", func(t *testing.T) {
		t.Parallel()
		restarts(newMixedCluster(t, server, 1), classPath)
	})
	t.Run("APauseAndSilentAddresses", func(t *testing.T) {
		t.Parallel()
		aPauseAndSilentAddresses(newMixedCluster(t, server, 2), classPath)
	})
	t.Run("Resize", func(t *testing.T) {
		t.Parallel()
		resize(newMixedCluster(t, server, 2), classPath, server)
	})
	t.Run("ABrokenNodeIsCaught", func(t *testing.T) {
		t.Parallel()
		overrun := mutation{"Generator.java", "firstTickFrom(until)", "firstTickFrom(until + 3_600_000)"}
		broken := append([]string{overrun.compile(t, classPath)}, classPath...)
		c := newMixedCluster(t, server, 1)
		c.MayRepeat = true
		handOver(c, broken)
		require.ErrorContains(t, c.Fleet.Report().Err(1), "came twice")
	})
}

// handOver passes the only worker ID from Java to Go and back, each time from a
// frozen node. It returns as soon as an ID has come twice.
func handOver(c *mixedCluster, classPath []string) {
	clock := newWallClock(c.T, 0)
	javaNode := c.start("java", systemJava(c.T).standIn(classPath, clock.option()), shortBudget, shortSession)
	c.AwaitIssuing(javaNode)

	// It does not hear of its last renewal, and wakes with a clock that is inside its reservation again.
	require.NoError(c, javaNode.Network.Only(0).DropReplyAndCut(testbed.OpSetData, "/workers/").Wait(fixture.Context(c)))
	require.NoError(c, javaNode.Process.Freeze())
	goNode := c.start("go", nil, shortBudget, shortSession)
	c.AwaitIssuing(goNode)
	clock.set(c.T, -time.Hour)
	require.NoError(c, javaNode.Process.Thaw())
	if c.AwaitRefusal(javaNode, "unavailable") == "" {
		return
	}
	require.NoError(c, javaNode.Network.Heal())
	if c.AwaitRefusal(javaNode, "cluster_full") == "" {
		return
	}

	require.NoError(c, goNode.Process.Freeze())
	c.AwaitIssuing(javaNode)
	require.NoError(c, goNode.Process.Thaw())
	c.awaitOutput(goNode, "has taken worker ID")
	c.AwaitIssuing(javaNode)
	require.NoError(c, javaNode.Stop(fixture.Context(c)))
	c.AwaitIssuing(goNode)
}

// lostRepliesAndClockSteps leaves the Java node one worker ID, so that it cannot
// step around what a lost request left behind.
func lostRepliesAndClockSteps(c *mixedCluster, classPath []string) {
	goNode := c.start("go", nil)
	c.AwaitIssuing(goNode)
	clock := newWallClock(c.T, -5*time.Second)
	// With so long a session, the client's own timeout would never end a stalled handshake.
	javaNode := c.prepare("java", systemJava(c.T).standIn(classPath, clock.option()), "--zk-session-timeout=600s")
	link := javaNode.Network.Only(0)
	traps := []*testbed.Trap{link.StallHandshake(), link.DropReply(testbed.OpCreate, "/members/"), link.DropReply(testbed.OpCreate, "/workers/")}
	require.NoError(c, javaNode.Start(fixture.Context(c)))
	for _, trap := range traps {
		require.NoError(c, trap.Wait(fixture.Context(c)))
	}
	c.AwaitIssuing(javaNode)

	before := javaNode.Stats()
	clock.set(c.T, 0)
	require.NoError(c, link.DropReply(testbed.OpSetData, "/workers/").Wait(fixture.Context(c)))
	c.awaitOutput(javaNode, "followed a forward step")
	clock.set(c.T, time.Hour)
	link.DropConnections() // which spares waiting for the next heartbeat
	c.awaitOutput(javaNode, "is not followed")
	clock.set(c.T, -time.Hour)
	c.AwaitIssuing(javaNode, goNode)

	after := javaNode.Stats()
	require.Equal(c, before.Errors, after.Errors, after.LastError)
	require.WithinDuration(c, time.Now(), after.Latest[before.Worker], time.Minute)
	require.NotContains(c, javaNode.Process.Output(), "the store lost data")
}

// resize moves a Java and a Go node out of a full pool, which another cluster then
// fills. The Java node alone must then put the new range back over the old record.
func resize(c *mixedCluster, classPath []string, server string) {
	javaNode, goNode := c.start("java", systemJava(c.T).standIn(classPath)), c.start("go", nil)
	c.AwaitIssuing(javaNode, goNode)
	conn, znode := fixture.Conn(c.T, server), "/sfnode/"+c.Cluster
	original, _, err := conn.Get(znode)
	require.NoError(c, err)
	before := javaNode.Stats()

	result := fixture.Run(c.T, fixture.Sfnode(c.T, "cluster", "resize", "--zk", server, "--cluster", c.Cluster, "--workers", "2-3", "--allow-overlap", "--max-clock-skew=100ms"))
	require.Zero(c, result.ExitCode, result.Stderr)
	other := "--cluster=" + c.Cluster + "-other"
	c.AwaitIssuing(c.start("other-1", nil, other), c.start("other-2", nil, other), javaNode, goNode)
	require.NoError(c, goNode.Stop(fixture.Context(c)))

	_, err = conn.Set(znode, original, -1)
	require.NoError(c, err)
	c.awaitOutput(javaNode, "fenced the cluster")
	repaired, _, err := conn.Get(znode)
	require.NoError(c, err)
	require.Regexp(c, `"workers":\{"first":2,"last":3\}.*"formerWorkers":\[\{"first":0,"last":1\}\]`, string(repaired))
	c.AwaitIssuing(javaNode)
	after := javaNode.Stats()
	require.Equal(c, before.Errors, after.Errors, after.LastError)
	require.Contains(c, []int{2, 3}, after.Worker)
}

// mutation is a fault in one of the node's source files.
type mutation struct{ file, right, wrong string }

// compile returns a directory of classes that goes before the node's jar.
func (m mutation) compile(t *testing.T, classPath []string) string {
	t.Helper()
	source := fixture.Read(t, filepath.Join(javaDir, "node/src/main/java", strings.ReplaceAll(nodePackage, ".", "/"), m.file))
	require.Equal(t, 1, strings.Count(source, m.right))
	mutant := filepath.Join(t.TempDir(), m.file)
	require.NoError(t, os.WriteFile(mutant, []byte(strings.Replace(source, m.right, m.wrong, 1)), 0o600))
	return systemJava(t).compile(t, "-cp", joinPath(classPath), mutant)
}
