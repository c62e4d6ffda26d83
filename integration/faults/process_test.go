//go:build unix

package faults

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

func pauseWhileWorkerIDIsTaken(s *scene) {
	s.open(2)
	bystander := s.join("bystander")
	sleeper := s.join("sleeper", shortBudget, shortSession)
	taken := sleeper.Stats().Worker

	s.must(sleeper.Process.Freeze())
	successor := s.join("successor")
	require.Equal(s, taken, successor.Stats().Worker)
	s.must(bystander.Stop(s.ctx()))

	// A request has been waiting for it all this time.
	requireUndisturbed := s.Watch(successor)
	s.must(sleeper.Process.Thaw())
	s.AwaitIssuing(sleeper)
	require.Equal(s, bystander.Stats().Worker, sleeper.Stats().Worker)
	s.requireHandover(sleeper, taken)
	requireUndisturbed()
}

// killLoop runs twelve processes that issue on three worker IDs, and kills as
// many more at some point of their joining.
func killLoop(s *scene) {
	const rounds = 6
	s.open(4)
	witness := s.join("witness")
	requireUndisturbed := s.Watch(witness)
	// On a busy machine a heartbeat can take a second, and a reservation must outlast it.
	flags := []string{"--outage-budget=4s", "--zk-session-timeout=2s"}
	victims := []*fleet.Daemon{s.Prepare("victim-1", flags...), s.Prepare("victim-2", flags...)}
	random := rand.New(rand.NewPCG(1, 2))
	for range rounds {
		for _, d := range victims {
			s.must(d.Start(s.ctx()))
			time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
			d.Kill()
			s.must(d.Start(s.ctx()))
		}
		s.AwaitIssuing(victims...)
		for _, d := range victims {
			d.Kill()
		}
	}
	requireUndisturbed()
	s.awaitMembers(1)
}

// treeDeleted leaves a worker ID free, so the newcomer is refused by the fence alone.
func treeDeleted(s *scene) {
	s.open(3)
	members := []*fleet.Daemon{s.Start("node-1"), s.Start("node-2")}
	s.AwaitIssuing(members...)
	requireUndisturbed := s.Watch(members...)

	fixture.Wipe(s, s.observer, s.root())
	newcomer := s.Start("newcomer")
	for _, d := range members {
		fixture.AwaitOutput(s, d.Process, `\[ERROR\].*the store lost data`)
		require.Equal(s, d.Name, s.record(d.Stats().Worker).Name)
	}
	s.AwaitRefusal(newcomer, "fenced")
	s.awaitPinnedMembers(members...)
	requireUndisturbed()
	require.Zero(s, newcomer.Stats().IDs)
}

// uncoordinatedDaemonsAreCaught shows that the other scenarios can fail: two
// daemons in different clusters both take worker ID 0.
func uncoordinatedDaemonsAreCaught(s *scene) {
	s.open(1)
	s.MayRepeat = true
	s.AwaitIssuing(s.Start("here"), s.Start("elsewhere", "--cluster", s.Cluster+"-other"))
	fixture.Eventually(s, func() error {
		if s.Fleet.Report().Duplicates == 0 {
			return errors.New("no duplicate yet")
		}
		return nil
	})
	require.ErrorContains(s, s.Fleet.Report().Err(s.MinIDs), "came twice")
}

// requireHandover checks that all of a daemon's IDs with this worker ID are
// older than the time of the node that has it now.
func (s *scene) requireHandover(from *fleet.Daemon, worker int) {
	s.Helper()
	record := s.record(worker)
	require.NotEqual(s, from.Name, record.Name)
	last, issued := from.Stats().Latest[worker]
	require.True(s, issued)
	require.Less(s, last.UnixMilli(), record.From)
}

func (s *scene) awaitConnections(network fleet.Network, want int) {
	s.Helper()
	fixture.Eventually(s, func() error {
		open := 0
		for _, link := range network {
			open += link.Connections()
		}
		if open != want {
			return fmt.Errorf("%d connections are open, want %d", open, want)
		}
		return nil
	})
}
