package stores_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/cmd/sfnode/storeurl"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/segment"
	redisstore "github.com/sfnode/sfnode/store/redis"
)

func TestUnsafeRedisIsRefusedUnlessAccepted(t *testing.T) {
	t.Parallel()
	for cause, setting := range map[string]string{
		"appendonly is":             "appendonly=no",
		"appendfsync is":            "appendfsync=everysec",
		"no-appendfsync-on-rewrite": "no-appendfsync-on-rewrite=yes",
		"maxmemory-policy is":       "maxmemory-policy=allkeys-lru",
		"cannot check":              "user=default on nopass ~* +@all -config",
	} {
		t.Run(cause, func(t *testing.T) {
			place, ctx := redisSystem.private(t, testbed.ServerConfig{Settings: []string{setting}}), fixture.Context(t)
			refuses(t, place, cause)
			keys, err := place.redis(t).DBSize(ctx).Result()
			require.NoError(t, err)
			require.Zero(t, keys)
			n, err := node.New(ctx, place.open(t, storeurl.Options{AcceptUnsafeRedis: true}).Leases)
			require.NoError(t, err)
			require.NoError(t, n.Close())
			counters, err := redisstore.NewCounters(place.redis(t), redisstore.AcceptUnsafe())
			require.NoError(t, err)
			require.NoError(t, counters.Create(ctx, "orders", 1, 10))
		})
	}
}

func TestRedisIsCheckedAtEveryCall(t *testing.T) {
	t.Parallel()
	place := redisSystem.private(t, testbed.ServerConfig{Settings: []string{"appendfsync=everysec", "maxmemory-policy=volatile-lru"}})
	ctx, client, leases, counters := fixture.Context(t), place.redis(t), place.leases(t), place.counters(t)
	require.NoError(t, client.ConfigSet(ctx, "appendfsync", "always").Err())
	require.NoError(t, counters.Create(ctx, "orders", 1, 10))
	require.NoError(t, leases.Swap(ctx, "c", 0, []byte("{}")))

	require.NoError(t, client.ConfigSet(ctx, "maxmemory-policy", "allkeys-random").Err())
	mustRefuse(t, errOf(counters.Advance(ctx, "orders", 1)), "allkeys-random")

	// The restart undoes CONFIG SET. Not one write may be believed after it.
	require.NoError(t, place.server.Kill(ctx))
	require.NoError(t, place.server.Start(ctx))
	fixture.Eventually(t, func() error {
		for _, err := range []error{errOf(counters.Advance(ctx, "orders", 1)), leases.Swap(ctx, "c", 1, []byte("{}"))} {
			require.Error(t, err, "a write to the restarted server was believed")
			if !errors.Is(err, lease.ErrRefused) {
				return err
			}
		}
		return nil
	})
	require.NoError(t, client.ConfigSet(ctx, "appendfsync", "always").Err())
	require.NoError(t, errOf(counters.Advance(ctx, "orders", 1)))
}

func TestRedisCounterIsAPlainKey(t *testing.T) {
	t.Parallel()
	place, ctx := redisSystem.site(t), fixture.Context(t)
	client, counters, key := place.redis(t), place.counters(t), place.name+"counter:orders"
	require.NoError(t, client.Set(ctx, key, 41, 0).Err())
	want := segment.Record{Name: "orders", Next: 52, Step: segment.DefaultStep}
	got, err := counters.Advance(ctx, "orders", 10)
	require.NoError(t, err)
	require.Equal(t, want, got)
	id, err := client.Incr(ctx, key).Result()
	require.NoError(t, err)
	require.EqualValues(t, 52, id)

	require.NoError(t, client.Set(ctx, key, "4.5", 0).Err())
	mustRefuse(t, errOf(counters.Advance(ctx, "orders", 1)), "not an integer")
	mustRefuse(t, errOf(counters.Read(ctx, "orders")), "not an integer")

	require.NoError(t, client.Del(ctx, key).Err())
	_, err = counters.Advance(ctx, "orders", 1)
	require.ErrorIs(t, err, segment.ErrNotFound)
	require.Zero(t, client.Exists(ctx, key).Val())
}

func TestRedisListsMoreThanOnePage(t *testing.T) {
	t.Parallel()
	place, ctx := redisSystem.site(t), fixture.Context(t)
	fields := map[string]string{}
	for i := range 5000 {
		fields[fmt.Sprint("c/nodes/", i)] = "1 {}"
	}
	require.NoError(t, place.redis(t).HSet(ctx, place.name+"cluster:c", fields).Err())
	entries, err := place.leases(t).List(ctx, "c/nodes")
	require.NoError(t, err)
	require.Len(t, entries, len(fields))
}

// go-redis sends a command again by default, and would find its own write in the way.
func TestRedisClientDoesNotRepeatAWrite(t *testing.T) {
	t.Parallel()
	place, proxy := redisSystem.site(t).proxied(t)
	ctx := fixture.Context(t)
	store, err := redisstore.NewStore(place.redis(t), redisstore.WithPrefix(place.name))
	require.NoError(t, err)
	trap := proxy.LoseReply("HDEL")
	err = store.Swap(ctx, "c", 0, []byte("{}"))
	require.Error(t, err)
	require.NotErrorIs(t, err, lease.ErrConflict)
	require.NoError(t, trap.Wait(ctx))
	entry, err := store.Get(ctx, "c")
	require.NoError(t, err)
	require.EqualValues(t, 1, entry.Version)
}

func TestRedisIsNotUsedBeforeItsFirstRewriteHasEnded(t *testing.T) {
	t.Parallel()
	place := redisSystem.private(t, testbed.ServerConfig{Settings: []string{"appendonly=no"}})
	ctx, client, counters := fixture.Context(t), place.redis(t), place.counters(t)
	require.NoError(t, client.Set(ctx, "sfnode:counter:orders", 0, 0).Err())
	slowRewrites := func() { require.NoError(t, client.ConfigSet(ctx, "rdb-key-save-delay", "600000000").Err()) }
	slowRewrites()
	require.NoError(t, client.ConfigSet(ctx, "appendonly", "yes").Err())
	_, err := counters.Advance(ctx, "orders", 1)
	require.ErrorContains(t, err, "append-only file")
	require.NotErrorIs(t, err, lease.ErrRefused)

	for _, setting := range [][2]string{{"appendonly", "no"}, {"rdb-key-save-delay", "0"}, {"appendonly", "yes"}} {
		require.NoError(t, client.ConfigSet(ctx, setting[0], setting[1]).Err())
	}
	fixture.Eventually(t, func() error { return errOf(counters.Advance(ctx, "orders", 1)) })

	// A later rewrite loses nothing, and stops no client that saw the server before it.
	slowRewrites()
	require.NoError(t, client.BgRewriteAOF(ctx).Err())
	require.NoError(t, errOf(counters.Advance(ctx, "orders", 1)))
	require.NoError(t, client.ConfigSet(ctx, "appendonly", "no").Err()) // ends the rewriting child, which would outlive the server
}
