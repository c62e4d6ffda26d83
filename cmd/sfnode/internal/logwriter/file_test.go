package logwriter

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func TestReopeningLosesNoLine(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "audit")
	file, err := OpenFile(path)
	require.NoError(t, err)
	const lines, rotations = 20_000, 200
	var writer errgroup.Group
	writer.Go(func() (err error) {
		for i := 0; i < lines && err == nil; i++ {
			_, err = file.Write([]byte("line\n"))
		}
		return err
	})
	for i := range rotations {
		require.NoError(t, os.Rename(path, fmt.Sprint(path, i)))
		require.NoError(t, file.Reopen())
	}
	require.NoError(t, writer.Wait())
	require.NoError(t, file.Close())

	logs, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, logs, rotations+1)
	found := 0
	for _, log := range logs {
		text, err := os.ReadFile(filepath.Join(dir, log.Name()))
		require.NoError(t, err)
		found += strings.Count(string(text), "line\n")
	}
	require.Equal(t, lines, found)
}
