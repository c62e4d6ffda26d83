//go:build unix

package java

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const nodeBatch = 500

// mixedCluster is Java and Go nodes under load, whose IDs are all checked.
type mixedCluster struct {
	*testing.T
	name    string
	fleet   *fleet.Fleet
	daemons []*fleet.Daemon
}

func newMixedCluster(t *testing.T, server string, workers int) *mixedCluster {
	t.Helper()
	return reachCluster(t, rand.Text(), workers, server)
}

// reachCluster is for nodes that reach a cluster through other servers than the rest.
func reachCluster(t *testing.T, name string, workers int, servers ...string) *mixedCluster {
	t.Helper()
	c := &mixedCluster{T: t, name: name}
	c.fleet = fleet.New(fleet.Config{
		Binary: fixture.Sfnode(t).Path, Servers: servers, Cluster: c.name, Workers: workers, Batch: nodeBatch, Pace: 20 * time.Millisecond,
	})
	t.Cleanup(func() {
		c.fleet.Close()
		for _, d := range c.daemons {
			if t.Failed() && d.Process != nil {
				t.Logf("%s: %+v\n%s", d.Name, d.Stats(), d.Process.Output())
			}
		}
	})
	return c
}

// prepare returns a node that has yet to start. With no program it is the Go daemon.
func (c *mixedCluster) prepare(name string, program []string, flags ...string) *fleet.Daemon {
	c.Helper()
	d, err := c.fleet.Add(fixture.Context(c), name, flags...)
	require.NoError(c, err)
	if program != nil {
		d.Program = program
	}
	c.daemons = append(c.daemons, d)
	return d
}

func (c *mixedCluster) start(name string, program []string, flags ...string) *fleet.Daemon {
	c.Helper()
	d := c.prepare(name, program, flags...)
	require.NoError(c, d.Start(fixture.Context(c)))
	return d
}

func (c *mixedCluster) awaitIssuing(daemons ...*fleet.Daemon) {
	c.Helper()
	for _, d := range daemons {
		require.NoError(c, d.AwaitIDs(fixture.Context(c), 10*nodeBatch))
	}
}

// awaitRefusal waits until d refuses with the code. It returns early with the
// checker's error if the IDs are at fault.
func (c *mixedCluster) awaitRefusal(d *fleet.Daemon, code string) error {
	c.Helper()
	ctx := fixture.Context(c)
	require.NoError(c, d.Process.Await(ctx, func() error {
		err := d.Probe(ctx)
		if refusal, is := errors.AsType[*fleet.Refusal](err); is && refusal.Code == code || c.verdict() != nil {
			return nil
		}
		return errors.Join(fmt.Errorf("%s does not refuse with %s", d.Name, code), err)
	}))
	return c.verdict()
}

// verdict is nil if no ID so far is at fault.
func (c *mixedCluster) verdict() error {
	if report := c.fleet.Report(); report.IDs > 0 {
		return report.Err(1)
	}
	return nil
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
