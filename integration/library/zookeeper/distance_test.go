package zookeeper_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/node"
)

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
	require.NoError(t, ensemble.Lengthen(ctx, 100))
	require.NoError(t, odd.Start(ctx))
	require.NoError(t, ensemble.WaitQuorum(ctx))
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
