package zkfacts

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"regexp"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/coordinator"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/node"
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
		"half a handshake": {false, func(link *testbed.Proxy) { link.StallHandshake(); link.StallHandshake() }}, // the second dial too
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

// The library's race is in setting watches again as it reconnects, so this needs the race detector.
func TestANodeSetsOneWatchOnEachNewConnection(t *testing.T) {
	t.Parallel()
	zooKeeper := fixture.ZooKeeper(t, testbed.ZKConfig{})
	link := fixture.Proxy(t, zooKeeper.Addr())
	join(t, link.Addr(), "watched", node.WithOutageBudget(2*time.Second))
	holdsOneWatch := func() error {
		answer, err := zooKeeper.Command(t.Context(), "mntr")
		if count := regexp.MustCompile(`zk_watch_count\t\d+`).FindString(answer); err == nil && count != "zk_watch_count\t1" {
			err = fmt.Errorf("the server reports %q; want exactly one watch", count)
		}
		return err
	}
	// A connection must not break while its watch is being set, or the server may go on counting that one.
	fixture.Eventually(t, holdsOneWatch)
	for range 5 {
		connections := link.Accepted()
		link.DropConnections()
		fixture.Eventually(t, func() error {
			if link.Accepted() == connections {
				return errors.New("the node has not reconnected")
			}
			return holdsOneWatch()
		})
	}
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
