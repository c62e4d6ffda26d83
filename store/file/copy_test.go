package file_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/store/file"
)

// runOnce starts and stops a node in directory, on a pool so small that luck cannot pass a test.
func runOnce(t *testing.T, directory, name string) (worker int, warned bool) {
	t.Helper()
	store, err := file.Open(directory)
	require.NoError(t, err)
	var log strings.Builder
	logger := hclog.New(&hclog.LoggerOptions{Output: &log})
	n, err := node.New(t.Context(), store, node.WithName(name), node.WithWorkers(0, 1), node.WithLogger(logger))
	require.NoError(t, err)
	_, err = n.Next()
	require.NoError(t, err)
	require.NoError(t, n.Close())
	return n.WorkerID(), strings.Contains(log.String(), "[WARN]  the state directory was copied")
}

func TestACopiedDirectoryWarnsAndTakesAnotherWorkerID(t *testing.T) {
	original := t.TempDir()
	worker, _ := runOnce(t, original, "api")
	for range 8 {
		copied := t.TempDir()
		require.NoError(t, os.CopyFS(copied, os.DirFS(original)))
		for _, wantWarning := range []bool{true, false} {
			got, warned := runOnce(t, copied, "api")
			assert.Equal(t, 1-worker, got)
			assert.Equal(t, wantWarning, warned)
		}
	}
	again, warned := runOnce(t, original, "api")
	assert.Equal(t, worker, again)
	assert.False(t, warned)
}

func TestAMovedDirectoryOpensAndALinkToItIsNoCopy(t *testing.T) {
	parent := t.TempDir()
	before, after, link := filepath.Join(parent, "before"), filepath.Join(parent, "after"), filepath.Join(parent, "link")
	runOnce(t, before, "api")
	require.NoError(t, os.Rename(before, after))
	worker, warned := runOnce(t, after, "renamed")
	assert.True(t, warned, "also under a new name")

	require.NoError(t, os.Symlink(after, link))
	again, warned := runOnce(t, link, "renamed")
	assert.Equal(t, worker, again)
	assert.False(t, warned)
}
