package compat

import (
	"bytes"
	"encoding/json"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/exp/apidiff"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const (
	root   = "../../.."
	module = "github.com/sfnode/sfnode"
)

func TestMain(m *testing.M) {
	fixture.SideBySide(4)
	os.Exit(m.Run())
}

// publicTrees are the folders whose packages a user's program may import.
var publicTrees = []string{"./coordinator/...", "./lease/...", "./node/...", "./segment/...", "./sequencezk/...", "./snowflake/...", "./store/..."}

// loadAPI compiles the public packages of the module in dir, and reads their types.
func loadAPI(t *testing.T, dir string, buildFlags ...string) *apidiff.Module {
	t.Helper()
	// With the settings of a release, whose packages are in the build cache already.
	list := exec.CommandContext(t.Context(), "go", slices.Concat(
		[]string{"list", "-trimpath", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, buildFlags, publicTrees)...)
	var stderr bytes.Buffer
	list.Dir, list.Env, list.Stderr = dir, append(os.Environ(), "CGO_ENABLED=0"), &stderr
	listing, err := list.Output()
	require.NoError(t, err, "%s", &stderr)

	compiled := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		compiled[path] = file
	}
	reader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	var packages []*types.Package
	for _, path := range slices.Sorted(maps.Keys(compiled)) {
		if strings.HasPrefix(path, module+"/") && !strings.Contains(path, "/internal/") {
			pkg, err := reader.Import(path)
			require.NoError(t, err)
			packages = append(packages, pkg)
		}
	}
	return &apidiff.Module{Path: module, Packages: packages}
}

// breaks lists the changes after which a program written for before may not compile.
func breaks(before, after *apidiff.Module) (found []string) {
	for _, change := range apidiff.ModuleChanges(before, after).Changes {
		if !change.Compatible {
			found = append(found, change.Message)
		}
	}
	return found
}

func TestTheReleasedGoAPIIsIntact(t *testing.T) {
	t.Parallel()
	released := loadAPI(t, fixture.ReleaseDir(t))
	require.Len(t, released.Packages, 13)
	require.Empty(t, breaks(released, loadAPI(t, root)))
}

func TestABreakInTheGoAPIIsFound(t *testing.T) {
	t.Parallel()
	dir := fixture.ReleaseDir(t)
	withSource := func(source string) *apidiff.Module {
		file, overlay := filepath.Join(t.TempDir(), "extra.go"), filepath.Join(t.TempDir(), "overlay.json")
		replacements, err := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(dir, "store/zk/extra.go"): file}})
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(overlay, replacements, 0o600))
		require.NoError(t, os.WriteFile(file, []byte("package zk\n"+source), 0o600))
		return loadAPI(t, dir, "-overlay", overlay)
	}
	found := breaks(
		withSource("func Gone() {}; func Retyped(int) {}; type Grown interface{ A() }; type Harmless struct{ A int }"),
		withSource("func Retyped(int64) {}; type Grown interface{ A(); B() }; type Harmless struct{ A, B int }; func Added() {}"))
	assert.Len(t, found, 3)
	for _, want := range []string{"Gone: removed", "Retyped: changed", "Grown.B: added"} {
		assert.Contains(t, strings.Join(found, "\n"), want)
	}
}
