//go:build unix

package compat

import (
	"os/exec"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/snowflake"
)

func TestAReleasedDaemonReadsAHistoryAndIsTraced(t *testing.T) {
	t.Parallel()
	store := []string{"--data-dir", t.TempDir()}
	var ids []snowflake.ID
	own := func(name string, program func(testing.TB, ...string) *exec.Cmd) {
		d := fixture.Daemon(t, program(t, slices.Concat([]string{"serve", "--listen=127.0.0.1:0", "--workers=7-7", "--name", name}, store)...))
		id, err := snowflake.ParseID(fixture.Await(t, d, "/v1/id"))
		require.NoError(t, err)
		ids = append(ids, id)
		require.NoError(t, d.Signal(syscall.SIGTERM))
		code, err := d.Wait(fixture.Context(t))
		require.NoError(t, err)
		require.Zero(t, code)
	}
	answers := func() (names []string) {
		for _, traced := range fixture.Whois(t, ids, store...) {
			names = append(names, traced.Node.Name+traced.Unknown)
		}
		return names
	}

	own("released-1", fixture.ReleasedSfnode)
	own("new-1", fixture.Sfnode)
	own("new-2", fixture.Sfnode)
	require.Equal(t, []string{"released-1", "new-1", "new-2"}, answers())

	// A released daemon claims over the history, and does not carry it on.
	own("released-2", fixture.ReleasedSfnode)
	own("new-3", fixture.Sfnode)
	const lost = "older_than_history"
	require.Equal(t, []string{lost, lost, lost, "released-2", "new-3"}, answers())
}
