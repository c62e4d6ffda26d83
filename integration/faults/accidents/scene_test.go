//go:build unix

package accidents

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const (
	// A tick's first sequence number is under 1,024, so two such batches of one tick and worker ID always overlap.
	batch = 1100
	pace  = 50 * time.Millisecond
	// A new daemon's reservation is 30 s, and a slow machine takes longer to restart a server.
	outlastRestore = "--min-reservation=10m"
)

func TestMain(m *testing.M) {
	fixture.SideBySide(6)
	os.Exit(m.Run())
}

// scene is one accident's daemons.
type scene struct {
	*fixture.Scene
	store store
}

func newScene(t *testing.T, on store) *scene {
	return &scene{fixture.NewScene(t, fleet.Config{Servers: []string{on.Addr()}, StoreURL: on.url, Batch: batch, Pace: pace}), on}
}

// initCluster runs sfnode cluster init, which also checks the settings of a cluster that exists.
func (s *scene) initCluster(cluster, workers string) fixture.Result {
	return fixture.Run(s, fixture.Sfnode(s.T, slices.Concat([]string{"cluster", "init", "--cluster", cluster, "--workers", workers}, s.store.flags())...))
}

func (s *scene) mustInit(cluster, workers string) {
	s.Helper()
	result := s.initCluster(cluster, workers)
	require.Zero(s, result.ExitCode, result.Stderr)
}

// join starts two daemons, which fill a pool of two, and waits until they issue.
func (s *scene) join(name string, flags ...string) []*fleet.Daemon {
	s.Helper()
	pair := []*fleet.Daemon{s.Start(name+"-1", flags...), s.Start(name+"-2", flags...)}
	s.AwaitIssuing(pair...)
	return pair
}

// survivors is join for daemons whose reservations must outlast the accident.
func (s *scene) survivors(flags ...string) []*fleet.Daemon {
	s.Helper()
	return s.join("survivor", append(flags, outlastRestore)...)
}

// requireRefusal waits until a daemon that has yet to issue refuses with this code.
func (s *scene) requireRefusal(d *fleet.Daemon, code string) {
	s.Helper()
	s.AwaitRefusal(d, code)
	require.Zero(s, d.Stats().IDs, "%s joined as worker %d", d.Name, d.Stats().Worker)
}

// watch returns the check of G6: the newcomer is fenced out, and the survivors
// report the loss and issue on, with their worker IDs and no failed request.
func (s *scene) watch(survivors []*fleet.Daemon) (requireFenced func(newcomer *fleet.Daemon)) {
	requireUndisturbed := s.Watch(survivors...)
	return func(newcomer *fleet.Daemon) {
		s.Helper()
		s.requireRefusal(newcomer, "fenced")
		for _, d := range survivors {
			fixture.Eventually(s, func() error {
				losses, err := d.Metric(s.Context(), "sfnode_store_losses_total")
				if err == nil && losses == 0 {
					err = fmt.Errorf("%s has counted no loss", d.Name)
				}
				return err
			})
			fixture.AwaitOutput(s, d.Process, fmt.Sprintf(`\[ERROR\].*the store lost data.*worker=%d\b`, d.Stats().Worker))
		}
		requireUndisturbed()
		s.requireRefusal(newcomer, "fenced")
	}
}
