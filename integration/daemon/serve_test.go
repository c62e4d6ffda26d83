package daemon_test

import (
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/snowflake"
)

func TestServeNeedsNoSetUpAndSaysWhatItsIDsAreWorth(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	d := sh.serve()
	require.Less(t, d.id(), d.id())
	d.awaitLog("unique on this host only")
	require.FileExists(t, filepath.Join(sh.home, ".local", "state", "sfnode", "state.json"))
	d.await("/healthz", http.StatusOK, "")
	d.await("/metrics", http.StatusOK, `sfnode_ids_issued_total{client="Go-http-client",mode="snowflake"} 2`)
	d.stop()
}

func TestCountIsOneToAHundredThousand(t *testing.T) {
	t.Parallel()
	d := newShell(t).serve()
	ids := slices.Concat(d.ids(1), d.ids(2049), d.ids(100_000))
	require.True(t, slices.IsSorted(ids))
	require.Equal(t, len(ids), len(slices.Compact(ids)))
	for _, count := range []string{"0", "100001", "-1", "", "ten", "1.5", "1e3", "%2B1", "4294967297", "1&count=2", "%zz"} {
		status, body := d.get("/v1/ids?count=" + count)
		require.Equal(t, http.StatusBadRequest, status, "count=%s: %s", count, body)
	}
	d.await("/v1/ids", http.StatusBadRequest, "count")
}

func TestTwoDaemonsOfOneNameIssueDistinctIDs(t *testing.T) {
	onEachStore(t, func(t *testing.T, sh shell) {
		daemons := []daemon{sh.start(), sh.start()}
		var ids []snowflake.ID
		for i := range 20 {
			daemons[i%2].await("/readyz", http.StatusOK, "")
			ids = append(ids, daemons[i%2].ids(1000)...)
		}
		require.NotEqual(t, workerOf(t, ids[0]), workerOf(t, ids[1000]))
		slices.Sort(ids)
		require.Equal(t, 20_000, len(slices.Compact(ids)))
	})
}

func TestSIGTERMHandsTheWorkerIDToADaemonThatWaits(t *testing.T) {
	onEachStore(t, func(t *testing.T, sh shell) {
		holder := sh.serve("--workers", "7")
		waiter := sh.start()
		waiter.await("/readyz", http.StatusServiceUnavailable, "cluster_full")
		last := holder.id()
		holder.stop()

		waiter.await("/readyz", http.StatusOK, "")
		first := waiter.id()
		require.Greater(t, first, last)
		require.Equal(t, 7, workerOf(t, first))
		waiter.stop()
		require.Equal(t, 1, sh.status().Free)
	})
}

func TestAKilledDaemonsWorkerIDIsKeptForItsHeir(t *testing.T) {
	onEachStore(t, func(t *testing.T, sh shell) {
		dir := fixture.HandOverDir(t)
		sh = sh.with("SFNODE_DATA_DIR="+dir, "SFNODE_MIN_RESERVATION=10m")
		killed := sh.serve("--workers", "0-1")
		last := killed.id()
		fixture.Crash(t, killed.Process, dir)
		stranger, heir := sh.serve("--no-journal").id(), sh.serve().id()
		require.Greater(t, min(stranger, heir), last)
		require.NotEqual(t, workerOf(t, last), workerOf(t, stranger))
		require.Equal(t, workerOf(t, last), workerOf(t, heir))
	})
}

func TestServeIsUnreadyWhileTheStoreIsAway(t *testing.T) {
	t.Parallel()
	proxy := fixture.Proxy(t, shared.Server(t).Addr())
	proxy.Cut()
	sh := newShell(t).with("SFNODE_ZK=" + proxy.Addr() + newChroot())
	d, neverJoins := sh.start("--outage-budget", "4s"), sh.start()
	d.await("/readyz", http.StatusServiceUnavailable, proxy.Addr())
	d.await("/v1/id", http.StatusServiceUnavailable, proxy.Addr())
	d.await("/healthz", http.StatusOK, "")
	neverJoins.stop()

	require.NoError(t, proxy.Heal())
	d.await("/v1/id", http.StatusOK, "")
	proxy.Cut()
	// Asked in this order, the two cannot disagree, as only the store's return could mend either.
	fixture.Eventually(t, func() error {
		before, _ := d.get("/readyz")
		issuing, _ := d.get("/v1/id")
		after, _ := d.get("/readyz")
		require.True(t, before <= issuing && issuing <= after, "/readyz %d, /v1/id %d, /readyz %d", before, issuing, after)
		if before == http.StatusOK {
			return errors.New("still ready")
		}
		return nil
	})
	d.await("/readyz", http.StatusServiceUnavailable, "reservation ended")
	d.body("/healthz")
	d.body("/v1/uuid")
	require.Zero(t, d.metric("sfnode_ready"))
	require.Contains(t, d.body("/"), ">Not issuing<")
	require.NoError(t, proxy.Heal())
	d.await("/v1/id", http.StatusOK, "")
}

