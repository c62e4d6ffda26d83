package stores_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/coordinator"
	"github.com/sfnode/sfnode/integration/library/ordercheck"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/segment/segmenttest"
	"github.com/sfnode/sfnode/store/file"
)

// draw takes count IDs, and fails the test at an error or a repeat.
func (d *denseIDs) draw(t *testing.T, counter *segment.Counter, count int) {
	t.Helper()
	for ; count > 0; count -= 100 {
		ids := make([]int64, min(count, 100))
		d.add(t, counter.Fill(fixture.Context(t), ids), ids...)
	}
}

func repairs(counters ...*segment.Counter) (total int64) {
	for _, counter := range counters {
		total += counter.Status().Repairs
	}
	return total
}

func TestRestoreCostsNoDuplicateWithAWitness(t *testing.T) {
	each(t, systems, func(t *testing.T, s *system) {
		place, ctx := s.private(t, testbed.ServerConfig{}), t.Context()
		store, err := file.Open(t.TempDir())
		require.NoError(t, err)
		witness := segment.WithWitness(store, "default")
		require.NoError(t, place.counters(t).Create(fixture.Context(t), "orders", 1, 100))
		backup, err := place.server.Backup(ctx)
		require.NoError(t, err)

		var seen denseIDs
		var nodes []*segment.Counter // any that still runs may be the first to notice
		for _, restart := range []bool{true, false} {
			source := newSource(t, []segment.Store{place.counters(t)}, witness)
			counter, err := source.Counter(fixture.Context(t), "orders")
			require.NoError(t, err)
			seen.draw(t, counter, 2000)
			fixture.Eventually(t, source.WitnessErr) // a slow witness catches up later
			if restart {
				require.NoError(t, source.Close())
			}
			nodes = append(nodes, counter)
			before := repairs(nodes...)
			require.NoError(t, place.server.Restore(ctx, backup))
			fresh := openCounter(t, []segment.Store{place.counters(t)}, witness)
			seen.draw(t, fresh, 2000)
			if !restart {
				seen.draw(t, counter, 10_000)
			}
			nodes = append(nodes, fresh)
			fixture.Eventually(t, func() error {
				if repairs(nodes...) == before {
					return errors.New("no node has counted a repair")
				}
				return nil
			})
		}
	})
}

// slowLifts holds each jump back, so that the other nodes find the counter below its floor.
type slowLifts struct {
	segment.Store
	// posted is when the first notice was sent, and early counts the jumps before any node may take over.
	posted *atomic.Pointer[time.Time]
	early  *atomic.Int64
}

func (s slowLifts) Reshape(ctx context.Context, name, old, shape string) (segment.Record, error) {
	if name == "orders" {
		s.posted.CompareAndSwap(nil, new(time.Now()))
	}
	return s.Store.Reshape(ctx, name, old, shape)
}

func (s slowLifts) Advance(ctx context.Context, name string, amount int64) (segment.Record, error) {
	if amount > 1_000_000 {
		if posted := s.posted.Load(); posted == nil || time.Since(*posted) < 2*time.Second {
			s.early.Add(1)
		}
		time.Sleep(300 * time.Millisecond)
	}
	return s.Store.Advance(ctx, name, amount)
}

func TestSixNodesThatRepairTogetherJumpOnce(t *testing.T) {
	each(t, databases, func(t *testing.T, s *system) {
		const start = 300_000_000
		place, witness := s.site(t), segment.WithWitness(redisSystem.site(t).leases(t), "default")
		store := slowLifts{Store: place.counters(t), posted: new(atomic.Pointer[time.Time]), early: new(atomic.Int64)}
		require.NoError(t, newSource(t, []segment.Store{store}, witness).Create(fixture.Context(t), "orders", start, 10))
		nodes := make([]*segment.Counter, 6)
		for i := range nodes {
			nodes[i] = openCounter(t, []segment.Store{store}, segment.WithStrict(), witness)
		}
		execute(t, place.db(t), "UPDATE leaf_alloc SET max_id = 1 WHERE biz_tag = 'orders'")

		var seen denseIDs
		var running sync.WaitGroup
		for _, node := range nodes {
			running.Go(func() {
				ctx := fixture.Context(t)
				id, err := node.Next(ctx)
				for ; err != nil && ctx.Err() == nil; id, err = node.Next(ctx) { // a slow witness counts as down for a while
					time.Sleep(100 * time.Millisecond)
				}
				seen.add(t, err, id)
				assert.GreaterOrEqual(t, id, int64(start))
			})
		}
		running.Wait()
		assert.LessOrEqual(t, store.early.Load(), int64(1))
		stored, err := store.Read(fixture.Context(t), "orders")
		require.NoError(t, err)
		assert.Less(t, stored.Next, repairs(nodes...)*start+1000)
	})
}

