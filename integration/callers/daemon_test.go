package callers

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const (
	token = "the-token-of-the-callers"
	// calls is how often a program makes each call, and the size of its batches.
	calls = 100
)

// outcome is what a program printed, beside what the daemon says that it issued.
type outcome struct {
	t       *testing.T
	results map[string][]string
	// unclaimed are the issued IDs that no call has yet been found to hold.
	unclaimed map[string]bool
}

// call runs a program against a daemon of its own, which has a token and the segment "orders".
func call(t *testing.T, program *exec.Cmd) outcome {
	t.Helper()
	state, audit := t.TempDir(), filepath.Join(t.TempDir(), "audit.log")
	fixture.Output(t, fixture.Sfnode(t, "segment", "create", "orders", "--data-dir", state))
	daemon := fixture.Daemon(t, fixture.Sfnode(t, "serve", "--data-dir", state, "--token", token, "--audit-log", audit,
		"--listen", "127.0.0.1:0", "--redis-listen", "127.0.0.1:0", "--leaf-keys"))
	fixture.Await(t, daemon, "/readyz?for=all")
	redis := fixture.AwaitOutput(t, daemon.Process, `redis://(127\.0\.0\.1:\d+)\D`)

	program.Env = append(program.Environ(),
		"CALLER_URL="+daemon.URL, "CALLER_REDIS="+redis[1], "CALLER_TOKEN="+token, "CALLER_CALLS="+strconv.Itoa(calls))
	printed := fixture.SlowOutput(t, program)

	// A stopped daemon has written all of its log.
	require.NoError(t, daemon.Signal(os.Interrupt))
	fixture.ExitCode(t, daemon.Process)

	o := outcome{t: t, results: map[string][]string{}, unclaimed: issued(t, audit)}
	for line := range strings.Lines(printed) {
		if name, result, found := strings.Cut(strings.TrimSpace(line), "\t"); found {
			o.results[name] = append(o.results[name], result)
		}
	}
	return o
}

func issued(t *testing.T, auditLog string) map[string]bool {
	t.Helper()
	ids := map[string]bool{}
	for line := range strings.Lines(fixture.Read(t, auditLog)) {
		var request struct {
			IDs []struct {
				First  int64 `json:"first,string"`
				Last   int64 `json:"last,string"`
				Stride int64 `json:"stride,string"`
			}
		}
		require.NoError(t, json.Unmarshal([]byte(line), &request))
		for _, run := range request.IDs {
			for id := run.First; id <= run.Last; id += run.Stride {
				ids[strconv.FormatInt(id, 10)] = true
			}
		}
	}
	return ids
}

// wrong counts the results that the daemon never issued, or that came before.
func (o outcome) wrong(name string) (count int) {
	o.t.Helper()
	assert.GreaterOrEqual(o.t, len(o.results[name]), calls, name)
	for _, id := range o.results[name] {
		if !o.unclaimed[id] {
			count++
		}
		delete(o.unclaimed, id)
	}
	return count
}

func (o outcome) exact(names ...string) {
	o.t.Helper()
	for _, name := range names {
		assert.Zero(o.t, o.wrong(name), "wrong IDs from %s", name)
	}
}

// rounded goes after exact, since a rounded ID may be that of another call.
func (o outcome) rounded(names ...string) {
	o.t.Helper()
	for _, name := range names {
		assert.Positive(o.t, o.wrong(name), "the docs say that %s rounds", name)
	}
}

func (o outcome) refused(name, cause string) {
	o.t.Helper()
	assert.Contains(o.t, strings.Join(o.results[name], "\n"), cause, name)
}
