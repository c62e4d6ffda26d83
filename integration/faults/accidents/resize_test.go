//go:build unix

package accidents

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

func (s *scene) mustResize(workers string) string {
	s.Helper()
	args := []string{"cluster", "resize", "--cluster", s.Cluster, "--workers", workers, "--max-clock-skew=100ms"}
	result := fixture.Run(s, fixture.Sfnode(s.T, slices.Concat(args, s.store.flags())...))
	require.Zero(s, result.ExitCode, result.Stderr)
	return result.Stdout
}

// TestAResizeFailsNoCallAndOutlivesARestore moves a full pool, and gives its old worker IDs to another cluster.
func TestAResizeFailsNoCallAndOutlivesARestore(t *testing.T) {
	t.Parallel()
	eachStore(t, func(t *testing.T, on store) {
		s := newScene(t, on)
		s.mustInit(s.Cluster, "0-1")
		before, err := on.Backup(t.Context())
		require.NoError(t, err)
		movers := s.join("mover", "--workers=0-1", outlastRestore)
		stats := []fleet.Stats{movers[0].Stats(), movers[1].Stats()}

		require.Contains(t, s.mustResize("2-3"), "Another cluster may use those worker IDs now")
		others := s.join("other", "--cluster=other", "--workers=0-1", outlastRestore)
		s.AwaitIssuing(movers...)
		for i, d := range movers {
			now := d.Stats()
			assert.Equal(t, stats[i].Errors, now.Errors, "%s failed a request: %v", d.Name, now.LastError)
			assert.Equal(t, stats[i].Claims+1, now.Claims, d.Name)
			assert.Contains(t, []int{2, 3}, now.Worker, d.Name)
		}

		// A node whose settings still have the old range restarts into the new one.
		require.NoError(t, movers[0].Stop(t.Context()))
		require.NoError(t, movers[0].Start(t.Context()))
		s.AwaitIssuing(movers[0])
		fixture.AwaitOutput(t, movers[0].Process, "the cluster was resized")

		requireFenced := s.watch(movers[1:])
		require.NoError(t, on.Restore(t.Context(), before))
		fixture.Eventually(t, func() error {
			if result := s.initCluster(s.Cluster, "2-3"); result.ExitCode != 0 {
				return errors.New(result.Stderr)
			}
			return nil
		})
		requireFenced(s.Start("newcomer", "--workers=0-1"))
		s.AwaitIssuing(slices.Concat(movers, others)...)
		require.Equal(t, []int{0, 1, 2, 3}, s.Fleet.Report().Workers)
	})
}
