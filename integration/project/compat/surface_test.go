package compat

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// These tests list facts about each binary, one a line. Today's must have every
// fact of the release, and may have more.

// binary is fixture.Sfnode or fixture.ReleasedSfnode.
type binary func(t testing.TB, args ...string) *exec.Cmd

func lost(released, today []string) error {
	gone := slices.DeleteFunc(slices.Clone(released), func(fact string) bool { return slices.Contains(today, fact) })
	if len(gone) > 0 {
		return fmt.Errorf("today's binary lacks:\n%s", strings.Join(gone, "\n"))
	}
	return nil
}

var (
	commandsInHelp = regexp.MustCompile(`(?s)Available Commands:\n(.*?)\n\n`)
	flagInHelp     = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+).*?(\(default [^ ]+\))?$`)
)

// flagFacts lists a command and those below it, with their flags, shorthands and defaults.
func flagFacts(t *testing.T, sfnode binary, command ...string) []string {
	help := fixture.Output(t, sfnode(t, append(slices.Clone(command), "--help")...))
	name := strings.Join(append([]string{"sfnode"}, command...), " ")
	facts := []string{name}
	for _, flag := range flagInHelp.FindAllStringSubmatch(help, -1) {
		facts = append(facts, name+" "+flag[2])
		for _, detail := range []string{flag[1], flag[3]} {
			if detail != "" {
				facts = append(facts, name+" "+flag[2]+" "+detail)
			}
		}
	}
	if below := commandsInHelp.FindStringSubmatch(help); below != nil {
		for line := range strings.Lines(below[1]) {
			facts = append(facts, flagFacts(t, sfnode, append(slices.Clone(command), strings.Fields(line)[0])...)...)
		}
	}
	return facts
}

func TestTheReleasedCommandsAndFlagsAreKept(t *testing.T) {
	t.Parallel()
	released := flagFacts(t, fixture.ReleasedSfnode)
	require.Subset(t, released, []string{"sfnode serve --outage-budget (default 10m0s)", "sfnode cluster fence --zk", "sfnode --version -v"})
	today := flagFacts(t, fixture.Sfnode)
	require.NoError(t, lost(released, today))
	require.ErrorContains(t, lost(append(released, "sfnode serve --gone"), today), "--gone")
}

// releasedRequests asks for every route of the release's OpenAPI file, and for some errors.
func releasedRequests(t *testing.T) []string {
	text, err := os.ReadFile(filepath.Join(fixture.ReleaseDir(t), "cmd/sfnode/internal/httpapi/openapi.yaml"))
	require.NoError(t, err)
	var described struct{ Paths map[string]yaml.Node }
	require.NoError(t, yaml.Unmarshal(text, &described))
	const id = "1212161512043446272"
	fill := strings.NewReplacer("{name}", "orders", "{key}", "orders", "{id}", id)
	requests := []string{
		"/v1/ids?count=2", "/v1/segment/orders?count=2", "/v1/sequence/orders?count=2", "/v1/uuid?count=2&version=4",
		"/decodeSnowflakeId?snowflakeId=" + id, "/v1/ids?count=0", "/v1/segment/unknown", "/unknown",
	}
	for _, path := range slices.Sorted(maps.Keys(described.Paths)) {
		requests = append(requests, fill.Replace(path))
	}
	return requests
}

// routeFacts lists the status and media type of a reply, and its JSON fields.
func routeFacts(t *testing.T, daemon testbed.Daemon, path string) []string {
	request, err := http.NewRequestWithContext(fixture.Context(t), http.MethodGet, daemon.URL+path, nil)
	require.NoError(t, err)
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	mediaType, _, err := mime.ParseMediaType(reply.Header.Get("Content-Type"))
	require.NoError(t, err, path)

	facts := []string{fmt.Sprintf("%s gives %d %s", path, reply.StatusCode, mediaType)}
	if mediaType == "application/json" {
		var fields map[string]json.RawMessage
		require.NoError(t, json.Unmarshal(body, &fields), path)
		for name := range fields {
			facts = append(facts, path+" has "+name)
		}
	}
	return facts
}

// metricFacts lists the daemon's own metrics, with their types and the names of their labels.
func metricFacts(t *testing.T, daemon testbed.Daemon) (facts []string) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(fixture.Await(t, daemon, "/metrics")))
	require.NoError(t, err)
	for name, family := range families {
		if !strings.HasPrefix(name, "sfnode_") {
			continue
		}
		for _, series := range family.GetMetric() {
			var labels []string
			for _, label := range series.GetLabel() {
				labels = append(labels, label.GetName())
			}
			facts = append(facts, fmt.Sprint(name, " ", family.GetType(), " ", labels))
		}
	}
	return facts
}

func TestTheReleasedRoutesAndMetricsAreKept(t *testing.T) {
	t.Parallel()
	requests := releasedRequests(t)
	zk := fixture.ZooKeeper(t, testbed.ZKConfig{}).Addr()
	// Today's daemon thus also serves from counters that the release has stored.
	for _, kind := range []string{"segment", "sequence"} {
		fixture.Output(t, fixture.ReleasedSfnode(t, kind, "create", "orders", "--zk", zk))
	}
	serve := func(sfnode binary, name string) (daemon testbed.Daemon, routes []string) {
		daemon = fixture.Daemon(t, sfnode(t, "serve", "--zk", zk, "--name", name, "--listen", "127.0.0.1:0"))
		fixture.Await(t, daemon, "/readyz")
		for _, path := range requests {
			routes = append(routes, routeFacts(t, daemon, path)...)
		}
		return daemon, routes
	}
	released, releasedRoutes := serve(fixture.ReleasedSfnode, "released")
	today, todaysRoutes := serve(fixture.Sfnode, "today")

	require.Subset(t, releasedRoutes, []string{"/v1/segment/orders gives 200 text/plain", "/v1/ids?count=2 has ids"})
	require.NoError(t, lost(releasedRoutes, todaysRoutes))

	releasedMetrics := metricFacts(t, released)
	require.Subset(t, releasedMetrics, []string{"sfnode_errors_total COUNTER [cause mode]", "sfnode_sequence_remaining_ids GAUGE [name]"})
	// A gauge that is read from the store may take a moment to appear.
	fixture.Eventually(t, func() error { return lost(releasedMetrics, metricFacts(t, today)) })
}
