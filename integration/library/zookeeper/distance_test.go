package zookeeper_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/internal/zkcounters"
	"github.com/sfnode/sfnode/internal/zkpath"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/sequencezk"
)

func (z tree) sequences(options ...sequencezk.Option) *sequencezk.Client {
	client, err := sequencezk.Connect(z.addrs(), append(options, sequencezk.WithoutJournal())...)
	require.NoError(z.t, err)
	z.t.Cleanup(func() { assert.NoError(z.t, client.Close()) })
	return client
}

func (z tree) counters() *zkcounters.Counters {
	session, err := zkclient.New(zkclient.Config{Addresses: z.addrs()})
	require.NoError(z.t, err)
	z.t.Cleanup(session.Close)
	return zkcounters.In(session, zkpath.In("default", zkpath.Segments))
}

func TestANodeThatIsFarAwayFencesAWipedClusterBeforeANearOneJoins(t *testing.T) {
	t.Parallel()
	z := newTree(t)
	near, link := z.behind()
	far, err := testbed.StartFarLink(t.Context(), near.server, 300*time.Millisecond)
	require.NoError(t, err)
	survivor, err := tree{t, far, z.root}.tryJoin(node.WithWorkers(0, 0), node.WithMinReservation(10*time.Minute))
	require.NoError(t, err)
	defer survivor.Close()
	link.Cut()
	z.wipe()
	require.NoError(t, link.Heal())
	z.refuse(node.ErrFenced, nil, node.WithWorkers(0, 0))
	next(t, survivor)
}

func TestAServerThatRejoinsWithItsOldDataLetsNoNodeInAndKeepsNoneOut(t *testing.T) {
	t.Parallel()
	ctx, log := t.Context(), &logBook{}
	ensemble := fixture.Ensemble(t, testbed.Divergent())
	options := []node.Option{node.WithWorkers(0, 2), node.WithMinReservation(10 * time.Minute), node.WithoutJournal()}
	healthy := tree{t, ensemble.Addrs()[1], ""}
	fencer := healthy.join(options...)
	toOdd, toHealthy := fixture.Proxy(t, ensemble.Addrs()[0]), fixture.Proxy(t, ensemble.Addrs()[2])
	toOdd.Cut()
	wanderer := tree{t, toOdd.Addr() + "," + toHealthy.Addr(), ""}.join(append(options, log.option())...)
	const twin = "default/nodes/twin" // gets the same version in both histories
	require.NoError(t, healthy.store().Swap(ctx, twin, 0, []byte(`{"timestamp":1}`)))
	const sequence = "/sfnode/default/sequences/twin" // and so does its mark
	require.NoError(t, healthy.sequences().Raise(ctx, sequence, 5))
	require.NoError(t, healthy.sequences().Raise(ctx, "/outside", 5))
	require.NoError(t, ensemble.Lengthen(ctx, 3000))
	toHealthy.Cut()
	doctor := func() string {
		return fixture.Run(t, fixture.Sfnode(t, "doctor", "--zk", strings.Join(ensemble.Addrs(), ","))).Stdout
	}
	assert.Contains(t, doctor(), "the 3 servers that answer show the same cluster")

	odd, err := ensemble.WipeMajority(ctx)
	require.NoError(t, err)
	healthy.awaitFence()
	require.NoError(t, healthy.store().Swap(ctx, twin, 0, []byte(`{"timestamp":2}`)))
	require.NoError(t, healthy.sequences().Raise(ctx, sequence, 500))
	require.NoError(t, healthy.counters().Create(ctx, "young", 1, 1))
	require.NoError(t, healthy.sequences().Raise(ctx, "/outside", 50))
	require.NoError(t, healthy.sequences().Raise(ctx, "/outside", 60)) // the first session may have come before the record
	require.NoError(t, ensemble.Lengthen(ctx, 300))
	require.NoError(t, odd.Start(ctx))
	require.NoError(t, ensemble.WaitQuorum(ctx))
	fixture.AwaitSecondSeal(t, odd.Addr(), "default")
	record := fmt.Sprint("/sfnode/default/workers/", wanderer.WorkerID())
	for server, want := range map[string]bool{odd.Addr(): true, healthy.server: false} {
		shown, _, err := fixture.Conn(t, server).Exists(record)
		require.NoError(t, err)
		require.Equal(t, want, shown, "only the odd server must remember the node that is cut off")
	}
	throughOdd := tree{t, odd.Addr(), ""}
	oddStore := throughOdd.store()
	lost, err := oddStore.Get(ctx, twin)
	require.NoError(t, err)
	require.JSONEq(t, `{"timestamp":1}`, string(lost.Value))
	require.ErrorIs(t, oddStore.Swap(ctx, twin, lost.Version, lost.Value), zkclient.ErrDiverged)
	require.ErrorIs(t, healthy.store().Swap(ctx, twin, lost.Version, lost.Value), lease.ErrConflict, "a version is good only in its session")
	throughOdd.refuse(node.ErrUnavailable, []string{"disagrees with its leader"}, options...)
	_, err = throughOdd.counters().Advance(ctx, "young", 1)
	assert.ErrorIs(t, err, zkclient.ErrDiverged, "the counter has not vanished")
	assert.ErrorIs(t, throughOdd.sequences().Create(ctx, sequence+"2"), zkclient.ErrDiverged)
	assert.ErrorIs(t, throughOdd.sequences().Create(ctx, "/outside3"), zkclient.ErrDiverged)

	// A raise reads the old mark, and goes on in a session with a healthy server.
	oddFirst, healthyLater, raiseLog := fixture.Proxy(t, odd.Addr()), fixture.Proxy(t, healthy.server), &logBook{}
	healthyLater.Cut()
	raiser, raised := tree{t, oddFirst.Addr() + "," + healthyLater.Addr(), ""}.sequences(sequencezk.WithLogger(raiseLog.logger())), make(chan error, 1)
	go func() { raised <- raiser.Raise(ctx, sequence, 10) }()
	raiseLog.await(t, "leaving a ZooKeeper server")
	require.NoError(t, healthyLater.Heal())
	if err := <-raised; err != nil { // if the loss was reported after the last raise, this one is too low
		require.ErrorIs(t, err, sequencezk.ErrInvalid)
	}
	mark, _, err := fixture.Conn(t, healthy.server).Get(sequence + "/" + zkpath.SequenceMark)
	require.NoError(t, err)
	assert.Contains(t, string(mark), `"floor":500`)

	fixture.Eventually(t, func() error { // doctor needs a quiet moment
		if said := doctor(); !strings.Contains(said, "the odd one is "+odd.Addr()) {
			return errors.New(said)
		}
		return nil
	})

	before := wanderer.Status().ReservedUntil
	require.NoError(t, toOdd.Heal())
	assert.Contains(t, log.await(t, "leaving a ZooKeeper server"), toOdd.Addr())
	require.NoError(t, toHealthy.Heal())
	fixture.Eventually(t, func() error {
		if status := wanderer.Status(); status.StoreErr != nil || !status.ReservedUntil.After(before) {
			return fmt.Errorf("it has not renewed: %+v", status)
		}
		return nil
	})
	assert.NotEqual(t, fencer.WorkerID(), wanderer.WorkerID())
}

