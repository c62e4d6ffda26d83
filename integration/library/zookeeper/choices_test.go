package zookeeper_test

import (
	"errors"
	"testing"
	"time"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/node"
)

func TestAPinnedWorkerIDIsClaimedLikeAnyOther(t *testing.T) {
	t.Parallel()
	z := newTree(t)
	holder := z.join(node.WithName("holder"), node.WithWorkers(4, 5), node.WithWorkerID(5))
	last := next(t, holder)
	z.refuse(node.ErrWorkerTaken, []string{`"holder"`}, node.WithName("rival"), node.WithWorkerID(5))
	z.refuse(node.ErrRefused, []string{"4-5"}, node.WithName("rival"), node.WithWorkerID(6))
	if unpinned := z.join(node.WithName("unpinned")); unpinned.WorkerID() != 4 {
		t.Errorf("an unpinned node got worker ID %d, want 4", unpinned.WorkerID())
	}
	fixture.Must(t, holder.Close())
	successor := z.join(node.WithName("rival"), node.WithWorkerID(5))
	if id := next(t, successor); successor.WorkerID() != 5 || id <= last {
		t.Errorf("worker %d issued %d, want worker 5 and more than %d", successor.WorkerID(), id, last)
	}
}

func TestARefusedRollbackFailsUntilTheClockHasCaughtUp(t *testing.T) {
	t.Parallel()
	z, clock := newTree(t), clockOffBy(0)
	n := z.join(node.WithName("api"), node.WithClock(clock), node.WithRefuseRollback())
	last := next(t, n)
	clock.offset.Store(-int64(time.Hour))
	if id, err := n.Next(); id != 0 || !errors.Is(err, node.ErrClockBehind) || !errors.Is(n.Status().Err, node.ErrClockBehind) {
		t.Fatalf("an hour behind, Next gave %d, %v and the status has %v", id, err, n.Status().Err)
	}
	clock.offset.Store(0)
	fixture.Eventually(t, func() error { return n.Status().Err })
	if id := next(t, n); id <= last {
		t.Errorf("%d came after %d", id, last)
	}
}
