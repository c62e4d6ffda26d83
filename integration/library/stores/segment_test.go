package stores_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/segment"
)

// denseIDs fails the test at an error or a repeat.
type denseIDs struct {
	mu   sync.Mutex
	seen map[int64]bool
}

func (d *denseIDs) add(t *testing.T, err error, ids ...int64) {
	t.Helper()
	if !assert.NoError(t, err) {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.seen == nil {
		d.seen = map[int64]bool{}
	}
	for _, id := range ids {
		if !assert.Positive(t, id) || !assert.False(t, d.seen[id], "ID %d is a repeat", id) {
			return
		}
		d.seen[id] = true
	}
}

func (d *denseIDs) count() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.seen)
}

func newSource(t *testing.T, stores []segment.Store, options ...segment.Option) *segment.Source {
	t.Helper()
	source, err := segment.New(stores, options...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, source.Close()) })
	return source
}

// openCounter is a new node's view of the counter "orders".
func openCounter(t *testing.T, stores []segment.Store, options ...segment.Option) *segment.Counter {
	t.Helper()
	counter, err := newSource(t, stores, options...).Counter(fixture.Context(t), "orders")
	require.NoError(t, err)
	return counter
}

func TestStrictModeIsDenseAcrossNodes(t *testing.T) {
	each(t, systems, func(t *testing.T, s *system) {
		place, ctx := s.site(t), fixture.Context(t)
		require.NoError(t, place.counters(t).Create(ctx, "orders", 1, 1000))
		var nodes [3]*segment.Counter
		for i := range nodes {
			nodes[i] = openCounter(t, []segment.Store{place.counters(t)}, segment.WithStrict())
		}
		for want := int64(1); want <= 15; want++ {
			id, err := nodes[want%3].Next(ctx)
			require.NoError(t, err)
			require.Equal(t, want, id)
		}
		var seen denseIDs
		var callers sync.WaitGroup
		began := time.Now()
		for caller := range 12 {
			callers.Go(func() {
				for range 10 {
					id, err := nodes[caller%3].Next(ctx)
					seen.add(t, err, id)
				}
			})
		}
		callers.Wait()
		require.Equal(t, 120, seen.count())
		// A node gives up on a write after 5 s, and one that lands all the same leaves a gap.
		if time.Since(began) < 5*time.Second {
			expectCounter(t, place.counters(t), segment.Record{Name: "orders", Next: 16 + 120, Step: 1000})
		}
	})
}

func TestInterleavingOutlivesEachStore(t *testing.T) {
	t.Parallel()
	var places []site
	var proxies []*testbed.Proxy
	for _, s := range systems {
		place, proxy := s.site(t).proxied(t)
		places, proxies = append(places, place), append(proxies, proxy)
	}
	open := func() (stores []segment.Store) {
		for _, place := range places {
			stores = append(stores, place.counters(t))
		}
		return stores
	}
	require.NoError(t, newSource(t, open()).Create(fixture.Context(t), "orders", 1, 10))
	veteran := openCounter(t, open(), segment.WithMaxStep(1))

	var seen denseIDs
	for _, proxy := range proxies {
		proxy.Cut()
		for _, counter := range []*segment.Counter{veteran, openCounter(t, open(), segment.WithMaxStep(1))} {
			for range 80 {
				id, err := counter.Next(fixture.Context(t))
				seen.add(t, err, id)
			}
		}
		require.NoError(t, proxy.Heal())
	}
	want := len(proxies) * 2 * 80
	assert.Equal(t, want, seen.count())

	for i, store := range open() {
		fixture.Eventually(t, func() error { return errOf(store.Read(fixture.Context(t), "orders")) })
		counter, err := newSource(t, []segment.Store{store}).Counter(fixture.Context(t), "orders")
		if err == nil {
			_, err = counter.Next(fixture.Context(t))
		}
		assert.ErrorIs(t, err, segment.ErrMismatch, systems[i].name)
	}
}

func TestCounterDeletedByHandLeavesNoShape(t *testing.T) {
	each(t, []*system{mariaDB, postgres, redisSystem}, func(t *testing.T, s *system) {
		place, ctx := s.site(t), fixture.Context(t)
		store := place.counters(t)
		require.NoError(t, store.Create(ctx, "orders", 1, 10))
		require.NoError(t, errOf(store.Reshape(ctx, "orders", "", "shape")))
		if s == redisSystem {
			require.NoError(t, place.redis(t).Del(ctx, place.name+"counter:orders").Err())
		} else {
			execute(t, place.db(t), "DELETE FROM leaf_alloc WHERE biz_tag = 'orders'")
		}
		require.NoError(t, store.Create(ctx, "orders", 500, 20))
		expectCounter(t, store, segment.Record{Name: "orders", Next: 500, Step: 20})
	})
}

func TestADamagedCounterIsRefusedAndHidesNoOther(t *testing.T) {
	each(t, systems, func(t *testing.T, s *system) {
		place, ctx := s.site(t), fixture.Context(t)
		switch s {
		case redisSystem:
			require.NoError(t, place.redis(t).Set(ctx, place.name+"counter:bad", "x", 0).Err())
		case etcdSystem:
			require.NoError(t, errOf(place.etcd(t).Put(ctx, place.name+".counters/bad", "5")))
		default:
			execute(t, place.db(t), strings.Replace(leafTable(s), "step int NOT NULL", "step int", 1), "INSERT INTO leaf_alloc (biz_tag) VALUES ('bad')")
		}
		source := newSource(t, []segment.Store{place.counters(t)})
		require.NoError(t, source.Create(ctx, "good", 7, 10))
		infos, err := source.List(ctx)
		require.NoError(t, err)
		require.Len(t, infos, 2)
		require.False(t, infos[0].Damage == nil && infos[0].Step != 0)
		require.Equal(t, segment.Info{Name: "good", Next: 7, Step: 10, Stores: 1}, infos[1])
		_, err = source.Counter(ctx, "bad")
		require.ErrorIs(t, err, segment.ErrRefused)
	})
}

func TestANameThatTheTableCannotHoldIsNotFound(t *testing.T) {
	place := mariaDB.site(t)
	execute(t, place.db(t), leafTable(mariaDB)+" DEFAULT CHARSET=latin1")
	_, err := place.counters(t).Read(fixture.Context(t), "订单")
	require.ErrorIs(t, err, segment.ErrNotFound)
}
