package zkfacts

import (
	"bytes"
	"context"
	"crypto/rand"
	"log"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/coordinator"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// The library's own timeouts for this session are 40 s for a call and 400 s for a handshake.
func TestNoCallHangs(t *testing.T) {
	t.Parallel()
	config := coordinator.Config{SessionTimeout: time.Minute}
	for name, c := range map[string]struct {
		connected bool
		fault     func(*testbed.Proxy)
	}{
		"no handshake":     {false, (*testbed.Proxy).Blackhole},
		"half a handshake": {false, func(link *testbed.Proxy) { link.StallHandshake() }},
		"no answer":        {true, (*testbed.Proxy).Blackhole},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			link := fixture.Proxy(t, server(t))
			store := openStore(t, config, link.Addr())
			if c.connected {
				awaitGet(t, store, "absent")
			}
			c.fault(link)
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			_, err := store.Get(ctx, "absent")
			require.Error(t, err)
			require.NoError(t, ctx.Err(), "the call has no deadline of its own")

			require.NoError(t, link.Heal())
			awaitGet(t, store, "absent")
		})
	}
}

// Twenty broken connections make far more events than the library's channel
// holds, and as many chances to hang on sending the credentials again.
func TestEveryBrokenConnectionIsReplaced(t *testing.T) {
	t.Parallel()
	link := fixture.Proxy(t, server(t))
	config := coordinator.Config{Auth: "digest:user:password"}
	// A chroot keeps this user's ACL off the tree that the other tests share.
	store := openStore(t, config, link.Addr()+"/"+rand.Text())
	key := newRecord(t, store)
	for range 20 {
		link.DropConnections()
		require.NoError(t, store.Swap(t.Context(), key, awaitGet(t, store, key).Version, []byte("new")))
	}
	require.Greater(t, link.Accepted(), 20)
}

func TestOneCallTriesEveryServer(t *testing.T) {
	t.Parallel()
	down, alsoDown := fixture.Proxy(t, server(t)), fixture.Proxy(t, server(t))
	down.Cut()
	alsoDown.Cut()
	for range 10 { // each store starts at a random server
		_, err := openStore(t, coordinator.Config{}, down.Addr(), server(t), alsoDown.Addr()).Get(t.Context(), "absent")
		require.NoError(t, err)
	}
}

func TestANodeSetsNoWatch(t *testing.T) {
	conn, cluster := fixture.Conn(t, server(t)), rand.Text()
	watches := func() (answer string) {
		fixture.Eventually(t, func() (err error) {
			answer, err = shared.Server(t).Command(t.Context(), "mntr")
			return err
		})
		return answer
	}
	join(t, server(t), cluster)
	join(t, server(t), cluster)
	require.Contains(t, watches(), "zk_watch_count\t0\n")

	_, _, _, err := conn.ChildrenW("/sfnode/" + cluster + "/members")
	require.NoError(t, err)
	require.Contains(t, watches(), "zk_watch_count\t1\n")
}

func TestNothingGoesToTheGlobalLog(t *testing.T) {
	link := fixture.Proxy(t, server(t))
	var written bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&written)

	n := join(t, link.Addr(), rand.Text())
	link.DropConnections()
	require.NoError(t, n.Close())
	require.Empty(t, written.String())
}

func TestAConnectionHoldsLessThanTheLibrarysDefault(t *testing.T) {
	addr := server(t)
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	mebibytesEach := func(connect func()) float64 {
		const connections = 16
		before := heap()
		for range connections {
			connect()
		}
		return (heap() - before) / connections
	}
	require.Less(t, mebibytesEach(func() { awaitGet(t, openStore(t, coordinator.Config{}, addr), "absent") }), 2.0)
	require.Greater(t, mebibytesEach(func() { children(t, fixture.Conn(t, addr), "/") }), 2.5)
}
