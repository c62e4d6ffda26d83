//go:build unix

package compat

import (
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/snowflake"
)

func TestAHistoryOfOwnersOutlastsAnUpgradeAndItsRollback(t *testing.T) {
	t.Parallel()
	store := []string{"--data-dir", t.TempDir()}
	var ids []snowflake.ID
	own := func(name string, program func(testing.TB, ...string) *exec.Cmd) {
		d := fixture.Daemon(t, program(t, slices.Concat([]string{"serve", "--listen=127.0.0.1:0", "--workers=7-7", "--name", name}, store)...))
		id, err := snowflake.ParseID(fixture.Await(t, d, "/v1/id"))
		require.NoError(t, err)
		ids = append(ids, id)
		require.NoError(t, d.Stop(fixture.Context(t)))
	}
	own("released-1", fixture.ReleasedSfnode)
	own("new", fixture.Sfnode)
	own("released-2", fixture.ReleasedSfnode)
	var names []string
	for _, traced := range fixture.Whois(t, ids, store...) {
		names = append(names, traced.Node.Name+traced.Unknown)
	}
	require.Equal(t, []string{"released-1", "new", "released-2"}, names)
}
