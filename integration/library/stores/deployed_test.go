package stores_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/cmd/sfnode/storeurl"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/segment"
	redisstore "github.com/sfnode/sfnode/store/redis"
)

func TestGaleraWithWritersOnTwoNodes(t *testing.T) {
	t.Parallel()
	servers, err := testbed.StartGalera(t.Context(), testbed.ServerConfig{})
	here, there := mariaDB.owned(t, servers[0], err), mariaDB.owned(t, servers[1], err)
	one, other := here.counters(t), there.counters(t)

	t.Run("a read sees the other node's write", func(t *testing.T) {
		ctx := fixture.Context(t)
		require.NoError(t, one.Create(ctx, "read", 1, 10))
		for range 50 {
			written, err := one.Advance(ctx, "read", 1)
			require.NoError(t, err)
			expectCounter(t, other, written)
		}
	})

	t.Run("no range slips past a new shape", func(t *testing.T) {
		ctx := fixture.Context(t)
		require.NoError(t, one.Create(ctx, "shaped", 1, 10))
		for round, old := 0, ""; round < 60; round++ {
			var advanced segment.Record
			var advancing sync.WaitGroup
			advancing.Go(func() {
				time.Sleep(time.Duration(round) * 50 * time.Microsecond) // so that they meet at each point
				var err error
				advanced, err = other.Advance(ctx, "shaped", 1)
				assert.NoError(t, err)
			})
			reshaped, err := one.Reshape(ctx, "shaped", old, fmt.Sprint(round))
			advancing.Wait()
			require.NoError(t, err)
			require.Equal(t, advanced.Next > reshaped.Next, advanced.Shape == reshaped.Shape, "%+v beside %+v", advanced, reshaped)
			require.EqualValues(t, 10, advanced.Step)
			old = reshaped.Shape
		}
	})

	t.Run("a move repeats no ID", func(t *testing.T) {
		from, to := newSource(t, []segment.Store{one}), newSource(t, []segment.Store{redisSystem.site(t).counters(t)}, segment.WithStrict())
		user := newSource(t, []segment.Store{other}, segment.WithStrict())
		for round := range 20 {
			ctx, name := fixture.Context(t), fmt.Sprint("moved", round)
			require.NoError(t, one.Create(ctx, name, 1, 10))
			counter, err := user.Counter(ctx, name)
			require.NoError(t, err)
			var seen denseIDs
			seen.draw(t, counter, 1)
			var drawing sync.WaitGroup
			drawing.Go(func() {
				for id, err := counter.Next(ctx); err == nil; id, err = counter.Next(ctx) {
					seen.add(t, nil, id)
				}
			})
			require.NoError(t, errOf(from.Move(ctx, name, to)))
			drawing.Wait()
			moved, err := to.Counter(ctx, name)
			require.NoError(t, err)
			seen.draw(t, moved, 5)
		}
	})
}

// switchOver has a name lead from old to next, as change swaps their roles. Old
// stays up, with every pooled connection. The first write after that must succeed.
func switchOver(t *testing.T, old, next site, change func()) {
	ctx := fixture.Context(t)
	named, name := old.proxied(t)
	leases, counters := named.leases(t), named.counters(t)
	require.NoError(t, counters.Create(ctx, "switched", 1, 10))
	n := join(t, leases)
	want, err := counters.Advance(ctx, "switched", 1)
	require.NoError(t, err)
	replicated := next.counters(t)
	fixture.Eventually(t, func() error {
		if got, err := replicated.Read(ctx, want.Name); got != want {
			return fmt.Errorf("the replica has %+v: %w", got, err)
		}
		return nil
	})

	change()
	err = errOf(named.counters(t).Advance(ctx, want.Name, 1))
	require.ErrorContains(t, err, "read-only")
	require.NotErrorIs(t, err, lease.ErrRefused)
	fixture.Eventually(t, func() error { // only now, since a connection stays idle for 5 s at most
		counterstore.Each(make([]int, 16), func(int) { assert.NoError(t, errOf(counters.Read(ctx, want.Name))) })
		if open := name.Connections(); open <= 2 {
			return fmt.Errorf("only %d connections are pooled", open)
		}
		return nil
	})
	name.Redirect(next.server.Addr())
	switched, reserved := time.Now(), n.Status().ReservedUntil
	want, err = counters.Advance(ctx, want.Name, 1)
	require.NoError(t, err)
	t.Logf("a counter advanced after %v", time.Since(switched))
	expectCounter(t, replicated, want)
	fixture.Eventually(t, func() error {
		if status := n.Status(); !status.ReservedUntil.After(reserved) || status.StoreErr != nil {
			return fmt.Errorf("the reservation has not been renewed: %+v", status)
		}
		return nil
	})
	t.Logf("a node renewed after %v", time.Since(switched))
}

