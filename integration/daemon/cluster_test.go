package daemon_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/coordinator"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/cluster"
)

func TestClusterInitIsRepeatableAndChangesNothing(t *testing.T) {
	onEachStore(t, func(t *testing.T, sh shell) {
		sh.fails("does not exist", "cluster", "status")
		sh.fails("does not exist", "cluster", "forget", "api")
		sh.fails("run out", "cluster", "init", "--layout", "baidu")
		sh.fails("0-127", "cluster", "init", "--layout", "js53", "--workers", "0-128")
		for range 2 {
			require.Contains(t, sh.ok("cluster", "init", "--layout", "js53", "--workers", "8-15"), "layout js53, worker IDs 8-15")
		}
		sh.fails("holds js53", "cluster", "init", "--layout", "twitter")
		sh.fails("unknown command", "cluster", "stats")
		require.JSONEq(t, `{"cluster":"default","layout":"js53","range":{"first":8,"last":15},"live":0,"reserved":0,"free":8,"workers":[]}`,
			sh.ok("cluster", "status", "--json"))
	})
}

func TestClusterStatusShowsWhoHoldsWhat(t *testing.T) {
	t.Parallel()
	sh := newZooKeeperShell(t)
	const oddName = "api\t\x1b[2J 1"
	d := sh.serve("--name", oddName, "--workers", "4-7")

	status := sh.status()
	require.Equal(t, [3]int{1, 0, 3}, [3]int{status.Live, status.Reserved, status.Free})
	worker := status.Workers[0]
	require.Equal(t, workerOf(t, d.id()), worker.ID)
	require.Equal(t, [3]string{"live", oddName, d.url}, [3]string{worker.State, worker.Name, "http://" + worker.Address})
	require.Positive(t, worker.LeftMilli)

	table := sh.ok("cluster", "status")
	require.Contains(t, table, "4-7: 1 live, 0 reserved, 3 free")
	require.Regexp(t, `\n[4-7] +live +"api\\t\\x1b\[2J 1" +127\.0\.0\.1:\d+ +20\d\d-`, table)
	require.NotContains(t, table+d.Output(), "\x1b")
}

func TestClusterFenceKeepsNewDaemonsWaiting(t *testing.T) {
	onEachStore(t, func(t *testing.T, sh shell) {
		running := sh.serve()
		began := time.Now()
		said := sh.ok("cluster", "fence", "--max-clock-skew=0") // with the check off, nodes still assume 10 s
		end := sh.status().FencedUntil
		require.Contains(t, said, end)
		endTime, err := time.Parse(time.RFC3339, end)
		require.NoError(t, err)
		const length = 10*time.Minute + 10*time.Second
		require.WithinRange(t, endTime, began.Add(length-time.Second), time.Now().Add(length+time.Second))
		require.Contains(t, sh.ok("cluster", "fence", "--outage-budget", "1s"), end)

		waiting := sh.start()
		waiting.await("/readyz", http.StatusServiceUnavailable, end)
		running.id()

		sh.ok("cluster", "fence", "--replace", "--outage-budget", "1s", noSkew)
		waiting.await("/readyz", http.StatusOK, "")
	})
}

func TestClusterFenceCreatesAWipedClusterAndEnds(t *testing.T) {
	onEachStore(t, func(t *testing.T, sh shell) {
		began := time.Now()
		sh.fails("the --layout and --workers that it had", "cluster", "fence", "--workers", "9")
		sh.ok("cluster", "fence", "--layout", "twitter", "--workers", "9", "--outage-budget", "1s", "--max-clock-skew", "1s")
		id := sh.serve("--no-create").id()
		require.GreaterOrEqual(t, time.Since(began), 2*time.Second-time.Millisecond)
		require.Equal(t, 9, workerOf(t, id))
	})
}

func TestClusterForgetLetsANodeStartBehindAWrongRecord(t *testing.T) {
	t.Parallel()
	address := shared.Server(t).Addr() + newChroot()
	store, err := coordinator.Open([]string{address}, coordinator.Config{})
	fixture.Must(t, err)
	defer store.Close()
	opened, err := cluster.Open(t.Context(), store, "default", cluster.Expectation{AllowOverlap: true})
	require.NoError(t, err)
	require.NoError(t, opened.Remember(t.Context(), "api/1", cluster.NameRecord{Timestamp: time.Now().Add(time.Hour).UnixMilli()}))

	sh := newShell(t).with("SFNODE_ZK=" + strings.Replace(address, "/", " /", 1))
	require.Contains(t, sh.fails("the clock is behind", "serve", "--name", "api/1"), "sfnode cluster forget")
	sh.fails(`no record of a node named "api"`, "cluster", "forget", "api")
	sh.ok("cluster", "forget", "api/1")
	sh.serve("--name", "api/1").id()
}
