package zookeeper_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

// copyOf is a state directory as a reboot, a restore or a second container leaves it: the same words, and no hand-over.
func copyOf(t *testing.T, dir string) (copied string) {
	t.Helper()
	fixture.Eventually(t, func() error { // a running node may rename a file meanwhile
		copied = t.TempDir()
		return os.CopyFS(copied, os.DirFS(dir))
	})
	return copied
}

// behind returns the tree as seen through a link that can be cut.
func (z tree) behind() (tree, *testbed.Proxy) {
	proxy := fixture.Proxy(z.t, z.server)
	return tree{z.t, proxy.Addr(), z.root}, proxy
}

func (z tree) requireNoStart(options ...node.Option) {
	z.t.Helper()
	ctx, cancel := context.WithTimeout(z.t.Context(), time.Second)
	defer cancel()
	_, err := node.JoinContext(ctx, z.addrs(), options...)
	require.ErrorIs(z.t, err, node.ErrUnavailable)
}

func TestANodeRestartsWhileZooKeeperIsDownAndNoCopyOrTwinDoes(t *testing.T) {
	t.Parallel()
	direct, dir := newTree(t), fixture.HandOverDir(t)
	z, link := direct.behind()
	options := []node.Option{node.WithStateDir(dir), node.WithWorkers(0, 0), node.WithMinReservation(10 * time.Minute)}
	first, err := z.tryJoin(options...)
	require.NoError(t, err)
	link.Cut()
	z.requireNoStart(options...) // a second process, while the first one runs
	ids := make([]snowflake.ID, 50_000)
	require.NoError(t, first.Fill(ids))
	require.ErrorIs(t, first.Close(), node.ErrUnavailable)

	z.requireNoStart(append(options, node.WithStateDir(copyOf(t, dir)))...)
	heir := z.join(options...)
	assert.Greater(t, next(t, heir), slices.Max(ids))
	require.Error(t, heir.Status().StoreErr)

	direct.wipe()
	require.NoError(t, link.Heal())
	assert.Equal(t, cluster.Range{}, direct.awaitFence().Workers, "an heir proves a loss, as any running node")
	next(t, heir)
}

func TestAReleaseWhoseReplyWasLostLeavesNoHeir(t *testing.T) {
	t.Parallel()
	fixture.Eventually(t, func() error {
		direct := newTree(t)
		z, link := direct.behind()
		options := []node.Option{node.WithName("api"), node.WithStateDir(fixture.HandOverDir(t)), node.WithWorkers(0, 0), node.WithMinReservation(10 * time.Minute)}
		first, err := z.tryJoin(options...)
		require.NoError(t, err)
		direct.awaitRecord("api", direct.awaitRecord("api", 0))
		link.DropReplyAndCut(testbed.OpSetData, "/workers/")
		require.Error(t, first.Close())
		successor, err := direct.tryJoin(node.WithWorkerID(0)) // a pin passes over the member that is left
		if err != nil {
			return err // on a slow machine the trap may catch a heartbeat, and then no release is sent
		}
		z.requireNoStart(options...)
		return successor.Close()
	})
}