func TestDoctorTellsApartTwoHistoriesWithTheSameTransactionNumbers(t *testing.T) {
	t.Parallel()
	var servers []string
	for range 2 {
		z := tree{t, fixture.ZooKeeper(t, shared.Config).Addr(), ""}
		require.NoError(t, z.store().Swap(t.Context(), "default", 0, []byte(`{}`)))
		servers = append(servers, z.server)
	}
	assert.Contains(t, fixture.Run(t, fixture.Sfnode(t, "doctor", "--zk", strings.Join(servers, ","))).Stdout, "the servers disagree about the cluster")
}

// A server with old data shows two seals, and the leader accepts both once that server is elected.
func TestTwoSealsStopAllWritesUntilTheyAreDeleted(t *testing.T) {
	t.Parallel()
	ctx, z := t.Context(), newTree(t)
	conn, seals := fixture.Conn(t, z.server), z.root+zkpath.In("default", zkpath.Seal)
	require.NoError(t, z.store().Swap(ctx, "default", 0, []byte(`{}`)))
	_, err := conn.Create(seals+"/old", nil, 0, zk.WorldACL(zk.PermRead))
	require.NoError(t, err)
	require.ErrorIs(t, z.counters().Create(ctx, "orders", 1, 1), zkclient.ErrDiverged)
	assert.Contains(t, fixture.Run(t, fixture.Sfnode(t, "doctor", "--zk", fixture.Proxy(t, z.server).Addr()+","+z.addrs()[0])).Stdout, "more than one seal")

	shown, _, err := conn.Children(seals)
	require.NoError(t, err)
	for _, seal := range shown {
		require.NoError(t, conn.Delete(seals+"/"+seal, zkclient.AnyVersion))
	}
	inParallel(t, 8, 8, func(i int) error { return z.counters().Create(ctx, fmt.Sprint("orders", i), 1, 1) })
	shown, _, err = conn.Children(seals)
	require.NoError(t, err)
	assert.Len(t, shown, 1)
}
