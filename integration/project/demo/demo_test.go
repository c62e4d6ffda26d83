// Package demo_test runs the examples and the compose stack as a user would.
package demo_test

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/snowflake"
)

const (
	root = "../../.."
	// patience allows for compiling with an empty cache on a busy machine.
	patience = 8 * time.Minute
)

// output runs cmd, in clean-ups too, and returns what it printed. It must succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	return strings.TrimSpace(fixture.SlowOutput(t, cmd))
}

func wait(t *testing.T, process *testbed.Process) (exitCode int) {
	t.Helper()
	defer process.Kill()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	code, err := process.Wait(ctx)
	require.NoError(t, err)
	return code
}

func docker(t *testing.T, args ...string) string {
	t.Helper()
	return output(t, exec.Command("docker", args...))
}

func buildExample(t *testing.T, name string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), name)
	output(t, testbed.GoBuild(t.Context(), "-ldflags=-s -w", "-o", binary, root+"/examples/"+name))
	return binary
}

func TestEmbedPrintsANewIDEachTime(t *testing.T) {
	t.Parallel()
	binary := buildExample(t, "embed")
	server := fixture.ZooKeeper(t, testbed.ZKConfig{})
	var last snowflake.ID
	for range 2 {
		var id snowflake.ID
		require.NoError(t, id.UnmarshalText([]byte(output(t, exec.Command(binary, server.Addr())))))
		require.Greater(t, id, last)
		last = id
	}
}
