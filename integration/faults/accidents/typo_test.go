//go:build unix

package accidents

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

func TestMistyped(t *testing.T) {
	eachStore(t, func(t *testing.T, on store) {
		t.Run("ByDefault", func(t *testing.T) {
			mistypedAndRefused(newScene(t, on), "--allow-overlap=false", "could issue the same IDs as")
		})
		t.Run("WithNoCreate", func(t *testing.T) { mistypedAndRefused(newScene(t, on), "--no-create", "does not exist") })
		t.Run("WithAllowOverlap", func(t *testing.T) { mistypedWithCreate(newScene(t, on)) })
	})
}

// typos returns the flags of daemons that each miss the scene's cluster in another way.
func (s *scene) typos(count int) (typos [][]string) {
	for i := range count {
		if s.store.url == nil && i%2 == 1 {
			typos = append(typos, []string{"--zk", fmt.Sprint(s.store.Addr(), "/typo", i, s.Cluster)})
		} else {
			typos = append(typos, []string{"--cluster", fmt.Sprint("typo", i, s.Cluster)})
		}
	}
	return typos
}

func mistypedAndRefused(s *scene, flag, cause string) {
	s.mustInit(s.Cluster, "0-1")
	var strays []*fleet.Daemon
	for i, typo := range s.typos(2) {
		strays = append(strays, s.Start(fmt.Sprint("stray-", i), append(typo, flag)...))
	}
	s.join("right", flag)
	for _, d := range strays {
		assert.Equal(s, 1, fixture.ExitCode(s, d.Process))
		assert.Contains(s, d.Process.Output(), cause)
		assert.Zero(s, d.Stats().IDs)
	}
}

// mistypedWithCreate makes new clusters. Each says so, and starts at a worker ID of its own choice.
func mistypedWithCreate(s *scene) {
	s.mustInit(s.Cluster, "0-1023")
	var strays []*fleet.Daemon
	for i, typo := range s.typos(4) {
		strays = append(strays, s.Start(fmt.Sprint("stray-", i), append(typo, "--allow-overlap")...))
	}
	s.AwaitIssuing(strays...)
	for _, d := range strays {
		fixture.AwaitOutput(s, d.Process, `\[WARN\].*created a new cluster.*overlaps=`)
	}
	// Two of four draws from 1,024 are equal once in 170 runs; under three values come once in 150,000.
	workers := s.Fleet.Report().Workers
	s.MayRepeat = len(workers) < len(strays)
	assert.GreaterOrEqual(s, len(workers), 3, "worker IDs %v", workers)
}
