//go:build unix

package java

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// TestNodeSoak runs the soak with three Java nodes and two Go nodes. It is short, and starts
// with a loss of data. SFNODE_TEST_SOAK gives the soak other flags, such as "-ids 100000000".
func TestNodeSoak(t *testing.T) {
	t.Parallel()
	fixture.NeedZooKeeper(t)
	javaNode := systemJava(t).standIn(nodeClassPath(t), "-Dsfnode.clockSteps=true")
	dir := t.TempDir()
	soak, mixed := filepath.Join(dir, "soak"), filepath.Join(dir, "sfnode")
	fixture.SlowOutput(t, testbed.GoBuild(t.Context(), "-o", soak, root+"/integration/faults/soak"))
	script := fmt.Sprintf("#!/bin/sh\ncase \" $* \" in *\" node-\"[135]\" \"*) exec %s \"$@\" ;; esac\nexec %s \"$@\"\n",
		shellWords(javaNode...), shellWords(fixture.Sfnode(t).Path))
	require.NoError(t, os.WriteFile(mixed, []byte(script), 0o700)) //nolint:gosec // it is a program

	flags := strings.Fields(cmp.Or(os.Getenv("SFNODE_TEST_SOAK"), "-ids 1000000 -batch 500 -seed 51"))
	process := fixture.Process(t, exec.Command(soak, append(flags, "-sfnode", mixed)...))
	code, err := process.Wait(t.Context())
	t.Log(process.Output())
	require.NoError(t, err)
	require.Zero(t, code)
	// Only a Java node has no metrics.
	require.Regexp(t, `node-1 +[1-9].*reports no process_resident_memory_bytes`, process.Stdout())
}

func shellWords(words ...string) string {
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
	}
	return strings.Join(quoted, " ")
}
