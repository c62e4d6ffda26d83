package release_test

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

func TestTheHostsArchiveServesIDs(t *testing.T) {
	t.Parallel()
	dist := filepath.Join(t.TempDir(), "with space")
	newShell(root, "DIST="+dist).run(t, "scripts/release.sh", version, runtime.GOOS+"/"+runtime.GOARCH)

	name := fmt.Sprintf("sfnode_%s_%s_%s", version, runtime.GOOS, runtime.GOARCH)
	archive := name + ".tar.gz"
	packed, err := os.ReadFile(filepath.Join(dist, archive))
	require.NoError(t, err)
	require.Equal(t, fmt.Sprintf("%x  %s\n", sha256.Sum256(packed), archive), fixture.Read(t, filepath.Join(dist, "SHA256SUMS")))

	newShell(dist).run(t, "tar", "-xzf", archive)
	for _, file := range []string{"LICENSE", "README.md", "docs/how-to/operations.md", "deploy/alerts.yml", "deploy/dashboard.json"} {
		require.Equal(t, fixture.Read(t, filepath.Join(root, file)), fixture.Read(t, filepath.Join(dist, name, file)))
	}
	require.Contains(t, fixture.Read(t, filepath.Join(dist, name, "THIRD_PARTY_LICENSES")), "github.com/go-zookeeper/zk@")
	binary := filepath.Join(dist, name, "sfnode")
	if runtime.GOOS == "linux" {
		executable, err := elf.Open(binary)
		require.NoError(t, err)
		defer executable.Close()
		require.Nil(t, executable.Section(".interp"), "a static binary needs no loader")
	}
	checkMainJob(t, binary)
}

func TestReleaseRefusesBadArgumentsBeforeItBuilds(t *testing.T) {
	dist := t.TempDir()
	for want, args := range map[string][]string{
		"the version is ''":            {},
		"the version is 'linux/amd64'": {"linux/amd64"},
		"the version is 'v1.2.3 b'":    {"v1.2.3 b"},
		"unknown target 'linux/arm'":   {version, "linux/amd64", "linux/arm"},
	} {
		result := fixture.Run(t, newShell(root, "DIST="+dist).command("scripts/release.sh", args...))
		require.Equal(t, 1, result.ExitCode)
		require.Contains(t, result.Stderr, want)
	}
	files, err := os.ReadDir(dist)
	require.NoError(t, err)
	require.Empty(t, files)
}