func TestAfterAPowerCutTheJournalPutsBackWhatTheStoreHasLost(t *testing.T) {
	t.Parallel()
	z, dir, log := newTree(t), t.TempDir(), &logBook{}
	before := z.join(node.WithName("api"), node.WithStateDir(dir), node.WithLayout(layoutOf(t, "js53")), node.WithWorkers(0, 63))
	last := next(t, before)
	require.NoError(t, before.Close())
	z.wipe()

	rebooted := []node.Option{node.WithName("api"), node.WithStateDir(copyOf(t, dir)), node.WithClock(clockOffBy(-time.Hour)), node.WithMaxClockSkew(0)}
	z.refuse(node.ErrClockBehind, nil, rebooted...)
	assert.Contains(t, fmt.Sprint(z.dump()), "/sfnode/default/segments/", "the counters must hear of the loss")
	_, err := cluster.At(z.store(), "default").Forget(t.Context(), "api")
	require.NoError(t, err)
	require.NoError(t, z.join(append(rebooted, node.WithWorkerID((before.WorkerID()+1)%64))...).Close())
	z.wipe()

	after := z.join(node.WithStateDir(copyOf(t, dir)), log.option())
	log.await(t, "behind this host's journal")
	assert.Equal(t, before.Status().Layout, after.Status().Layout)
	assert.Equal(t, before.WorkerID(), after.WorkerID())
	assert.Greater(t, next(t, after), last)
	assert.Equal(t, 1, after.Status().StoreLosses)
	stored, err := cluster.Open(t.Context(), z.store(), "default", cluster.Expectation{NoCreate: true})
	require.NoError(t, err)
	assert.Equal(t, cluster.Range{Last: 63}, stored.Settings.Workers)
	assert.Zero(t, stored.Settings.NotBefore, "a fence would keep the whole fleet out")
}

func TestAfterAPowerCutANodeStartsAfterTheIDsThatAnOlderStoreLacks(t *testing.T) {
	t.Parallel()
	z, dir := newTree(t), t.TempDir()
	options := []node.Option{node.WithName("api"), node.WithWorkers(0, 0), node.WithStateDir(dir)}
	require.NoError(t, z.join(options...).Close())
	backup := z.dump()
	before := z.join(options...)
	last := next(t, before)
	require.NoError(t, before.Close())
	conn := fixture.Conn(t, z.server)
	for _, path := range []string{"/sfnode/default/workers/0", "/sfnode/default/nodes/api"} {
		_, err := conn.Set(z.root+path, []byte(backup[path]), -1)
		require.NoError(t, err)
	}

	after := z.join(append(options, node.WithStateDir(copyOf(t, dir)), node.WithClock(clockOffBy(-time.Second)))...)
	assert.Greater(t, next(t, after), last)
	assert.Equal(t, 1, after.Status().StoreLosses)
}

func TestACopiedJournalNeverTakesTheWorkerIDOfItsOriginal(t *testing.T) {
	t.Parallel()
	z, dir := newTree(t), t.TempDir()
	original := z.join(node.WithStateDir(dir), node.WithWorkers(0, 1))
	twin := z.join(node.WithStateDir(copyOf(t, dir)))
	assert.NotEqual(t, original.WorkerID(), twin.WorkerID())
	assert.Zero(t, twin.Status().StoreLosses, "a stale journal proves no loss")
}

func TestANodeRefusesAClusterThatCameBackWithOtherSettingsUnlessItIsGivenThem(t *testing.T) {
	t.Parallel()
	z, dir := newTree(t), node.WithStateDir(t.TempDir())
	require.NoError(t, z.join(dir, node.WithWorkers(0, 63)).Close())
	z.wipe()
	z.join(node.WithoutJournal())
	z.refuse(node.ErrRefused, []string{"created anew", "0-63"}, dir)
	next(t, z.join(dir, node.WithWorkers(0, 1023)))
}

func TestADaemonThatCrashesInALoopAlwaysGetsAWorkerID(t *testing.T) {
	t.Parallel()
	z, link := newTree(t).behind()
	dir := fixture.HandOverDir(t)
	flags := []string{"serve", "--zk", z.addrs()[0], "--listen", "127.0.0.1:0", "--data-dir", dir,
		"--workers", "0-3", "--worker-id", "2", "--min-reservation", "10m"}
	var last snowflake.ID
	for start := range 10 {
		if start == 8 {
			link.Cut()
		}
		daemon := fixture.Daemon(t, fixture.Sfnode(t, flags...))
		var id snowflake.ID
		require.NoError(t, json.Unmarshal([]byte(fixture.Await(t, daemon, "/v1/id")), &id))
		require.Greater(t, id, last)
		last = id
		fixture.Crash(t, daemon.Process, dir)
	}
}
