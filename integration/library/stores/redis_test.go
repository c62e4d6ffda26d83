package stores_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/storeurl"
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
			if keys, err := place.redis(t).DBSize(ctx).Result(); err != nil || keys != 0 {
				t.Fatalf("the refused server has %d keys (%v)", keys, err)
			}
			n, err := node.New(ctx, place.open(t, storeurl.Options{AcceptUnsafeRedis: true}).Leases)
			must(t, err)
			must(t, n.Close())
			counters, err := redisstore.NewCounters(place.redis(t), redisstore.AcceptUnsafe())
			must(t, err)
			must(t, counters.Create(ctx, "orders", 1, 10))
		})
	}
}

func TestRedisIsCheckedAtEveryCall(t *testing.T) {
	t.Parallel()
	place := redisSystem.private(t, testbed.ServerConfig{Settings: []string{"appendfsync=everysec", "maxmemory-policy=volatile-lru"}})
	ctx, client, leases, counters := fixture.Context(t), place.redis(t), place.leases(t), place.counters(t)
	must(t, client.ConfigSet(ctx, "appendfsync", "always").Err())
	must(t, counters.Create(ctx, "orders", 1, 10))
	must(t, leases.Swap(ctx, "c", 0, []byte("{}")))

	must(t, client.ConfigSet(ctx, "maxmemory-policy", "allkeys-random").Err())
	mustRefuse(t, errOf(counters.Advance(ctx, "orders", 1)), "allkeys-random")

	// The restart undoes CONFIG SET. Not one write may be believed after it.
	must(t, place.server.Kill(ctx))
	must(t, place.server.Start(ctx))
	fixture.Eventually(t, func() error {
		for _, err := range []error{errOf(counters.Advance(ctx, "orders", 1)), leases.Swap(ctx, "c", 1, []byte("{}"))} {
			if err == nil {
				t.Fatal("a write to the restarted server was believed")
			}
			if !errors.Is(err, lease.ErrRefused) {
				return err
			}
		}
		return nil
	})
	must(t, client.ConfigSet(ctx, "appendfsync", "always").Err())
	must(t, errOf(counters.Advance(ctx, "orders", 1)))
}

func TestRedisCounterIsAPlainKey(t *testing.T) {
	t.Parallel()
	place, ctx := redisSystem.site(t), fixture.Context(t)
	client, counters, key := place.redis(t), place.counters(t), place.name+"counter:orders"
	must(t, client.Set(ctx, key, 41, 0).Err())
	want := segment.Record{Name: "orders", Next: 52, Step: segment.DefaultStep}
	if got, err := counters.Advance(ctx, "orders", 10); err != nil || got != want {
		t.Fatalf("Advance = %+v, %v; want %+v", got, err, want)
	}
	if id, err := client.Incr(ctx, key).Result(); err != nil || id != 52 {
		t.Fatalf("INCR after the range [42, 52) = %d, %v", id, err)
	}

	must(t, client.Set(ctx, key, "4.5", 0).Err())
	mustRefuse(t, errOf(counters.Advance(ctx, "orders", 1)), "not an integer")
	mustRefuse(t, errOf(counters.Read(ctx, "orders")), "not an integer")

	must(t, client.Del(ctx, key).Err())
	if _, err := counters.Advance(ctx, "orders", 1); !errors.Is(err, segment.ErrNotFound) || client.Exists(ctx, key).Val() != 0 {
		t.Fatalf("Advance of a lost key = %v; want ErrNotFound, and no new key", err)
	}
}

func TestRedisListsMoreThanOnePage(t *testing.T) {
	t.Parallel()
	place, ctx := redisSystem.site(t), fixture.Context(t)
	fields := map[string]string{}
	for i := range 5000 {
		fields[fmt.Sprint("c/nodes/", i)] = "1 {}"
	}
	must(t, place.redis(t).HSet(ctx, place.name+"cluster:c", fields).Err())
	if entries, err := place.leases(t).List(ctx, "c/nodes"); err != nil || len(entries) != len(fields) {
		t.Fatalf("List gave %d entries (%v), want %d", len(entries), err, len(fields))
	}
}

// go-redis sends a command again by default, and would find its own write in the way.
func TestRedisClientDoesNotRepeatAWrite(t *testing.T) {
	t.Parallel()
	place, proxy := redisSystem.site(t).proxied(t)
	ctx := fixture.Context(t)
	store, err := redisstore.NewStore(place.redis(t), redisstore.WithPrefix(place.name))
	must(t, err)
	trap := proxy.LoseReply("HDEL")
	if err := store.Swap(ctx, "c", 0, []byte("{}")); err == nil || errors.Is(err, lease.ErrConflict) {
		t.Errorf("Swap = %v, want an unknown outcome", err)
	}
	must(t, trap.Wait(ctx))
	if entry, err := store.Get(ctx, "c"); err != nil || entry.Version != 1 {
		t.Errorf("Get = %+v, %v; want the write whose reply was lost", entry, err)
	}
}

func TestRedisIsNotUsedBeforeItsFirstRewriteHasEnded(t *testing.T) {
	t.Parallel()
	place := redisSystem.private(t, testbed.ServerConfig{Settings: []string{"appendonly=no"}})
	ctx, client, counters := fixture.Context(t), place.redis(t), place.counters(t)
	must(t, client.Set(ctx, "sfnode:counter:orders", 0, 0).Err())
	slowRewrites := func() { must(t, client.ConfigSet(ctx, "rdb-key-save-delay", "600000000").Err()) }
	slowRewrites()
	must(t, client.ConfigSet(ctx, "appendonly", "yes").Err())
	_, err := counters.Advance(ctx, "orders", 1)
	require.ErrorContains(t, err, "append-only file")
	require.NotErrorIs(t, err, lease.ErrRefused)

	for _, setting := range [][2]string{{"appendonly", "no"}, {"rdb-key-save-delay", "0"}, {"appendonly", "yes"}} {
		must(t, client.ConfigSet(ctx, setting[0], setting[1]).Err())
	}
	fixture.Eventually(t, func() error { return errOf(counters.Advance(ctx, "orders", 1)) })

	// A later rewrite loses nothing, and stops no client that saw the server before it.
	slowRewrites()
	must(t, client.BgRewriteAOF(ctx).Err())
	must(t, errOf(counters.Advance(ctx, "orders", 1)))
}
