// Package sequences tests package sequencezk against real ZooKeeper servers.
package sequences

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/sequencezk"
)

var (
	sharedServer fixture.SharedZooKeeper
	pathsTaken   atomic.Int64
)

func TestMain(m *testing.M) {
	if addr := os.Getenv(victimAddrVariable); addr != "" {
		drawUntilKilled(addr, os.Getenv(victimPathVariable))
	}
	// No more, since all clients of the shared server compete for writes to one record.
	fixture.SideBySide(5)
	os.Exit(sharedServer.Run(m))
}

// shared returns the server of the tests that neither seed nor stop one.
func shared(t testing.TB) *testbed.ZooKeeper {
	t.Helper()
	return sharedServer.Server(t)
}

func freshPath() string { return fmt.Sprintf("/counter-%d", pathsTaken.Add(1)) }

// created makes a sequence on the shared server.
func created(t testing.TB) (addr, path string) {
	t.Helper()
	addr, path = shared(t).Addr(), freshPath()
	fixture.Must(t, sequencezk.Create([]string{addr}, path))
	return addr, path
}

func connect(t testing.TB, addr string, options ...sequencezk.Option) *sequencezk.Client {
	t.Helper()
	client, err := sequencezk.Connect([]string{addr}, options...)
	fixture.Must(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

func open(t testing.TB, addr, path string, options ...sequencezk.Option) *sequencezk.Sequence {
	t.Helper()
	sequence, err := sequencezk.Open([]string{addr}, path, options...)
	fixture.Must(t, err)
	t.Cleanup(func() { sequence.Close() })
	return sequence
}

func wantNext(t testing.TB, sequence *sequencezk.Sequence, want int64) {
	t.Helper()
	id, err := sequence.Next(t.Context())
	require.NoError(t, err)
	require.Equal(t, want, id)
}

func wantFill(t testing.TB, sequence *sequencezk.Sequence, first int64, count int) {
	t.Helper()
	ids := make([]int64, count)
	fixture.Must(t, sequence.Fill(t.Context(), ids))
	for i, id := range ids {
		require.Equal(t, first+int64(i), id)
	}
}

// wantNoIDs checks that both ways of drawing fail with want, and leave nothing usable.
func wantNoIDs(ctx context.Context, t testing.TB, sequence *sequencezk.Sequence, want error) {
	t.Helper()
	id, err := sequence.Next(ctx)
	require.ErrorIs(t, err, want)
	ids := []int64{7, 7, 7}
	require.ErrorIs(t, sequence.Fill(ctx, ids), want)
	require.Zero(t, id)
	require.Zero(t, slices.Max(ids))
}

func createZnode(t testing.TB, conn *zk.Conn, path string, flags int32) string {
	t.Helper()
	name, err := conn.Create(path, nil, flags, zk.WorldACL(zk.PermAll))
	fixture.Must(t, err)
	return name
}

func awaitChildren(t testing.TB, conn *zk.Conn, path string, want ...string) {
	t.Helper()
	fixture.Eventually(t, func() error {
		names, _, err := conn.Children(path)
		if slices.Sort(names); err == nil && !slices.Equal(names, want) {
			return fmt.Errorf("%s has the children %q; want %q", path, names, want)
		}
		return err
	})
}

func openOn(t testing.TB, client *sequencezk.Client, path string) *sequencezk.Sequence {
	t.Helper()
	sequence, err := client.Open(t.Context(), path)
	fixture.Must(t, err)
	return sequence
}
