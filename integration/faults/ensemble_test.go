//go:build unix

package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// roles returns the indexes of the leader and of the followers.
func (s *scene) roles() (leader int, followers [2]int) {
	s.Helper()
	server, err := s.ensemble.Leader(s.ctx())
	s.must(err)
	leader = slices.Index(s.ensemble.Servers(), server)
	return leader, [2]int{(leader + 1) % 3, (leader + 2) % 3}
}

// observeThrough keeps the raw client off a server that is about to fail, where it would hang.
func (s *scene) observeThrough(server int) {
	s.observer = fixture.Conn(s, s.ensemble.Addrs()[server])
}

// leaderElection has a daemon on each server, so one of them loses its very own.
func leaderElection(strike func(*testbed.ZooKeeper, context.Context) error) func(*scene) {
	return func(s *scene) {
		s.open(4)
		for server := range 3 {
			d := s.Prepare(fmt.Sprint("node-", server))
			d.Network.Only(server)
			s.must(d.Start(s.ctx()))
		}
		members := s.Daemons
		s.AwaitIssuing(members...)
		for _, d := range members {
			s.must(d.Network.Heal())
		}
		leader, followers := s.roles()
		requireUndisturbed := s.Watch(members...)

		s.must(strike(s.ensemble.Servers()[leader], s.ctx()))
		successor, _ := s.roles()
		require.Contains(s, followers, successor)
		s.observeThrough(successor)
		s.awaitRenewal(members...)
		s.join("newcomer")
		requireUndisturbed()
	}
}

func quorumLost(s *scene) {
	s.open(3)
	settled, brief := s.Start("settled"), s.Start("brief", shortBudget)
	s.AwaitIssuing(settled, brief)
	leader, followers := s.roles()
	requireUndisturbed := s.Watch(settled)

	// The leader lives on, and for a while it still answers reads.
	for _, follower := range followers {
		s.must(s.ensemble.Servers()[follower].Kill(s.ctx()))
	}
	newcomer := s.Start("newcomer")
	s.awaitReservationEnd(brief)
	s.AwaitRefusal(newcomer, "unavailable")
	requireUndisturbed()
	require.Zero(s, newcomer.Stats().IDs)

	s.must(s.ensemble.Servers()[followers[0]].Start(s.Context()))
	s.roles()
	s.observeThrough(leader)
	s.AwaitIssuing(settled, brief, newcomer)
	s.awaitRenewal(settled, brief, newcomer)
}

// frozenServer lets a joining daemon meet a server that accepts its connection
// and never answers the handshake.
func frozenServer(s *scene) {
	s.open(2)
	leader, followers := s.roles()
	s.observeThrough(leader)
	running := s.Prepare("running")
	running.Network.Only(followers[0])
	s.must(running.Start(s.ctx()))
	s.AwaitIssuing(running)
	s.must(running.Network.Heal())
	requireUndisturbed := s.Watch(running)

	s.must(s.ensemble.Servers()[followers[0]].Freeze(s.ctx()))
	joining := s.Prepare("joining", "--zk-session-timeout=60s")
	link := joining.Network.Only(followers[0])
	s.must(joining.Start(s.ctx()))
	fixture.Eventually(s, func() error {
		if link.Accepted() == 0 {
			return errors.New("it has not tried the frozen server")
		}
		return nil
	})
	s.must(joining.Network.Heal())
	s.AwaitIssuing(joining)
	s.awaitRenewal(running)
	s.awaitConnections(fleet.Network{link}, 0)
	requireUndisturbed()
}
