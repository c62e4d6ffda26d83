//go:build unix

package faults

import (
	"context"
	"crypto/rand"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const (
	batch = 500
	pace  = 20 * time.Millisecond

	// A daemon without a short budget has 30 s reserved, so a busy machine cannot
	// make it refuse. Only such daemons are required to give no error.
	shortBudget  = "--outage-budget=3s"
	shortSession = "--zk-session-timeout=2s"
)

// scene is one scenario's cluster on the ensemble.
type scene struct {
	*fixture.Scene
	ensemble *testbed.Ensemble
	observer *zk.Conn
}

func newScene(t *testing.T, ensemble *testbed.Ensemble) *scene {
	require.NoError(t, ensemble.Start(t.Context()), "repair what the last scenario broke")
	return &scene{Scene: &fixture.Scene{T: t, Cluster: rand.Text()}, ensemble: ensemble}
}

// open makes the cluster's fleet, with a pool of that many worker IDs.
func (s *scene) open(workers int) {
	s.observer = fixture.Conn(s, s.ensemble.Addrs()...)
	s.Scene = fixture.NewScene(s.T, fleet.Config{Servers: s.ensemble.Addrs(), Cluster: s.Cluster, Workers: workers, Batch: batch, Pace: pace})
	s.MinIDs = 2 * s.Stint
}

func (s *scene) must(err error) {
	s.Helper()
	require.NoError(s, err)
}

func (s *scene) ctx() context.Context { return fixture.Context(s) }

// join starts a daemon and waits until it issues.
func (s *scene) join(name string, flags ...string) *fleet.Daemon {
	s.Helper()
	d := s.Start(name, flags...)
	s.AwaitIssuing(d)
	return d
}
