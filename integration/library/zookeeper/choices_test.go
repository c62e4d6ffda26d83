package zookeeper_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/node"
)

func TestAPinnedWorkerIDIsClaimedLikeAnyOther(t *testing.T) {
	t.Parallel()
	z := newTree(t)
	holder := z.join(node.WithName("holder"), node.WithWorkers(4, 5), node.WithWorkerID(5))
	last := next(t, holder)
	z.refuse(node.ErrWorkerTaken, []string{`"holder"`}, node.WithName("rival"), node.WithWorkerID(5))
	_, err := z.tryJoin(node.WithName("rival"), node.WithWorkerID(5))
	require.ErrorAs(t, err, new(*lease.TakenError))
	require.Regexp(t, `^the pinned worker ID is taken: it is reserved by "holder" .* until then$`, err.Error())
	z.refuse(node.ErrRefused, []string{"4-5"}, node.WithName("rival"), node.WithWorkerID(6))
	assert.Equal(t, 4, z.join(node.WithName("unpinned")).WorkerID())
	fixture.Must(t, holder.Close())
	successor := z.join(node.WithName("rival"), node.WithWorkerID(5))
	assert.Greater(t, next(t, successor), last)
	assert.Equal(t, 5, successor.WorkerID())
}

func TestARefusedRollbackFailsUntilTheClockHasCaughtUp(t *testing.T) {
	t.Parallel()
	z, clock := newTree(t), clockOffBy(0)
	n := z.join(node.WithName("api"), node.WithClock(clock), node.WithRefuseRollback())
	last := next(t, n)
	clock.offset.Store(-int64(time.Hour))
	id, err := n.Next()
	assert.Zero(t, id)
	require.ErrorIs(t, err, node.ErrClockBehind)
	require.ErrorIs(t, n.Status().Err, node.ErrClockBehind)
	clock.offset.Store(0)
	fixture.Eventually(t, func() error { return n.Status().Err })
	assert.Greater(t, next(t, n), last)
}