// switchMySQLOver leaves the two servers in their first roles.
func switchMySQLOver(t *testing.T, primary, replica site) {
	host, port, _ := strings.Cut(primary.server.Addr(), ":")
	primaryDB, replicaDB := primary.db(t), replica.db(t)
	execute(t, replicaDB, fmt.Sprintf("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %s, SOURCE_USER = 'sfnode', "+
		"SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1", host, port), "START REPLICA")
	execute(t, primaryDB, "CREATE DATABASE switched")
	primary.url.Path, replica.url.Path = "/switched", "/switched"
	// This user has the SUPER right, so MySQL itself would let it write on.
	switchOver(t, primary, replica, func() { execute(t, primaryDB, "SET GLOBAL read_only = ON") })
	execute(t, primaryDB, "SET GLOBAL read_only = OFF")
	execute(t, replicaDB, "STOP REPLICA")
}

func TestPostgresWithAStandby(t *testing.T) {
	t.Parallel()
	primary := postgres.private(t, testbed.ServerConfig{Settings: []string{"synchronous_commit=local"}})
	link, admin := fixture.Proxy(t, primary.server.Addr()), primary.db(t)
	server, err := primary.server.StartStandby(t.Context(), link.Addr())
	standby := postgres.owned(t, server, err)
	execute(t, admin, "ALTER SYSTEM SET synchronous_standby_names = '*'", "SELECT pg_reload_conf()")
	fixture.Eventually(t, func() error {
		return admin.QueryRowContext(t.Context(), "SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'").Scan(new(int))
	})

	t.Run("a commit waits for it", func(t *testing.T) {
		ctx, counters := fixture.Context(t), primary.counters(t)
		require.NoError(t, counters.Create(ctx, "orders", 1, 10))
		link.Blackhole()
		execute(t, admin, "UPDATE leaf_alloc SET step = 20") // other programs do not wait
		advanced := make(chan error, 1)
		go func() { advanced <- errOf(counters.Advance(ctx, "orders", 1)) }()
		fixture.Eventually(t, func() error {
			require.Empty(t, advanced, "a write was acknowledged that the standby lacks")
			return admin.QueryRowContext(ctx, "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'SyncRep'").Scan(new(int))
		})
		require.NoError(t, link.Heal())
		require.NoError(t, <-advanced)
	})

	t.Run("switchover", func(t *testing.T) {
		switchOver(t, primary, standby, func() {
			execute(t, admin, "ALTER SYSTEM SET default_transaction_read_only = on", "SELECT pg_reload_conf()")
			fixture.Eventually(t, func() error {
				return admin.QueryRowContext(t.Context(), "SELECT 1 WHERE current_setting('transaction_read_only') = 'on'").Scan(new(int))
			})
			execute(t, standby.db(t), "SELECT pg_promote()")
		})
	})
}

func TestPgBouncer(t *testing.T) {
	t.Parallel()
	direct := postgres.site(t)
	start := func(databases string) site {
		server, err := direct.server.StartPgBouncer(t.Context(), databases)
		pooled := postgres.owned(t, server, err)
		pooled.url.Path = direct.url.Path
		return pooled
	}
	one, all := start(direct.name), start("*")
	serves(t, one)
	refuses(t, one.as("sfnode", secret+" "), "ends with white space")
	refuses(t, one.as("stranger", password), "authentication failed")
	refuses(t, one.with("search_path", "other"), "search_path")
	for _, pooled := range []site{one, all} {
		pooled.url.Path = "/typo"
		mustRefuse(t, errOf(pooled.leases(t).Get(fixture.Context(t), "c")), "typo")
	}
}

// peerNetwork carries the HTTP between the members of etcd, which name themselves in each request.
type peerNetwork struct {
	// cutOff is the URL of the member that can neither send nor receive.
	cutOff atomic.Pointer[string]
	relays []*httptest.Server
}

