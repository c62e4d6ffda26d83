package zookeeper_test

import (
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stretchr/testify/assert"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

// joinMany joins count nodes, width at a time, and demands a worker ID for each.
func (z tree) joinMany(width, count int, name func(i int) string) []*node.Node {
	z.t.Helper()
	nodes := make([]*node.Node, count)
	z.t.Cleanup(func() {
		inParallel(z.t, 16, count, func(i int) error {
			// A release that a busy machine cuts short is not what these tests are about.
			if nodes[i] != nil && nodes[i].Close() != nil {
				z.t.Logf("node %d: %v", i, nodes[i].Close())
			}
			return nil
		})
	})
	inParallel(z.t, width, count, func(i int) (err error) {
		nodes[i], err = z.tryJoin(node.WithName(name(i)))
		return err
	})
	workers := map[int]bool{}
	for _, n := range nodes {
		parts, err := snowflake.Twitter().Decode(next(z.t, n))
		fixture.Must(z.t, err)
		workers[parts.Worker] = true
	}
	require.Len(z.t, workers, count)
	return nodes
}

func numbered(i int) string { return fmt.Sprint("node-", i) }

func TestNodesOfOneNameReleasedTogetherGetTheirOwnWorkerIDs(t *testing.T) {
	newTree(t).joinMany(64, 64, func(int) string { return "same" })
}

func TestAWorkerIDIsTheSequenceModuloTheRange(t *testing.T) {
	t.Parallel()
	z := newTree(t)
	var workers []int
	for range 5 {
		n := z.join(node.WithWorkers(100, 102))
		workers = append(workers, n.WorkerID())
		fixture.Must(t, n.Close())
	}
	for i, worker := range workers {
		assert.Equal(t, 100+(workers[0]-100+i)%3, worker, "in %v", workers)
	}
}

func TestAFullClusterAdmitsANodeWhenAnotherCloses(t *testing.T) {
	z := newTree(t)
	began := time.Now()
	nodes := z.joinMany(32, 1024, numbered)
	took := time.Since(began)
	t.Logf("1024 nodes joined in %v", took.Round(time.Millisecond))
	assert.Less(t, took, 3*time.Minute)

	z.refuse(node.ErrClusterFull, []string{"1024", "frees up"}, node.WithName("late"))
	leaver := nodes[500]
	last := next(t, leaver)
	fixture.Must(t, leaver.Close())
	late := z.join(node.WithName("late"))
	assert.Equal(t, leaver.WorkerID(), late.WorkerID())
	assert.Greater(t, next(t, late), last)
}

func TestChurnWrapsTheSequenceAndNeverCollides(t *testing.T) {
	const cycles, perCycle = 3000, 20
	z := newTree(t)
	settled := z.joinMany(1, 4, numbered)
	var held [1024]atomic.Bool
	var uses [1024]atomic.Int32
	for _, n := range settled {
		held[n.WorkerID()].Store(true)
	}
	ids := make([]snowflake.ID, cycles*perCycle)
	inParallel(t, 8, cycles, func(i int) error {
		n, err := z.tryJoin(node.WithName(fmt.Sprint("churn-", i%8)))
		if err != nil {
			return err
		}
		worker, mine := n.WorkerID(), ids[i*perCycle:][:perCycle]
		if held[worker].Swap(true) {
			err = fmt.Errorf("two live nodes have worker ID %d", worker)
		}
		uses[worker].Add(1)
		err = errors.Join(err, n.Fill(mine[:perCycle/2]), settled[i%len(settled)].Fill(mine[perCycle/2:]))
		held[worker].Store(false)
		return errors.Join(err, n.Close())
	})
	requireDistinct(t, ids, cycles*perCycle)
	reused := 0
	for worker := range uses {
		if uses[worker].Load() > 1 {
			reused++
		}
	}
	assert.GreaterOrEqual(t, reused, 1000, "worker IDs used more than once")
}

func TestJoiningWorksAtTheCeilingOfTheMembersCounter(t *testing.T) {
	t.Parallel()
	const settings = `{"format":1,"layout":"twitter","workers":{"first":0,"last":1023}}`
	server := fixture.ZooKeeper(t, testbed.ZKConfig{Seed: []testbed.Znode{
		{Path: "/at/sfnode/default", Data: []byte(settings)},
		{Path: "/at/sfnode/default/members", Counter: math.MaxInt32},
		{Path: "/near/sfnode/default", Data: []byte(settings)},
		{Path: "/near/sfnode/default/members", Counter: math.MaxInt32 - 3},
	}})
	near := tree{t, server.Addr(), "/near"}
	near.join(node.WithWorkerID(0)) // a sign of life, so that the next node does not scatter
	require.Equal(t, (math.MaxInt32-2)%1024, near.join().WorkerID(), "the counter must be near its ceiling")
	near.joinMany(16, 16, numbered)

	at := tree{t, server.Addr(), "/at"}
	at.joinMany(16, 32, numbered)
	store := at.store()
	fixture.Eventually(t, func() error {
		if seats, err := store.Seats(t.Context(), "default"); err != nil || len(seats) != 32 {
			return fmt.Errorf("%d of 32 nodes are listed as members: %w", len(seats), err)
		}
		return nil
	})
}
