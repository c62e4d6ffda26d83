//go:build unix

package faults

import (
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// sideBySide is how many scenarios run at once. They mostly wait, so it is more
// than t.Parallel would allow on a small machine.
const sideBySide = 4

func TestFaults(t *testing.T) {
	ensemble := fixture.Ensemble(t, testbed.ZKConfig{
		Seed: []testbed.Znode{{Path: "/sfnode"}}, // or the first create, whose reply may be dropped, would fail
	})
	run := func(name string, play func(*scene)) {
		t.Run(name, func(t *testing.T) { play(newScene(t, ensemble)) })
	}

	var together errgroup.Group
	together.SetLimit(sideBySide)
	for _, scenario := range []struct {
		name string
		play func(*scene)
	}{
		{"KillLoop", killLoop},
		{"PartitionPastReservation", partitionPastReservation},
		{"PartitionPastSession", partitionPastSession},
		{"PauseWhileWorkerIDIsTaken", pauseWhileWorkerIDIsTaken},
		{"LostHeartbeatReply", lostHeartbeatReply},
		{"LostHeartbeatReplyThenOutage", lostHeartbeatReplyThenOutage},
		{"AllSessionsOfAFullClusterExpire", allSessionsOfAFullClusterExpire},
		{"HalfAHandshake", halfAHandshake},
		{"TreeDeleted", treeDeleted},
		{"LostReplyToClusterCreate", lostCreateReply(testbed.OpMulti, "/workers")},
		{"LostReplyToMemberCreate", lostCreateReply(testbed.OpCreate, "/members/")},
		{"LostReplyToWorkerCreate", lostCreateReply(testbed.OpCreate, "/workers/")},
		{"UncoordinatedDaemonsAreCaught", uncoordinatedDaemonsAreCaught},
	} {
		together.Go(func() error {
			run(scenario.name, scenario.play)
			return nil
		})
	}
	_ = together.Wait()

	// These need the test process or the ensemble to themselves.
	run("NothingOutlivesClose", nothingOutlivesClose)
	run("FrozenServer", frozenServer)
	run("LeaderFrozen", leaderElection((*testbed.ZooKeeper).Freeze))
	run("LeaderKilled", leaderElection((*testbed.ZooKeeper).Kill))
	run("QuorumLost", quorumLost)
}
