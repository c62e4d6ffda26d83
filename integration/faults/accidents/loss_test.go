//go:build unix

package accidents

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// In each accident the survivors hold every worker ID of the pool, so a newcomer that joins is sure to share one.

func TestLostData(t *testing.T) {
	eachStore(t, func(t *testing.T, on store) {
		for _, accident := range []struct {
			name string
			play func(*scene)
		}{
			{"Wiped", wiped},
			{"Restored", restored},
			{"DeletedInOneOfTwoRegions", deletedInOneOfTwoRegions},
		} {
			t.Run(accident.name, func(t *testing.T) { accident.play(newScene(t, on)) })
		}
	})
}

// wiped brings the store back empty while a daemon waits for a worker ID.
func wiped(s *scene) {
	s.mustInit(s.Cluster, "0-1")
	requireFenced := s.watch(s.survivors())
	waiting := s.Start("waiting", "--workers=0-1")
	s.requireRefusal(waiting, "cluster_full")

	require.NoError(s, s.store.wipe(s.Context()))
	requireFenced(waiting)
}

// restored takes the store back to before the last deploy, when other processes had the worker IDs.
func restored(s *scene) {
	// A backup of the last few seconds shows nodes that seem alive.
	const backupAge = 5 * time.Second
	s.mustInit(s.Cluster, "0-1")
	for _, d := range s.join("old", "--no-create") {
		require.NoError(s, d.Stop(s.Context()))
	}
	backup, err := s.store.Backup(s.Context())
	require.NoError(s, err)
	aged := time.After(backupAge)
	requireFenced := s.watch(s.survivors("--no-create"))
	<-aged

	require.NoError(s, s.store.Restore(s.Context(), backup))
	requireFenced(s.Start("newcomer", "--no-create"))
}

// deletedInOneOfTwoRegions has daemons that know their range from the store alone.
// A newcomer that created the cluster would give it all worker IDs.
func deletedInOneOfTwoRegions(s *scene) {
	west := "west-" + s.Cluster
	s.mustInit(west, "0-1")
	s.mustInit(s.Cluster, "2-3")
	neighbours := []*fleet.Daemon{s.Start("west-1", "--cluster", west), s.Start("west-2", "--cluster", west)}
	requireFenced := s.watch(s.survivors())
	s.AwaitIssuing(neighbours...)

	require.NoError(s, s.store.deleteCluster(s.Context(), s.Cluster))
	requireFenced(s.Start("newcomer"))
	s.mustInit(s.Cluster, "2-3")
	require.Equal(s, 1, s.initCluster(s.Cluster, "0-1023").ExitCode)
	for _, d := range neighbours {
		losses, err := d.Metric(s.Context(), "sfnode_store_losses_total")
		require.NoError(s, err)
		require.Zero(s, losses, "%s has lost nothing", d.Name)
	}
}

// This is the case that G6 leaves out. It also shows that the other tests can fail.
func TestWithNoSurvivorInReachAFullPoolRepeatsIDs(t *testing.T) {
	t.Parallel()
	s := newScene(t, startZooKeeper(t))
	s.MayRepeat = true
	s.mustInit(s.Cluster, "0-1")
	for _, d := range s.join("survivor") {
		d.Network.Cut()
	}

	require.NoError(t, s.store.deleteCluster(t.Context(), s.Cluster))
	newcomer := s.Start("newcomer", "--workers=0-1")
	for ctx := fixture.Context(t); s.Fleet.Report().Duplicates == 0; {
		require.NoError(t, newcomer.AwaitIDs(ctx, batch), "no duplicate was found")
	}
}
