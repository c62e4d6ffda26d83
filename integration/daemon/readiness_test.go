package daemon_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

func (d daemon) awaitReadiness(ready map[string]bool) {
	d.t.Helper()
	for kind, is := range ready {
		if is {
			d.await("/readyz"+kind, http.StatusOK, "")
		} else {
			d.await("/readyz"+kind, http.StatusServiceUnavailable, `"code":`)
		}
	}
}

func TestReadinessTellsEachKindOfIDApart(t *testing.T) {
	t.Parallel()
	zooKeeper, counters := fixture.Proxy(t, shared.Server(t).Addr()), fixture.Redis(t, testbed.ServerConfig{})
	toCounters := fixture.Proxy(t, counters.Addr())
	toCounters.Cut()
	d := newShell(t).serve("--zk", zooKeeper.Addr()+newChroot(), "--outage-budget", "3s",
		"--segment-store", strings.Replace(counters.URL(), counters.Addr(), toCounters.Addr(), 1))
	d.awaitReadiness(map[string]bool{"": true, "?for=snowflake": true, "?for=sequence": true, "?for=segment": false, "?for=any": true, "?for=all": false})
	require.Regexp(t, `sfnode_segment_store_up\{address=".*`+toCounters.Addr()+`.*",store="1"\} 0`, d.body("/metrics"))
	require.Zero(t, d.metric(`sfnode_mode_ready{mode="segment"}`))
	d.await("/readyz?for=segments", http.StatusBadRequest, "any or all")

	require.NoError(t, toCounters.Heal())
	d.awaitReadiness(map[string]bool{"?for=all": true})

	zooKeeper.Cut()
	d.awaitReadiness(map[string]bool{"": false, "?for=snowflake": false, "?for=sequence": false})
	d.awaitReadiness(map[string]bool{"?for=segment": true, "?for=any": true, "?for=all": false})
	require.Zero(t, d.metric("sfnode_sequence_store_up"))

	toCounters.Cut()
	d.awaitReadiness(map[string]bool{"?for=any": false})
}

func TestReadinessNamesNoStoreToACallerWithNoToken(t *testing.T) {
	t.Parallel()
	zooKeeper := fixture.Proxy(t, shared.Server(t).Addr())
	zooKeeper.Cut()
	d := newShell(t).start("--zk", zooKeeper.Addr(), "--token", "s3cret")
	stranger := d
	d.token = "s3cret"
	for _, path := range []string{"/readyz", "/readyz?for=segment", "/readyz?for=all"} {
		d.await(path, http.StatusServiceUnavailable, zooKeeper.Addr())
		status, body := stranger.get(path)
		require.Equal(t, http.StatusServiceUnavailable, status)
		require.Contains(t, body, `"code":"unavailable"`)
		require.NotContains(t, body, "127.0.0.1")
	}
}

func TestADaemonHoldsTwoZooKeeperSessions(t *testing.T) {
	t.Parallel()
	zooKeeper := fixture.Proxy(t, shared.Server(t).Addr())
	d := newShell(t).serve("--zk", zooKeeper.Addr()+newChroot(), "--leaf-config", saved(t, "leaf.name=none\nleaf.segment.enable=false\n"), "--no-segments=false")
	d.await("/readyz?for=all", http.StatusOK, "")
	d.await("/v1/segment/none", http.StatusNotFound, "no such counter")
	d.await("/metrics", http.StatusOK, `sfnode_worker_ids{state="live"} 1`)
	require.Equal(t, 2, zooKeeper.Connections())
}
