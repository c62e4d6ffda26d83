package zkfacts

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/coordinator"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/node"
)

// With one worker ID and a long session, an orphan would make the cluster full.
func TestALostCreateLeavesNoOrphan(t *testing.T) {
	t.Parallel()
	for _, directory := range []string{"/members/", "/workers/"} {
		cluster, link := rand.Text(), fixture.Proxy(t, server(t))
		trap := link.DropReply(testbed.OpCreate, directory)
		n := join(t, link.Addr(), cluster, node.WithWorkers(0, 0), node.WithZKSessionTimeout(time.Minute))
		require.NoError(t, trap.Wait(fixture.Context(t)))

		conn := fixture.Conn(t, server(t))
		members := children(t, conn, "/sfnode/"+cluster+"/members")
		require.Len(t, members, 1)
		require.Contains(t, members[0], awaitRecordOf(t, conn, n).Token)
	}
}

func TestALostReplyIsNotReportedAsAConflict(t *testing.T) {
	t.Parallel()
	link := fixture.Proxy(t, server(t))
	store := openStore(t, coordinator.Config{}, link.Addr())
	key := newRecord(t, store)

	version := awaitGet(t, store, key).Version
	link.DropReply(testbed.OpSetData, key)
	err := store.Swap(t.Context(), key, version, []byte("new"))
	require.Error(t, err)
	require.NotErrorIs(t, err, lease.ErrConflict)
	require.Equal(t, "new", string(awaitGet(t, store, key).Value))
}

func TestAFailedMultiIsJudgedAsAWhole(t *testing.T) {
	t.Parallel()
	conn, path := fixture.Conn(t, server(t)), "/"+rand.Text()
	results, err := conn.Multi(&zk.CreateRequest{Path: path, Acl: openACL}, &zk.CheckVersionRequest{Path: path, Version: 7})
	require.ErrorIs(t, err, zk.ErrBadVersion)
	require.NoError(t, results[0].Error, "the part that was rolled back shows no error")
	exists, _, err := conn.Exists(path)
	require.NoError(t, err)
	require.False(t, exists)

	// Creating a cluster is the multi that nodes send.
	store, cluster := openStore(t, coordinator.Config{}, server(t)), rand.Text()
	require.NoError(t, store.Swap(t.Context(), cluster, 0, []byte("first")))
	require.ErrorIs(t, store.Swap(t.Context(), cluster, 0, []byte("second")), lease.ErrConflict)
	require.Equal(t, "first", string(awaitGet(t, store, cluster).Value))
}

func TestTheLibraryOpensANewSessionInSilence(t *testing.T) {
	t.Parallel()
	link, direct, path := fixture.Proxy(t, server(t)), fixture.Conn(t, server(t)), "/"+rand.Text()
	conn, err := testbed.ConnectZK(t.Context(), 3*time.Second, link.Addr())
	require.NoError(t, err)
	defer conn.Close()
	_, err = conn.Create(path, nil, zk.FlagEphemeral, openACL)
	require.NoError(t, err)
	first := conn.SessionID()

	link.Cut()
	fixture.Eventually(t, func() error {
		if _, _, err := direct.Get(path); !errors.Is(err, zk.ErrNoNode) {
			return errors.New("the session lives")
		}
		return nil
	})
	require.Equal(t, first, conn.SessionID(), "it does not know that its session has expired")

	require.NoError(t, link.Heal())
	fixture.Eventually(t, func() error {
		_, err := conn.Create(path+"-after", nil, 0, openACL)
		return err
	})
	require.NotEqual(t, first, conn.SessionID())
}

func TestALateWriteCannotUndoANewerOne(t *testing.T) {
	t.Parallel()
	link := fixture.Proxy(t, server(t))
	late, direct := openStore(t, coordinator.Config{}, link.Addr()), openStore(t, coordinator.Config{}, server(t))
	key := newRecord(t, late)

	version := awaitGet(t, late, key).Version
	link.Blackhole()
	brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, late.Swap(brief, key, version, []byte("late")), context.DeadlineExceeded)
	require.NoError(t, direct.Swap(t.Context(), key, awaitGet(t, direct, key).Version, []byte("newer")))

	require.NoError(t, link.Heal())
	// This read queues behind the late write.
	require.Equal(t, "newer", string(awaitGet(t, late, key).Value))
}

// laggingStore answers its first read as a follower would that has missed a write.
type laggingStore struct {
	lease.Store
	stale *lease.Entry
}

func (s *laggingStore) Get(ctx context.Context, key string) (lease.Entry, error) {
	if stale := s.stale; stale != nil {
		s.stale = nil
		return *stale, nil
	}
	return s.Store.Get(ctx, key)
}

func TestAStaleReadCannotWinAWorkerID(t *testing.T) {
	t.Parallel()
	store := openStore(t, coordinator.Config{}, server(t))
	key := newRecord(t, store)
	require.NoError(t, store.Swap(t.Context(), key, awaitGet(t, store, key).Version, []byte(`{"until":0}`)))
	free := awaitGet(t, store, key)
	_, err := lease.Claim(t.Context(), store, key, lease.Record{Token: "owner", From: 1000, Until: 9000}, 1000)
	require.NoError(t, err)

	_, err = lease.Claim(t.Context(), &laggingStore{store, &free}, key, lease.Record{Token: "rival", From: 1000, Until: 9000}, 1000)
	var taken *lease.TakenError
	require.ErrorAs(t, err, &taken)
	require.Equal(t, "owner", taken.Record.Token)
}

func TestALeaderWithoutQuorumAnswersReadsButExtendsNothing(t *testing.T) {
	t.Parallel()
	// The leader would otherwise step down within 3 s.
	ensemble := fixture.Ensemble(t, testbed.ZKConfig{Backend: testbed.Local, Settings: []string{"syncLimit=1200"}})
	leader, err := ensemble.Leader(t.Context())
	require.NoError(t, err)
	store := openStore(t, coordinator.Config{SessionTimeout: time.Minute}, leader.Addr())
	key := newRecord(t, store) + "0"
	held, err := lease.Claim(t.Context(), store, key, lease.Record{Token: "owner", From: 1000, Until: 2000}, 1000)
	require.NoError(t, err)

	for _, member := range ensemble.Servers() {
		if member != leader {
			require.NoError(t, member.Freeze(t.Context()))
		}
	}
	require.Contains(t, string(awaitGet(t, store, key).Value), "owner")
	brief, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	_, err = held.Renew(brief, 3000, 0)
	require.Error(t, err)
	require.EqualValues(t, 2000, held.Record().Until)
}

func TestAnOversizedRequestFailsAloneAndOursAreSmall(t *testing.T) {
	t.Parallel()
	const limit = 1<<20 - 1
	oversized := make([]byte, limit+1)
	_, err := fixture.Conn(t, server(t)).Create("/"+rand.Text(), oversized, 0, openACL)
	require.Error(t, err)

	store := openStore(t, coordinator.Config{}, server(t))
	key := newRecord(t, store)
	require.Error(t, store.Swap(t.Context(), key, 1, oversized))
	require.Equal(t, "old", string(awaitGet(t, store, key).Value))

	// No text grows more than this when it is escaped for a path or for JSON.
	longest := strings.Repeat("<", 255)
	n, err := node.JoinContext(fixture.Context(t), []string{server(t)}, node.WithAllowOverlap(), node.WithCluster(longest), node.WithName(longest), node.WithAddress(longest))
	require.NoError(t, err)
	require.NoError(t, n.Close())
}