func (n *peerNetwork) via(peerURL string) string {
	relay := &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL, _ = url.Parse(peerURL + r.In.URL.RequestURI()) },
		FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if cut := n.cutOff.Load(); cut != nil && (*cut == "http://"+r.Host || *cut == r.Header.Get("X-PeerURLs")) {
			panic(http.ErrAbortHandler)
		}
		relay.ServeHTTP(w, r)
	}))
	n.relays = append(n.relays, server)
	return server.URL
}

func (n *peerNetwork) isolate(member int) {
	n.cutOff.Store(&n.relays[member].URL)
	for _, relay := range n.relays {
		relay.CloseClientConnections()
	}
}

func TestEtcdMemberCutOffCostsNoCall(t *testing.T) {
	t.Parallel()
	var network peerNetwork
	t.Cleanup(func() {
		for _, relay := range network.relays {
			relay.Close()
		}
	})
	server, err := testbed.StartEtcdCluster(t.Context(), testbed.ServerConfig{Password: password}, network.via)
	place := etcdSystem.owned(t, server, err)
	require.NoError(t, place.counters(t).Create(fixture.Context(t), "orders", 1, 10))
	var seen denseIDs
	var loads []*load
	// Each has a client of its own, so that the turn of the members is not mixed up by other calls.
	keep := func(call func(context.Context) error) {
		loads = append(loads, startLoad(t, func(ctx context.Context) error {
			err := call(ctx)
			assert.True(t, err == nil || ctx.Err() != nil, "a call failed: %v", err)
			return err
		}))
	}
	for range 2 {
		counters := place.counters(t)
		keep(func(ctx context.Context) error {
			record, err := counters.Advance(ctx, "orders", 1)
			if err == nil {
				seen.add(t, nil, record.Next)
			}
			return errors.Join(err, errOf(counters.Read(ctx, "orders")))
		})
	}
	roster := place.leases(t).(lease.Roster)
	keep(func(ctx context.Context) error { return roster.Hold(ctx, "other", lease.Member{Token: "T"}, 1) })

	admin := place.etcd(t)
	for member, address := range server.Addrs() { // so that the leader has its turn
		network.isolate(member)
		fixture.Eventually(t, func() error {
			if status, err := admin.Status(t.Context(), address); err != nil || status.Leader != 0 {
				return fmt.Errorf("the member still has a leader: %w", err)
			}
			return nil
		})
		progress(t, loads...)
		network.cutOff.Store(nil)
		fixture.Eventually(t, func() error {
			if status, err := admin.Status(t.Context(), address); err != nil || status.Leader == 0 {
				return fmt.Errorf("the member has no leader yet: %w", err)
			}
			return nil
		})
	}
}

func TestRedisBesideManyKeysIsScannedOnce(t *testing.T) {
	t.Parallel()
	place, ctx := redisSystem.private(t, testbed.ServerConfig{Settings: []string{"enable-debug-command=yes"}}), fixture.Context(t)
	client, stores := place.redis(t), place.open(t, storeurl.Options{})
	require.NoError(t, client.Do(ctx, "debug", "populate", 150_000).Err())
	require.NoError(t, client.Set(ctx, "sfnode:counter:old", 0, 0).Err())
	require.NoError(t, client.HSet(ctx, "sfnode:cluster:old", "old", "1 {}").Err())
	listed := func() (names []string) {
		records, err := stores.Counters.List(ctx)
		require.NoError(t, err)
		for _, record := range records {
			names = append(names, record.Name)
		}
		clusters, err := stores.Leases.(*redisstore.Store).Keys(ctx)
		require.NoError(t, err)
		return append(names, clusters...)
	}
	require.Equal(t, []string{"old", "old"}, listed())

	require.NoError(t, client.Do(ctx, "acl", "setuser", "default", "-scan").Err())
	require.NoError(t, errors.Join(
		stores.Counters.Create(ctx, "created", 1, 10), stores.Leases.Swap(ctx, "new", 0, []byte("{}")),
		client.Set(ctx, "sfnode:counter:by-hand", 0, 0).Err(), errOf(stores.Counters.Advance(ctx, "by-hand", 1)),
		client.Del(ctx, "sfnode:counter:old").Err(),
	))
	require.Equal(t, []string{"by-hand", "created", "new", "old"}, listed())
}
