//go:build unix

package faults

import (
	"fmt"
	"regexp"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

func partitionPastSession(s *scene) {
	s.open(1)
	holder := s.join("holder", shortSession)
	before := s.record(0)
	requireUndisturbed := s.Watch(holder)

	holder.Network.Blackhole()
	s.awaitMembers(0)
	rival := s.Start("rival", shortSession)
	s.AwaitRefusal(rival, "cluster_full")
	requireUndisturbed()
	s.must(rival.Stop(s.ctx()))
	require.Zero(s, rival.Stats().IDs)

	s.must(holder.Network.Heal())
	s.awaitRenewal(holder)
	s.awaitPinnedMembers(holder)
	require.Equal(s, before.Token, s.record(0).Token)
	requireUndisturbed()
}

func partitionPastReservation(s *scene) {
	s.open(1)
	cutOff := s.join("cut-off", shortBudget, shortSession)
	s.awaitRenewal(cutOff)
	earlier := s.record(0)
	s.awaitRenewal(cutOff) // so the earlier reservation has been acknowledged

	cutOff.Network.Blackhole()
	successor := s.Start("successor")
	ended := s.awaitReservationEnd(cutOff)
	require.GreaterOrEqual(s, ended.UnixMilli(), earlier.Until, "it gave up early")
	s.AwaitIssuing(successor)
	s.requireHandover(cutOff, 0)

	// What it sent into the partition arrives now, and must not win the worker ID back.
	requireUndisturbed := s.Watch(successor)
	s.must(cutOff.Network.Heal())
	fixture.AwaitOutput(s, cutOff.Process, "has taken worker ID")
	requireUndisturbed()
	s.requireHandover(cutOff, 0)

	s.must(successor.Stop(s.ctx()))
	s.AwaitIssuing(cutOff)
}

func allSessionsOfAFullClusterExpire(s *scene) {
	const size = 4
	s.open(size)
	for i := range size {
		s.Start(fmt.Sprint("node-", i), shortSession)
	}
	members := s.Daemons
	s.AwaitIssuing(members...)
	requireUndisturbed := s.Watch(members...)

	for _, d := range members {
		d.Network.Cut()
	}
	s.awaitMembers(0)
	outsider := s.Start("outsider", shortSession)
	s.AwaitRefusal(outsider, "cluster_full")
	for _, d := range members {
		s.must(d.Network.Heal())
	}
	s.awaitRenewal(members...)
	s.must(outsider.Stop(s.ctx()))
	s.awaitPinnedMembers(members...)
	requireUndisturbed()
	require.Zero(s, outsider.Stats().IDs)
}

// lostCreateReply gives the node the only worker ID, so that it cannot step
// around what its lost request left behind.
func lostCreateReply(op testbed.Op, pathFragment string) func(*scene) {
	return func(s *scene) {
		s.open(1)
		d := s.Prepare("node", shortBudget, shortSession)
		trap := d.Network.Only(0).DropReply(op, pathFragment)
		s.must(d.Start(s.ctx()))
		s.must(trap.Wait(s.ctx()))
		s.AwaitIssuing(d)
		s.awaitMembers(1)
		s.awaitRenewal(d)
		s.AwaitIssuing(d)
	}
}

func lostHeartbeatReply(s *scene) {
	s.open(2)
	d, bystander := s.Start("node"), s.Start("bystander")
	s.AwaitIssuing(d, bystander)
	requireUndisturbed := s.Watch(d, bystander)
	s.must(d.Network.Only(0).DropReply(testbed.OpSetData, "/workers/").Wait(s.ctx()))
	s.awaitRenewal(d)
	s.awaitMembers(2)
	requireUndisturbed()
}

func lostHeartbeatReplyThenOutage(s *scene) {
	s.open(1)
	d := s.join("node", shortBudget, shortSession)
	s.must(d.Network.Only(0).DropReplyAndCut(testbed.OpSetData, "/workers/").Wait(s.ctx()))
	unheardOf := s.record(0)

	ended := s.awaitReservationEnd(d)
	require.Less(s, ended.UnixMilli(), unheardOf.Until, "it used a reservation that was never acknowledged")
	require.Less(s, d.Stats().Latest[0], ended)

	s.must(d.Network.Heal())
	s.AwaitIssuing(d)
	require.Equal(s, unheardOf.Token, s.record(0).Token)
}

// halfAHandshake has a session so long that the library's own timeout would never help.
func halfAHandshake(s *scene) {
	s.open(1)
	d := s.Prepare("node", "--zk-session-timeout=60s")
	link := d.Network.Only(0)
	trap := link.StallHandshake()
	s.must(d.Start(s.ctx()))
	s.must(trap.WaitClosed(s.ctx()))
	s.AwaitIssuing(d)

	requireUndisturbed := s.Watch(d)
	trap = link.StallHandshake()
	link.DropConnections()
	s.must(trap.WaitClosed(s.ctx()))
	s.awaitRenewal(d)
	requireUndisturbed()
}

var reservationEnd = regexp.MustCompile(`the reservation ended at (\S+Z)`)

// awaitReservationEnd waits for a refusal, and returns the end that it names.
func (s *scene) awaitReservationEnd(d *fleet.Daemon) time.Time {
	s.Helper()
	cause := s.AwaitRefusal(d, "unavailable")
	match := reservationEnd.FindStringSubmatch(cause)
	require.NotNil(s, match, cause)
	ended, err := time.Parse(time.RFC3339, match[1])
	s.must(err)
	return ended
}
