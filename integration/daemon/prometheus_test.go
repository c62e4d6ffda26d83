package daemon_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const (
	alertRules = "../../deploy/alerts.yml"
	alertTests = "testdata/alerts_test.yml"
)

func captures(t *testing.T, path, pattern string) []string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
		found = append(found, string(match[1]))
	}
	require.NotEmpty(t, found)
	return found
}

func TestMetricsPassPromtoolAndHoldAllThatAlertsName(t *testing.T) {
	t.Parallel()
	sh := newZooKeeperShell(t)
	sh.ok("segment", "create", `a"b\`)
	sh.ok("sequence", "create", "invoices")
	d := sh.serve("--workers", "0-1023")
	d.body("/v1/segment/a%22b%5C?count=5", "X-Sfnode-Client", "x\"} 1 \\\xff")
	d.body("/v1/id", "X-Sfnode-Client", "a\tb\u009b2J\u202e")
	d.get("/v1/sequence/typo")
	d.get("/v1/ids?count=0")

	for series, want := range map[string]float64{
		`sfnode_ids_issued_total{client="x\"} 1 \\?",mode="segment"}`: 5,
		`sfnode_ids_issued_total{client="a?b?2J?",mode="snowflake"}`:  1,
		`sfnode_errors_total{cause="not_found",mode="sequence"}`:      1,
		`sfnode_errors_total{cause="bad_request",mode="snowflake"}`:   1,
		`sfnode_issue_duration_seconds_count{mode="segment"}`:         1,
		`sfnode_segment_store_up{name="a\"b\\"}`:                      1,
		`sfnode_sequence_remaining_ids{name="invoices"}`:              1<<31 - 2,
		`sfnode_leaf_headroom_worker_ids`:                             1024,
		`sfnode_worker_ids{state="free"}`:                             1023,
	} {
		d.awaitMetric(series, want)
	}
	metrics := d.body("/metrics")
	for _, selector := range captures(t, alertRules, `\b(sfnode_\w+)`) {
		if !strings.HasPrefix(selector, "sfnode_certificate_") { // only a daemon with TLS has these
			require.Regexp(t, `(?m)^`+selector+`[ {]`, metrics)
		}
	}
	check := tool(t, "promtool", "check", "metrics")
	check.Stdin = strings.NewReader(metrics)
	fixture.Output(t, check)
}

func TestEachAlertIsQuietAndThenFires(t *testing.T) {
	t.Parallel()
	fixture.Output(t, tool(t, "promtool", "check", "rules", "--lint-fatal", alertRules))
	fixture.Output(t, tool(t, "promtool", "test", "rules", alertTests))
	require.Subset(t, captures(t, alertTests, `alertname="(\w+)"`), captures(t, alertRules, `alert: (\w+)`))
}
