package daemon_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/node/nodeprom"
)

// keepCalling repeats call until the test ends.
func keepCalling(t *testing.T, call func(context.Context)) {
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
			call(t.Context())
		}
	})
}

// keepAsking ignores the answers, which the dashboard is to tell.
func (d daemon) keepAsking(client string, paths ...string) {
	caller := &http.Client{Transport: &http.Transport{TLSClientConfig: d.tls}}
	keepCalling(d.t, func(ctx context.Context) {
		for _, path := range paths {
			request, _ := http.NewRequestWithContext(ctx, http.MethodGet, d.url+path, nil)
			request.Header.Set("X-Sfnode-Client", client)
			if reply, err := caller.Do(request); err == nil {
				_ = reply.Body.Close()
			}
		}
	})
}

// embed runs a node under load in this process, and returns it with the URL of its metrics.
func embed(t *testing.T, zkAddress string) (*node.Node, string) {
	t.Helper()
	n, err := node.JoinContext(fixture.Context(t), []string{zkAddress}, node.WithWorkerID(3), node.WithAllowOverlap())
	require.NoError(t, err)
	t.Cleanup(func() { _ = n.Close() })
	ids, registry := nodeprom.Count(n), prometheus.NewRegistry()
	registry.MustRegister(nodeprom.NewCollector(n), ids)
	server := httptest.NewServer(promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	t.Cleanup(server.Close)
	keepCalling(t, func(context.Context) { _, _ = ids.Next() })
	return n, server.URL
}

func TestTheDashboardShowsAFleetAndItsFaults(t *testing.T) {
	t.Parallel()
	const day, year = 86400, 365 * 86400
	chroot, link, certs := newChroot(), fixture.Proxy(t, shared.Server(t).Addr()), shared.Server(t).Certs()
	zkAddress := shared.Server(t).Addr() + chroot
	sh := newShell(t).with("SFNODE_ZK=" + zkAddress)
	sh.ok("cluster", "init", "--workers", "0-7")
	sh.ok("segment", "create", "orders")
	sh.ok("sequence", "create", "invoices")
	counters := fixture.Redis(t, testbed.ServerConfig{}).URL()
	sh.ok("segment", "create", "refunds", "--segment-store", counters, "--step", "10")
	near := sh.start("--worker-id", "1", "--tls-cert", certs.ServerCertFile, "--tls-key", certs.ServerKeyFile)
	near.tls = certs.ClientConfig()
	far := newShell(t).serve("--worker-id", "2", "--zk", link.Addr()+chroot, "--min-reservation", "4m", "--outage-budget", "4m", "--segment-store", counters, "--segment-max-step", "1")
	near.await("/readyz?for=all", http.StatusOK, "")
	embedded, app := embed(t, zkAddress)
	// This one has a mistyped chroot, and the embedded node's worker ID.
	typo := newChroot()
	stray := newShell(t).serve("--worker-id", "3", "--zk", shared.Server(t).Addr()+typo)
	near.keepAsking("billing", "/v1/ids?count=100", "/v1/segment/orders", "/v1/sequence/invoices", "/v1/ids?count=0")
	far.keepAsking("search", "/v1/id", "/v1/segment/refunds?count=10")

	board := openDashboard(t, map[string][]string{"ids": {near.url, far.url}, "app": {app}, "stray": {stray.url}}, certs.CAFile)
	daemons := []string{near.httpAddr(), far.httpAddr()}
	nodes := append(slices.Clone(daemons), strings.TrimPrefix(app, "http://"))
	board.chooseAll(t, map[string][]string{"job": {"ids", "app", "stray"}, "instance": append(slices.Clone(nodes), stray.httpAddr())})

	board.chosen["job"] = []string{"ids", "app"} // so a query that ignores the variables shows the stray
	fine, rate := tile("green", exactly(0)), upTo(5000)
	healthy := map[string]view{
		"Nodes issuing":                  tile("green", exactly(3)),
		"Nodes refusing":                 fine,
		"Nodes not answering":            fine,
		"Failed calls a second":          fine,
		"Nodes cut off from the store":   fine,
		"Issuing stops in":               {}, // until the outage below
		"Nodes that saw lost data (1 h)": fine,
		"Worker IDs held twice":          fine,
		"Counters that went back":        fine,
		"Daemons without their witness":  fine,

		"Can issue":          graph(exactly(1), nodes...),
		"Reaches its stores": graph(exactly(1), nodes...),
		"Time that a node can issue without its store": graph(upTo(601), nodes...),
		"Time in IDs less the wall clock":              graph(span{-2, 2}, nodes...),

		"IDs a second, by kind":          graph(rate, "snowflake", "segment", "sequence"),
		"Failures a second, by cause":    graph(upTo(50), "snowflake: bad_request"),
		"Time to issue, 99th percentile": graph(upTo(2.5), "snowflake", "segment", "sequence"),
		"IDs a second, by node":          graph(rate, nodes...),
		"IDs a second, busiest callers":  graph(rate, "billing", "search", "embedded"),
		"Connections in use":             graph(upTo(0.1), daemons...),

		"Free worker IDs":                  tile("green", exactly(5.0/8)),
		"IDs left in the fullest sequence": tile("green", span{1<<31 - 1e6, 1<<31 - 3}),
		"Layout ends in":                   tile("green", span{year, 70 * year}),
		"First certificate ends in":        tile("blue", span{6 * day, 7 * day}),
		"Worker IDs of the cluster":        graph(exactly(3), "ids: live").with("ids: reserved", exactly(0)).with("ids: free", exactly(5)),
		"Segment IDs in memory":            graph(span{0, 1e7}, "orders", "refunds"),
	}
	for _, p := range board.Panels {
		require.Contains(t, healthy, p.Title, "every panel needs a view to be held to")
	}
	board.await(t, healthy)

	link.Cut()
	conn := fixture.Conn(t, shared.Server(t).Addr())
	fixture.Wipe(t, conn, chroot+"/sfnode/default/sequences/invoices")
	require.NoError(t, testbed.DeleteAll(conn, typo))
	board.chosen["job"] = []string{"ids", "app", "stray"}
	board.await(t, map[string]view{
		"Nodes cut off from the store":   tile("orange", exactly(1)),
		"Issuing stops in":               tile("red", upTo(241)),
		"Reaches its stores":             graph(exactly(1), append(nodes, stray.httpAddr())...).with(far.httpAddr(), exactly(0)),
		"Worker IDs held twice":          tile("red", exactly(1)),
		"Nodes that saw lost data (1 h)": tile("red", exactly(1)),
		"Daemons without their witness":  tile("orange", exactly(1)),
		"Counters that went back":        tile("red", exactly(1)),
		"Failed calls a second":          tile("red", span{0.001, 50}),
	})

	stray.Kill()
	require.NoError(t, embedded.Close())
	board.await(t, map[string]view{
		"Nodes issuing":         tile("green", exactly(2)),
		"Nodes refusing":        tile("red", exactly(1)),
		"Nodes not answering":   tile("red", exactly(1)),
		"Worker IDs held twice": fine,
	})
}
