//go:build unix

package java

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// mixedCluster is Java and Go nodes under load, whose IDs are all checked.
type mixedCluster struct {
	*fixture.Scene
}

func newMixedCluster(t *testing.T, server string, workers int) *mixedCluster {
	t.Helper()
	return reachCluster(t, rand.Text(), workers, server)
}

// reachCluster is for nodes that reach a cluster through other servers than the rest.
func reachCluster(t *testing.T, name string, workers int, servers ...string) *mixedCluster {
	t.Helper()
	c := &mixedCluster{fixture.NewScene(t, fleet.Config{Servers: servers, Cluster: name, Workers: workers, Batch: 500, Pace: 20 * time.Millisecond})}
	c.MinIDs = 0 // on some ways to a cluster, every node is refused
	return c
}

// prepare returns a node that has yet to start. With no program it is the Go daemon.
func (c *mixedCluster) prepare(name string, program []string, flags ...string) *fleet.Daemon {
	c.Helper()
	d := c.Prepare(name, flags...)
	if program != nil {
		d.Program = program
	}
	return d
}

func (c *mixedCluster) start(name string, program []string, flags ...string) *fleet.Daemon {
	c.Helper()
	d := c.prepare(name, program, flags...)
	require.NoError(c, d.Start(fixture.Context(c)))
	return d
}

func (c *mixedCluster) awaitOutput(d *fleet.Daemon, pattern string) {
	c.Helper()
	fixture.AwaitOutput(c, d.Process, pattern)
}

// wallClock is a file that says how wrong a Java node's wall clock is.
type wallClock string

func newWallClock(t *testing.T, offset time.Duration) wallClock {
	t.Helper()
	clock := wallClock(filepath.Join(t.TempDir(), "clock"))
	clock.set(t, offset)
	return clock
}

func (c wallClock) option() string { return "-Dsfnode.clock=" + string(c) }

func (c wallClock) set(t *testing.T, offset time.Duration) {
	t.Helper()
	next := string(c) + ".next"
	require.NoError(t, errors.Join(os.WriteFile(next, []byte(strconv.FormatInt(offset.Milliseconds(), 10)), 0o600), os.Rename(next, string(c))))
}