func TestServeExitsOnARefusal(t *testing.T) {
	onEachStore(t, func(_ *testing.T, sh shell) {
		sh.fails("does not exist", "serve", "--no-create")
		sh.fails("run out", "serve", "--layout", "baidu")
		sh.ok("cluster", "init", "--layout", "cosid", "--workers", "0-9")
		sh.fails("holds cosid", "serve", "--layout", "twitter")
		sh.fails("holds 0-9", "serve", "--workers", "0-10")
		sh.serve("--no-create").id()
	})
}

func TestALateRefusalDoesNotEndADaemonThatHasIssued(t *testing.T) {
	t.Parallel()
	proxy := fixture.Proxy(t, shared.Server(t).Addr())
	proxy.Cut()
	sh := newShell(t).with("SFNODE_ZK=" + proxy.Addr() + newChroot())
	d := sh.start("--no-create")
	d.body("/v1/uuid")
	require.NoError(t, proxy.Heal())
	d.awaitLog("staying up.*does not exist")
	d.await("/readyz", http.StatusServiceUnavailable, "does not exist")
	sh.ok("cluster", "init")
	d.await("/v1/id", http.StatusOK, "")
	d.stop()
}

func TestServeExitsOnADamagedStateFile(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	require.NoError(t, os.WriteFile(filepath.Join(sh.home, "state.json"), nil, 0o600))
	sh.fails("state.json is damaged", "serve", "--data-dir", sh.home)
}

func TestBadSettingsAreNamed(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	for args, cause := range map[string]string{
		"--layout twiter":      "twiter",
		"--workers 9-1":        "FIRST-LAST",
		"--outage-budget 10":   "outage-budget",
		"--outage-budget 10ms": "1s to 24h",
		"--listen 8080":        "--listen",
		"--log-level loud":     "--log-level",
		"--zk=":                "--zk (or SFNODE_ZK) is empty",
		"--zk-tls":             "no --zk",
		"--zookeeper x":        "--help",
		"--store a --store b":  "one store",
	} {
		sh.fails(cause, append([]string{"serve"}, strings.Fields(args)...)...)
	}
}

// The port is taken, so a daemon that tried to listen first would give another
// error, and none of these is ever reachable.
func TestWithoutZooKeeperOnlyStandaloneListensBeyondLoopback(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	_, port, err := net.SplitHostPort(taken.Addr().String())
	require.NoError(t, err)

	sh := newShell(t)
	for _, wildcard := range []string{":", "0.0.0.0:", "[::]:"} {
		sh.fails("add one of them, or --standalone", "serve", "--listen", wildcard+port)
	}
	sh.with("SFNODE_LISTEN=:"+port, "SFNODE_STANDALONE=false").fails("add one of them, or --standalone", "serve")
	require.NoDirExists(t, filepath.Join(sh.home, ".local"))
	sh.fails("drop one of the two", "serve", "--standalone", "--zk", taken.Addr().String())
	if runtime.GOOS == "linux" { // where a wildcard clashes with one address
		sh.fails("address already in use", "serve", "--standalone", "--listen", ":"+port)
		sh.fails("address already in use", "serve", "--zk", taken.Addr().String(), "--listen", ":"+port)
	}
}

func TestVariablesStandForFlagsAndFlagsWin(t *testing.T) {
	t.Parallel()
	directory := t.TempDir()
	sh := newShell(t).with("SFNODE_DATA_DIR="+directory+"\r", "SFNODE_CLUSTER=orders", "SFNODE_WORKERS=40-40",
		"SFNODE_NAME=variable", "SFNODE_OUTAGE_BUDGET=20s", "SFNODE_LAYOUT=")
	d := sh.serve("--name", "flag")
	require.Equal(t, 40, workerOf(t, d.id()))
	workers := newShell(t).status("--data-dir", directory, "--cluster", "orders").Workers
	require.Len(t, workers, 1)
	require.Equal(t, "flag", workers[0].Name)
	require.LessOrEqual(t, workers[0].LeftMilli, int64(21_000))

	sh.with("SFNODE_NO_CREATE=perhaps").fails("SFNODE_NO_CREATE", "serve")
	sh.with("SFNODE_ZOOKEEPER=zk:2181").fails("no flag matches SFNODE_ZOOKEEPER", "serve")
	newZooKeeperShell(t).with("SFNODE_CLUSTR=typo").start().awaitLog("matches no flag.*SFNODE_CLUSTR")
	sh.with("SFNODE_ZK=").fails("--zk (or SFNODE_ZK) is empty", "serve")
}

func TestAnEchoOfSIGTERMStillReleasesTheWorkerID(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	d := sh.serve()
	// An open connection keeps the daemon in its grace period while the echo arrives.
	idle, err := net.Dial("tcp", strings.TrimPrefix(d.url, "http://"))
	require.NoError(t, err)
	defer idle.Close()
	d.id()
	require.NoError(t, d.Signal(syscall.SIGTERM))
	time.Sleep(20 * time.Millisecond)
	_ = d.Signal(syscall.SIGTERM) // on a busy machine it may have ended already
	require.Zero(t, fixture.ExitCode(t, d.Process))
	require.Empty(t, sh.status().Workers)
}
