// Package release_test installs the project in each way that a user can, away
// from the checkout, and holds the files of deploy/ to the real binary.
package release_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const (
	root    = "../../.."
	version = "v0.0.1-test"
)

// shell runs commands in one directory and environment.
type shell struct {
	dir string
	env []string
}

// newShell leaves out the variables that could point at a real cluster or repository.
func newShell(dir string, variables ...string) shell {
	s := shell{dir: dir}
	for _, variable := range testbed.Environ() {
		if !strings.HasPrefix(variable, "GIT_") {
			s.env = append(s.env, variable)
		}
	}
	s.env = append(s.env, variables...)
	return s
}

func (s shell) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// run returns what a command printed. It must succeed.
func (s shell) run(t *testing.T, program string, args ...string) string {
	t.Helper()
	return strings.TrimSpace(fixture.SlowOutput(t, s.command(program, args...)))
}

// checkMainJob has an installed binary join ZooKeeper, serve an ID and decode it.
func checkMainJob(t *testing.T, binary string) {
	t.Helper()
	user := newShell(t.TempDir())
	require.Contains(t, user.run(t, binary, "version"), "sfnode "+version+" ")
	server := fixture.ZooKeeper(t, testbed.ZKConfig{})
	daemon := fixture.Daemon(t, user.command(binary, "serve", "--zk", server.Addr(), "--listen", "127.0.0.1:0", "--workers", "7-7"))
	require.Contains(t, user.run(t, binary, "decode", "--json", fixture.Await(t, daemon, "/v1/id")), `"worker":7`)
}
