package file_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/segment"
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

func TestTheCountersOfACopyRefuseUntilTheyAreRaised(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sourceIn := func(directory string) *segment.Source {
			counters, err := file.OpenCounters(directory, "default")
			require.NoError(t, err)
			source, err := segment.New([]segment.Store{counters})
			require.NoError(t, err)
			t.Cleanup(func() { _ = source.Close() })
			return source
		}
		next := func(directory string) (int64, error) {
			counter, err := sourceIn(directory).Counter(t.Context(), "orders")
			if err != nil {
				return 0, err
			}
			return counter.Next(t.Context())
		}
		original, copied := filepath.Join(t.TempDir(), "state"), t.TempDir()
		require.NoError(t, sourceIn(original).Create(t.Context(), "orders", 1, 10))
		require.NoError(t, os.CopyFS(copied, os.DirFS(original)))
		_, err := next(copied)
		require.ErrorIs(t, err, segment.ErrRewound)
		_, err = sourceIn(copied).RaiseAll(t.Context(), 5000)
		require.NoError(t, err)
		require.NoError(t, os.Rename(original, original+"-moved"))
		for directory, want := range map[string]int64{copied: 5001, original + "-moved": 1} {
			id, err := next(directory)
			require.NoError(t, err)
			assert.Equal(t, want, id)
		}
	})
}
