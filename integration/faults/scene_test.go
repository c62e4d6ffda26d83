//go:build unix

package faults

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const (
	batch = 500
	pace  = 20 * time.Millisecond
	// stint is the traffic that shows a daemon to be issuing.
	stint = 10 * batch
	// minIDs is the least that any scenario must draw.
	minIDs = 2 * stint

	// A daemon without a short budget has 30 s reserved, so a busy machine cannot
	// make it refuse. Only such daemons are required to give no error.
	shortBudget  = "--outage-budget=3s"
	shortSession = "--zk-session-timeout=2s"
)

// scene is one scenario's cluster. When it ends, every ID is checked.
type scene struct {
	*testing.T
	ensemble *testbed.Ensemble
	cluster  string
	fleet    *fleet.Fleet
	daemons  []*fleet.Daemon
	observer *zk.Conn

	wantDuplicates bool
}

func newScene(t *testing.T, ensemble *testbed.Ensemble) *scene {
	require.NoError(t, ensemble.Start(t.Context()), "repair what the last scenario broke")
	return &scene{T: t, ensemble: ensemble, cluster: rand.Text()}
}

// open makes the cluster's fleet, with a pool of that many worker IDs.
func (s *scene) open(workers int) {
	s.observer = fixture.Conn(s, s.ensemble.Addrs()...)
	s.fleet = fleet.New(fleet.Config{
		Binary: fixture.Sfnode(s).Path, Servers: s.ensemble.Addrs(), Cluster: s.cluster, Workers: workers, Batch: batch, Pace: pace,
	})
	s.Cleanup(s.judge)
}

func (s *scene) judge() {
	s.fleet.Close()
	report := s.fleet.Report()
	s.Logf("%d IDs, %d duplicates, worker IDs %v", report.IDs, report.Duplicates, report.Workers)
	if s.wantDuplicates {
		assert.ErrorContains(s, report.Err(minIDs), "came twice")
	} else {
		assert.NoError(s, report.Err(minIDs))
	}
	for _, d := range s.daemons {
		assert.Zero(s, d.Stats().Garbled, "garbled replies from %s", d.Name)
	}
	for _, d := range s.daemons {
		if s.Failed() && d.Process != nil {
			s.Logf("%s: %+v\n%s", d.Name, d.Stats(), d.Process.Output())
		}
	}
}

func (s *scene) must(err error) {
	s.Helper()
	require.NoError(s, err)
}

func (s *scene) ctx() context.Context { return fixture.Context(s) }

// prepare returns a daemon that has yet to start, so that its network can be broken first.
func (s *scene) prepare(name string, flags ...string) *fleet.Daemon {
	s.Helper()
	d, err := s.fleet.Add(s.ctx(), name, flags...)
	s.must(err)
	s.daemons = append(s.daemons, d)
	return d
}

func (s *scene) start(name string, flags ...string) *fleet.Daemon {
	s.Helper()
	d := s.prepare(name, flags...)
	s.must(d.Start(s.ctx()))
	return d
}

// join starts a daemon and waits until it issues.
func (s *scene) join(name string, flags ...string) *fleet.Daemon {
	s.Helper()
	d := s.start(name, flags...)
	s.awaitIssuing(d)
	return d
}

// awaitIssuing waits until each daemon has returned a stint of new IDs.
func (s *scene) awaitIssuing(daemons ...*fleet.Daemon) {
	s.Helper()
	for _, d := range daemons {
		s.must(d.AwaitIDs(s.ctx(), stint))
	}
}

// awaitRefusal waits until the daemon refuses with this code, and returns the cause that it gives.
func (s *scene) awaitRefusal(d *fleet.Daemon, code string) (cause string) {
	s.Helper()
	var refusal *fleet.Refusal
	ctx := s.ctx()
	s.must(d.Process.Await(ctx, func() error {
		err := d.Probe(ctx)
		if !errors.As(err, &refusal) || refusal.Code != code {
			return errors.Join(fmt.Errorf("%s does not refuse with %s", d.Name, code), err)
		}
		return nil
	}))
	return refusal.Cause
}

// watch returns a check that the daemons still issue, and that since the call
// no request to them has failed and their worker IDs have not changed.
func (s *scene) watch(daemons ...*fleet.Daemon) (requireUndisturbed func()) {
	before := statsOf(daemons)
	return func() {
		s.Helper()
		s.awaitIssuing(daemons...)
		for i, now := range statsOf(daemons) {
			require.Equal(s, before[i].Errors, now.Errors, "%s failed a request: %v", daemons[i].Name, now.LastError)
			require.Equal(s, before[i].Claims, now.Claims, "%s changed its worker ID", daemons[i].Name)
		}
	}
}

func statsOf(daemons []*fleet.Daemon) []fleet.Stats {
	stats := make([]fleet.Stats, len(daemons))
	for i, d := range daemons {
		stats[i] = d.Stats()
	}
	return stats
}
