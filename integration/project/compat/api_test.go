package compat

import (
	"bytes"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
var publicTrees = []string{"./coordinator/...", "./kerberos/...", "./lease/...", "./node/...", "./segment/...", "./sequencezk/...", "./snowflake/...", "./store/..."}

// loadAPI compiles the public packages of the module in dir, and reads their types.
func loadAPI(t *testing.T, dir string) *apidiff.Module {
	t.Helper()
	// With the settings of a release, whose packages are in the build cache already.
	list := exec.CommandContext(t.Context(), "go", slices.Concat(
		[]string{"list", "-trimpath", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, publicTrees)...)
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

// changedName finds the package and the last name in a message such as "./node.(*Node).Next: removed".
var changedName = regexp.MustCompile(`^(?:\S*/)?(\w+)\.(?:\S*\.)?(\w+)[:,]`)

var (
	retyped     = regexp.MustCompile(`: changed from (.*) to (.*)$`)
	recordsHome = regexp.MustCompile(`[\w./-]+\.Record\b`)
)

// onlyMovesRecord is for apidiff, which takes segment.Record for a new type since it is an alias. The test compares its fields.
func onlyMovesRecord(message string) bool {
	sides := retyped.FindStringSubmatch(recordsHome.ReplaceAllString(message, "Record"))
	return sides != nil && sides[1] == sides[2] && strings.Contains(sides[1], "Record")
}

func recordFields(api *apidiff.Module) string {
	i := slices.IndexFunc(api.Packages, func(pkg *types.Package) bool { return pkg.Name() == "segment" })
	return api.Packages[i].Scope().Lookup("Record").Type().Underlying().String()
}

// breaks lists the changes after which a program that follows pages may not compile.
func breaks(before, after *apidiff.Module, pages []string) (found []string) {
	for _, change := range apidiff.ModuleChanges(before, after).Changes {
		name := changedName.FindStringSubmatch(change.Message)
		shows := func(page string) bool {
			return strings.Contains(page, name[1]+".") && regexp.MustCompile("[`.]"+name[2]+`\b`).MatchString(page)
		}
		// A method that is added to an interface is on no page, and breaks every store that a user wrote.
		if !change.Compatible && !onlyMovesRecord(change.Message) && (name == nil || strings.HasSuffix(change.Message, ": added") || slices.ContainsFunc(pages, shows)) {
			found = append(found, change.Message)
		}
	}
	return found
}

func TestTheGoNamesInTheReleasedManualAreIntact(t *testing.T) {
	t.Parallel()
	dir := fixture.ReleaseDir(t)
	files, err := filepath.Glob(filepath.Join(dir, "docs/*/*.md"))
	require.NoError(t, err)
	var pages []string
	for _, file := range append(files, filepath.Join(dir, "README.md")) {
		page, err := os.ReadFile(file)
		require.NoError(t, err)
		pages = append(pages, string(page))
	}
	released, today := loadAPI(t, dir), loadAPI(t, root)
	require.Empty(t, breaks(released, today, pages))
	assert.Equal(t, recordFields(released), recordFields(today))
	assert.False(t, onlyMovesRecord("./segment.Store.List: changed from func() []Record to func() []*Record"))

	emptied := &apidiff.Module{Path: module}
	for _, pkg := range released.Packages {
		emptied.Packages = append(emptied.Packages, types.NewPackage(pkg.Path(), pkg.Name()))
	}
	found := breaks(released, emptied, pages)
	assert.Contains(t, found, "./node.Join: removed")
	assert.NotContains(t, found, "./store/zk.Counters: removed", "no page shows it")
}
