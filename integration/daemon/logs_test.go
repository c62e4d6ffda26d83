package daemon_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/snowflake"
)

// jsonLines demands that every line of text is JSON.
func jsonLines[Line any](t *testing.T, text string) []Line {
	t.Helper()
	var lines []Line
	for raw := range strings.Lines(text) {
		var line Line
		require.NoError(t, json.Unmarshal([]byte(raw), &line), raw)
		lines = append(lines, line)
	}
	return lines
}

type auditLine struct {
	Client, Mode, Name string
	Count              int
	IDs                []auditRun
}

type auditRun struct{ First, Last snowflake.ID }

func TestJSONLogsAreJSONToTheLastLine(t *testing.T) {
	t.Parallel()
	type line struct {
		Level string `json:"@level"`
		Error string
	}
	const name = "api\n{\"@level\":\"forged\"}"
	sh := newZooKeeperShell(t).with("SFNODE_CONFIG=" + saved(t, "log-format: json\nlog-level: trace\nworker-id: 1\n"))
	d := sh.serve("--name", name)
	for _, failure := range []string{sh.fails("reserved by", "serve"), sh.fails("--clock-rollback", "serve", "--clock-rollback", "no")} {
		lines := jsonLines[line](t, failure)
		require.Equal(t, "error", lines[len(lines)-1].Level)
		require.NotEmpty(t, lines[len(lines)-1].Error)
	}
	d.stop()
	require.Contains(t, d.Stderr(), "released the worker ID")
	for _, logged := range jsonLines[line](t, d.Output()) {
		require.Contains(t, []string{"trace", "debug", "info", "warn"}, logged.Level)
	}
}

func TestTheAuditLogGetsALineForEachRequestThatGotIDs(t *testing.T) {
	t.Parallel()
	sh, path := newShell(t), saved(t, `{"client":"from an earlier run"}`+"\n")
	sh.ok("segment", "create", "orders")
	d := sh.serve(withRedis, "--audit-log", path)
	id := d.id()
	d.body("/v1/segment/orders?count=3", "X-Sfnode-Client", `bill"ing`)
	d.get("/v1/segment/typo")
	require.EqualValues(t, 4, d.redisClient().Incr(t.Context(), "segment:orders").Val())
	require.EqualValues(t, 7, uuid.MustParse(d.body("/v1/uuid")).Version())

	d.stop() // a line that takes over 100 ms is written after its reply
	require.Equal(t, []auditLine{
		{Client: "from an earlier run"},
		{Client: "Go-http-client", Mode: "snowflake", Count: 1, IDs: []auditRun{{id, id}}},
		{Client: `bill"ing`, Mode: "segment", Name: "orders", Count: 3, IDs: []auditRun{{1, 3}}},
		{Client: "unknown", Mode: "segment", Name: "orders", Count: 1, IDs: []auditRun{{4, 4}}},
		{Client: "Go-http-client", Mode: "uuid", Count: 1},
	}, jsonLines[auditLine](t, fixture.Read(t, path)))
	sh.fails("--audit-log", "serve", "--audit-log", sh.home)
}