func TestMoveKeepsARaiseThatANodeHasNotSeen(t *testing.T) {
	each(t, systems, func(t *testing.T, s *system) {
		place := s.site(t)
		operator := newSource(t, []segment.Store{place.counters(t)})
		require.NoError(t, operator.Create(fixture.Context(t), "orders", 1, 1000))
		far, link := place.proxied(t)
		node := openCounter(t, []segment.Store{far.counters(t)})
		require.NoError(t, errOf(node.Next(fixture.Context(t))))
		target, err := file.OpenCounters(t.TempDir(), "default")
		require.NoError(t, err)

		link.Cut()
		require.NoError(t, operator.Raise(fixture.Context(t), "orders", 1_000_000))
		start, err := operator.Move(fixture.Context(t), "orders", newSource(t, []segment.Store{target}))
		require.NoError(t, err)
		assert.GreaterOrEqual(t, start, int64(1_000_000))
		require.Positive(t, node.Status().Buffered)
		require.NoError(t, link.Heal())
		fixture.Eventually(t, func() error {
			if status := node.Status(); status.Buffered > 0 {
				return fmt.Errorf("the node holds IDs from before the raise: %+v", status)
			}
			return nil
		})
		require.ErrorIs(t, errOf(node.Next(fixture.Context(t))), segment.ErrMismatch)
	})
}

// Not parallel, as two of these servers need the machine to themselves to start.
func TestMySQL8(t *testing.T) {
	var starts sync.WaitGroup
	var servers [2]*testbed.Server
	var errs [2]error
	for i := range servers {
		starts.Go(func() {
			if servers[i], errs[i] = testbed.StartMySQL(t.Context(), testbed.ServerConfig{Settings: []string{"gtid-mode=ON", "enforce-gtid-consistency=ON"}}); errs[i] == nil {
				t.Cleanup(func() { assert.NoError(t, servers[i].Close()) })
			}
		})
	}
	starts.Wait()
	fixture.Must(t, errors.Join(errs[:]...))
	primary, replica := mariaDB.whole(t, servers[0]), mariaDB.whole(t, servers[1])

	t.Run("passes the suite", func(t *testing.T) { segmenttest.Run(t, primary.counters) })
	t.Run("sees new writes with autocommit off", func(t *testing.T) { seesNewWritesWithAutocommitOff(t, primary) })
	t.Run("switchover", func(t *testing.T) { switchMySQLOver(t, primary, replica) })
	t.Run("promotes a lagging replica", func(t *testing.T) { promoteLaggingReplica(t, primary, replica) })
}

func promoteLaggingReplica(t *testing.T, primary, replica site) {
	zooKeeper, err := coordinator.Open([]string{fixture.ZooKeeper(t, testbed.ZKConfig{}).Addr()}, coordinator.Config{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, zooKeeper.Close()) })
	fixture.Eventually(t, func() error { return errOf(zooKeeper.Get(t.Context(), "default")) })
	witness := segment.WithWitness(zooKeeper, "default")

	link := fixture.Proxy(t, primary.server.Addr())
	host, port, err := net.SplitHostPort(link.Addr())
	require.NoError(t, err)
	execute(t, replica.db(t), fmt.Sprintf("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %s, SOURCE_USER = 'sfnode', "+
		"SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1", host, port), "START REPLICA", "SET GLOBAL super_read_only = ON")
	require.NoError(t, primary.counters(t).Create(fixture.Context(t), "orders", 1, 100))
	promoted := replica.counters(t)
	fixture.Eventually(t, func() error { return errOf(promoted.Read(t.Context(), "orders")) })

	link.Blackhole()
	var seen denseIDs
	source := newSource(t, []segment.Store{primary.counters(t)}, witness, segment.WithMaxStep(1000))
	counter, err := source.Counter(fixture.Context(t), "orders")
	require.NoError(t, err)
	seen.draw(t, counter, 20_000)
	fixture.Eventually(t, source.WitnessErr)
	require.NoError(t, errors.Join(source.Close(), primary.server.Kill(t.Context())))
	link.Cut()
	execute(t, replica.db(t), "STOP REPLICA", "RESET REPLICA ALL", "SET GLOBAL read_only = OFF")
	expectCounter(t, promoted, segment.Record{Name: "orders", Next: 1, Step: 100}) // it has missed every range

	fresh := openCounter(t, []segment.Store{promoted}, witness)
	seen.draw(t, fresh, 20_000)
	assert.Equal(t, 40_000, seen.count())
	assert.EqualValues(t, 1, repairs(fresh))
}

func TestStrictCallersShareWritesInOrder(t *testing.T) {
	each(t, systems, func(t *testing.T, s *system) {
		place, start := s.site(t), time.Now()
		require.NoError(t, place.counters(t).Create(fixture.Context(t), "orders", 1, 1000))
		witness := segment.WithWitness(redisSystem.site(t).leases(t), "default")
		var nodes [3]*segment.Counter
		for i := range nodes {
			nodes[i] = openCounter(t, []segment.Store{place.counters(t)}, segment.WithStrict(), witness)
		}
		const callers, each = 48, 10
		calls := make([]ordercheck.Call, callers*each)
		var running sync.WaitGroup
		for caller := range callers {
			running.Go(func() {
				for round := range each {
					call := ordercheck.Call{Began: time.Since(start), IDs: make([]int64, 1+caller%2)}
					assert.NoError(t, nodes[caller%3].Fill(fixture.Context(t), call.IDs))
					call.Ended = time.Since(start)
					calls[round*callers+caller] = call
				}
			})
		}
		running.Wait()
		require.Equal(t, porcupine.Ok, ordercheck.Check(calls))
		calls[len(calls)-1], calls[len(calls)-callers] = calls[len(calls)-callers], calls[len(calls)-1] // one caller's first and last
		require.Equal(t, porcupine.Illegal, ordercheck.Check(ordercheck.Spoil(calls)))
		assert.Less(t, nodes[0].Status().Fetches, int64(callers/3*each/2))
	})
}
