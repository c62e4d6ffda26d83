package sequences

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const tornBatch = 1000

// Before 3.5.5, a snapshot that begins during a multi can hold half of it, and
// claim all. The test draws until the server has written such a snapshot, and
// restarts it from that one, as if it had died before it wrote the next.
func TestZooKeeper34RepeatsNoIDAfterATornSnapshot(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server, err := testbed.StartOldZooKeeper(t.Context(), testbed.ServerConfig{Settings: []string{"dataDir=" + dir, "snapCount=4", "forceSync=no", "preAllocSize=64"}})
	fixture.Must(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })

	client, ids := connect(t, server.Addr()), make([]int64, tornBatch)
	var path, torn string
	// A later batch would hide the tear, so each has a sequence of its own.
	for batches := 0; torn == ""; batches++ {
		if batches == 1000 {
			t.Skip("the server tore none of 1,000 batches")
		}
		for _, old := range snapshots(t, dir) {
			require.NoError(t, os.Remove(old))
		}
		path = freshPath()
		require.NoError(t, client.Create(fixture.Context(t), path))
		require.NoError(t, openOn(t, client, path).Fill(fixture.Context(t), ids))
		for _, snapshot := range snapshots(t, dir) {
			if isTorn(t, snapshot, path) {
				torn = snapshot
			}
		}
	}
	require.NoError(t, client.Close())
	require.NoError(t, server.Kill(t.Context()))
	for _, snapshot := range snapshots(t, dir) {
		if snapshot != torn {
			require.NoError(t, os.Remove(snapshot))
		}
	}
	require.NoError(t, server.Start(t.Context()))
	awaitID(t, open(t, server.Addr(), path), ids[tornBatch-1]+1)
}

func snapshots(t *testing.T, dir string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "version-2", "snapshot.*"))
	require.NoError(t, err)
	return files
}

// isTorn reports a whole snapshot that claims the sequence's batch, and holds only a part of it.
func isTorn(t *testing.T, snapshot, path string) bool {
	t.Helper()
	data, err := os.ReadFile(snapshot)
	require.NoError(t, err)
	claimed, err := strconv.ParseInt(strings.TrimPrefix(filepath.Ext(snapshot), "."), 16, 64)
	require.NoError(t, err)
	// A znode is its path, its data (here only a length), its ACL and its stat. A snapshot ends in a checksum and "/".
	_, rest, found := bytes.Cut(data, append(binary.BigEndian.AppendUint32(nil, uint32(len(path))), path...))
	var znode struct {
		DataLength                      int32
		ACL, Czxid, Mzxid, Ctime, Mtime int64
		Version, Creates, ACLVersion    int32
		EphemeralOwner, LastChildZxid   int64
	}
	slash := []byte("\x00\x00\x00\x01/")
	whole := bytes.HasSuffix(data, slash) && bytes.HasSuffix(data[:len(data)-len(slash)-8], slash)
	return found && whole && binary.Read(bytes.NewReader(rest), binary.BigEndian, &znode) == nil &&
		1 < znode.Creates && znode.Creates < tornBatch-1 && znode.LastChildZxid <= claimed
}
