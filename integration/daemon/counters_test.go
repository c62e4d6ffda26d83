package daemon_test

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const oddCounter = "发票/2026 ..%"

func TestSegmentCountersAreMadeByTheCommandAndServedAtOnce(t *testing.T) {
	onEachStore(t, func(t *testing.T, sh shell) {
		d, route := sh.serve(), "/v1/segment/"+url.PathEscape(oddCounter)
		d.await(route, http.StatusNotFound, `"code":"not_found"`)
		require.JSONEq(t, "[]", sh.ok("segment", "list", "--json"))

		sh.ok("segment", "create", oddCounter, "--start", "000100", "--step", "50")
		sh.fails("exists", "segment", "create", oddCounter)
		sh.fails("128", "segment", "create", strings.Repeat("n", 129))
		require.JSONEq(t, `[{"name":"`+oddCounter+`","next":"100","step":50,"stores":1}]`, sh.ok("segment", "list", "--json"))
		require.Equal(t, "100", d.body(route))
		require.JSONEq(t, `{"ids":["101","102"]}`, d.body(route+"?count=2"))

		d.Kill()
		next, err := strconv.Atoi(sh.serve("--strict-counter", oddCounter).body(route))
		require.NoError(t, err)
		require.GreaterOrEqual(t, next, 150, "the killed daemon's range is not served again")
		require.Contains(t, sh.ok("segment", "list", "--json"), `"next":"`+strconv.Itoa(next+1)+`"`, "a strict counter buffers nothing")
	})
}

func TestSequencesAreMadeByTheCommandAndIncreaseAcrossDaemons(t *testing.T) {
	t.Parallel()
	sh, route := newZooKeeperShell(t), "/v1/sequence/"+url.PathEscape(oddCounter)
	one, other := sh.serve(), sh.serve()
	one.await(route, http.StatusNotFound, `"code":"not_found"`)
	require.JSONEq(t, "[]", sh.ok("sequence", "list", "--json"))

	sh.ok("sequence", "create", oddCounter)
	require.Equal(t, "1", one.body(route))
	require.JSONEq(t, `{"ids":["2","3"]}`, other.body(route+"?count=2"))
	sh.fails("exists", "sequence", "create", oddCounter)
	require.Equal(t, "4", one.body(route))
	require.JSONEq(t, `[{"name":"`+oddCounter+`","next":"5","remaining":2147483642}]`, sh.ok("sequence", "list", "--json"))

	require.NotContains(t, sh.ok("sequence", "raise", oddCounter, "--to", "9"), "created")
	require.Contains(t, sh.ok("sequence", "raise", "typo", "--to", "5"), "it was created")
}

func TestWithoutZooKeeperThereAreNoSequences(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.fails("give --zk", "sequence", "create", "invoices")
	sh.serve().await("/v1/sequence/invoices", http.StatusNotFound, "they need --zk")
}

func TestADaemonOfInterleavedSegmentsIsReadyWhileAnyStoreIsUp(t *testing.T) {
	t.Parallel()
	first, second := fixture.Redis(t, testbed.ServerConfig{}), fixture.Redis(t, testbed.ServerConfig{})
	sh := newShell(t).with("SFNODE_NO_SNOWFLAKE=true", "SFNODE_SEGMENT_STORE="+first.URL()+" "+second.URL())
	sh.ok("segment", "create", "orders", "--step", "100")
	require.NoError(t, first.Kill(t.Context()))
	used, unused := sh.serve(), sh.serve()
	require.Equal(t, "101", used.body("/v1/segment/orders"))

	require.NoError(t, second.Kill(t.Context()))
	unused.await("/readyz", http.StatusServiceUnavailable, `"code":"unavailable"`)
	unused.body("/healthz")
	used.body("/readyz")
	require.Equal(t, "102", used.body("/v1/segment/orders"))
}
