package zkfacts

import (
	"crypto/rand"
	"strconv"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/coordinator"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/lease"
)

func TestWorkerIDsStayDistinctAtTheCountersCeiling(t *testing.T) {
	t.Parallel()
	addr := server(t)
	var workers []int
	for range 8 {
		workers = append(workers, join(t, addr, "ceiling").WorkerID())
	}
	require.ElementsMatch(t, []int{0, 1, 2, 3, 4, 5, 6, 7}, workers)

	conn := fixture.Conn(t, addr)
	for _, prefix := range []string{"/sfnode/ceiling/members/a", "/sfnode/ceiling/members/b"} {
		created, err := conn.Create(prefix, nil, zk.FlagEphemeralSequential, openACL)
		require.NoError(t, err)
		if testbed.ZKBefore("3.6") {
			require.Contains(t, created, prefix+"-", "the counter wraps")
		} else {
			require.Equal(t, prefix+"2147483647", created, "the counter sticks")
		}
	}
}

func TestWorkerIDFollowsTheSuffixAndNotCversion(t *testing.T) {
	t.Parallel()
	cluster := rand.Text()
	conn, members := fixture.Conn(t, server(t)), "/sfnode/"+cluster+"/members"
	for range 3 {
		require.NoError(t, join(t, server(t), cluster).Close())
	}
	n := join(t, server(t), cluster)
	names := children(t, conn, members)
	require.Len(t, names, 1)
	suffix, err := strconv.Atoi(names[0][len(names[0])-10:])
	require.NoError(t, err)
	require.Equal(t, suffix%1024, n.WorkerID())

	_, stat, err := conn.Get(members)
	require.NoError(t, err)
	require.EqualValues(t, 2*suffix+1, stat.Cversion, "it counts the deletes too")
}

func TestDataVersionsWrap(t *testing.T) {
	t.Parallel()
	conn, store := fixture.Conn(t, server(t)), openStore(t, coordinator.Config{}, server(t))

	// Our writes stay conditional where the version turns negative, and where it is -1.
	for _, key := range []string{"versions/highest", "versions/highest", "versions/set"} {
		entry := awaitGet(t, store, key)
		require.NoError(t, store.Swap(t.Context(), key, entry.Version, []byte("first")))
		require.ErrorIs(t, store.Swap(t.Context(), key, entry.Version, []byte("second")), lease.ErrConflict)
		require.ErrorIs(t, store.Delete(t.Context(), key, entry.Version), lease.ErrConflict)
		require.Equal(t, "first", string(awaitGet(t, store, key).Value))
	}
	require.NoError(t, store.Delete(t.Context(), "versions/deleted", awaitGet(t, store, "versions/deleted").Version))
	_, stat, err := conn.Get(store.Locate("versions/highest"))
	require.NoError(t, err)
	require.Negative(t, stat.Version)

	// After 2^32-1 writes it is -1, at which two writers who saw the same version both succeed.
	_, stat, err = conn.Get("/last")
	require.NoError(t, err)
	for range 2 {
		_, err = conn.Set("/last", nil, stat.Version)
		require.NoError(t, err)
	}
}
