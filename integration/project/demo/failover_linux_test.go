package demo_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// failover is a run of the example. Its directory, also its TMPDIR, is its own,
// which tells its processes and files from all others.
type failover struct {
	*testbed.Process
	pid int
	dir string
}

func startFailover(t *testing.T, binary string, args ...string) failover {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "TMPDIR="+dir)
	process := fixture.Process(t, cmd)
	return failover{Process: process, pid: cmd.Process.Pid, dir: dir}
}

func (f failover) waitFor(t *testing.T, pattern string) []string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	match, err := f.WaitOutput(ctx, regexp.MustCompile(pattern))
	require.NoError(t, err)
	return match
}

// interrupt signals the whole process group, as a terminal does.
func (f failover) interrupt(t *testing.T) {
	t.Helper()
	require.NoError(t, syscall.Kill(-f.pid, syscall.SIGINT))
	require.Equal(t, 130, wait(t, f.Process))
	f.requireNothingLeft(t)
}

func (f failover) processes() (found []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd") // the pattern is well-formed
	for _, link := range links {
		if dir, _ := os.Readlink(link); dir == f.dir {
			found = append(found, filepath.Dir(link))
		}
	}
	return found
}

func (f failover) requireNothingLeft(t *testing.T) {
	t.Helper()
	require.Empty(t, f.processes())
	files, err := os.ReadDir(f.dir)
	require.NoError(t, err)
	require.Empty(t, files)
}

func TestFailoverPlaysEverySceneWithNoDuplicate(t *testing.T) {
	fixture.NeedZooKeeper(t)
	// Before Parallel, so that its minute passes while the other tests run.
	run := startFailover(t, buildExample(t, "failover"))
	t.Parallel()
	require.Zero(t, wait(t, run.Process))
	run.requireNothingLeft(t)

	story := strings.Join(strings.Fields(run.Stdout()), " ")
	require.Regexp(t, strings.Join([]string{
		`[1-9]\d*k IDs/s \| a: w\d`,
		`kill -9 a\.`,
		`Server \d is the new leader`,
		`a refuses to start: the clock is behind`,
		`b refuses`, `d has taken over worker \d`, `b has recovered`,
		`kill -9 all three servers`, `Every node has renewed`,
		`IDs [1-9][\d,]{6,} Duplicates 0 Errors [1-9].* refused by b.* Longest stall \d`,
	}, ".*"), story)
}

func TestFailoverCleansUpOnCtrlC(t *testing.T) {
	t.Parallel()
	binary := buildExample(t, "failover")

	t.Run("containers", func(t *testing.T) {
		fixture.ZKImage(t)
		run := startFailover(t, binary)
		port := run.waitFor(t, `containers, at\s+127\.0\.0\.1:(\d+),`)[1]
		network := docker(t, "ps", "--filter", "status=running", "--format", "{{.Ports}} {{.Networks}}")
		match := regexp.MustCompile(`(?m):` + port + `->.* (\S+)$`).FindStringSubmatch(network)
		require.NotNil(t, match, "no container publishes port %s", port)
		containers := strings.Fields(docker(t, "ps", "-aq", "--filter", "network="+match[1]))
		require.Len(t, containers, 3)

		run.waitFor(t, `IDs/s`)
		run.interrupt(t)
		require.Contains(t, run.Stdout(), "Duplicates     0\n")
		for _, container := range containers {
			require.Empty(t, docker(t, "ps", "-aq", "--filter", "id="+container))
		}
		require.Empty(t, docker(t, "network", "ls", "-q", "--filter", "name="+match[1]))
	})

	t.Run("local processes", func(t *testing.T) {
		// Only to skip where there is no local ZooKeeper.
		require.NoError(t, fixture.ZooKeeper(t, testbed.ZKConfig{Backend: testbed.Local}).Close())
		run := startFailover(t, binary, "-local")
		run.waitFor(t, `(?s)local processes.*IDs/s`)
		require.GreaterOrEqual(t, len(run.processes()), 1+2+2, "the example, and the servers and nodes that it has not killed")
		run.interrupt(t)
	})
}
