//go:build unix

package accidents

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const (
	// A tick's first sequence number is under 1,024, so two such batches of one tick and worker ID always overlap.
	batch = 1100
	pace  = 50 * time.Millisecond
	stint = 10 * batch
	// A new daemon's reservation is 30 s, and a slow machine takes longer to restart a server.
	outlastRestore = "--min-reservation=10m"
)

func TestMain(m *testing.M) {
	fixture.SideBySide(6)
	os.Exit(m.Run())
}

// scene is one accident's daemons. When it ends, every ID is checked.
type scene struct {
	*testing.T
	store   store
	cluster string
	fleet   *fleet.Fleet
	daemons []*fleet.Daemon

	// mayRepeat is for a scene that checks the duplicates itself.
	mayRepeat bool
}

func newScene(t *testing.T, on store) *scene {
	s := &scene{T: t, store: on, cluster: rand.Text()}
	s.fleet = fleet.New(fleet.Config{
		Binary: fixture.Sfnode(t).Path, Servers: []string{on.Addr()}, StoreURL: on.url, Cluster: s.cluster, Batch: batch, Pace: pace,
	})
	t.Cleanup(s.judge)
	return s
}

func (s *scene) judge() {
	s.fleet.Close()
	report := s.fleet.Report()
	s.Logf("%d duplicates among %d IDs, worker IDs %v", report.Duplicates, report.IDs, report.Workers)
	if !s.mayRepeat {
		assert.NoError(s, report.Err(stint))
	}
	for _, d := range s.daemons {
		if s.Failed() && d.Process != nil {
			s.Logf("%s: %+v\n%s", d.Name, d.Stats(), d.Process.Output())
		}
	}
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

func (s *scene) start(name string, flags ...string) *fleet.Daemon {
	s.Helper()
	d, err := s.fleet.Add(s.Context(), name, flags...)
	require.NoError(s, err)
	s.daemons = append(s.daemons, d)
	require.NoError(s, d.Start(s.Context()))
	return d
}

// join starts two daemons, which fill a pool of two, and waits until they issue.
func (s *scene) join(name string, flags ...string) []*fleet.Daemon {
	s.Helper()
	pair := []*fleet.Daemon{s.start(name+"-1", flags...), s.start(name+"-2", flags...)}
	s.awaitIssuing(pair...)
	return pair
}

// survivors is join for daemons whose reservations must outlast the accident.
func (s *scene) survivors(flags ...string) []*fleet.Daemon {
	s.Helper()
	return s.join("survivor", append(flags, outlastRestore)...)
}

func (s *scene) awaitIssuing(daemons ...*fleet.Daemon) {
	s.Helper()
	for _, d := range daemons {
		require.NoError(s, d.AwaitIDs(fixture.Context(s), stint))
	}
}

// requireRefusal waits until a daemon that has yet to issue refuses with this code.
// One that issues gets the time to make its duplicates.
func (s *scene) requireRefusal(d *fleet.Daemon, code string) {
	s.Helper()
	ctx := fixture.Context(s)
	require.NoError(s, d.Process.Await(ctx, func() error {
		err := d.Probe(ctx)
		if refusal := new(fleet.Refusal); errors.As(err, &refusal) && refusal.Code == code || d.Stats().IDs >= 4*stint {
			return nil
		}
		return errors.Join(fmt.Errorf("%s does not refuse with %s", d.Name, code), err)
	}))
	require.Zero(s, d.Stats().IDs, "%s joined as worker %d", d.Name, d.Stats().Worker)
}

// watch returns the check of G6: the newcomer is fenced out, and the survivors
// report the loss and issue on, with their worker IDs and no failed request.
func (s *scene) watch(survivors []*fleet.Daemon) (requireFenced func(newcomer *fleet.Daemon)) {
	var before []fleet.Stats
	for _, d := range survivors {
		before = append(before, d.Stats())
	}
	return func(newcomer *fleet.Daemon) {
		s.Helper()
		s.requireRefusal(newcomer, "fenced")
		for i, d := range survivors {
			fixture.Eventually(s, func() error {
				losses, err := d.Metric(s.Context(), "sfnode_store_losses_total")
				if err == nil && losses == 0 {
					err = fmt.Errorf("%s has counted no loss", d.Name)
				}
				return err
			})
			s.awaitIssuing(d)
			fixture.AwaitOutput(s, d.Process, fmt.Sprintf(`\[ERROR\].*the store lost data.*worker=%d\b`, before[i].Worker))
			now := d.Stats()
			assert.Equal(s, before[i].Errors, now.Errors, "%s failed a request: %v", d.Name, now.LastError)
			assert.Equal(s, before[i].Claims, now.Claims, "%s changed its worker ID", d.Name)
		}
		s.requireRefusal(newcomer, "fenced")
	}
}
