// Package imports_test holds the rules on which package may import which.
package imports_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const module = "github.com/sfnode/sfnode"

// graph gives each package's imports. Our own packages are written "./node".
type graph struct{ code, tests map[string][]string }

// readGraph parses every file, as go mod tidy does, so a build tag hides nothing.
func readGraph(t *testing.T) graph {
	t.Helper()
	g := graph{code: map[string][]string{}, tests: map[string][]string{}}
	root := os.DirFS("../../..")
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if entry.IsDir() {
			_, notAModule := fs.Stat(root, name+"/go.mod")
			if notAModule == nil || entry.Name() == "testdata" || strings.ContainsAny(entry.Name()[:1], "._") {
				return fs.SkipDir
			}
		}
		if entry.IsDir() || !strings.HasSuffix(name, ".go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join("../../..", name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		edges, importer := g.code, "./"+path.Dir(name)
		if strings.HasSuffix(name, "_test.go") {
			edges = g.tests
		}
		for _, spec := range file.Imports {
			imported, err := strconv.Unquote(spec.Path.Value)
			if err != nil {
				return err
			}
			edges[importer] = append(edges[importer], strings.Replace(imported, module, ".", 1))
		}
		return nil
	})
	require.NoError(t, err)
	return g
}

// built returns roots and all that they import, without looking into other modules.
func (g graph) built(roots ...string) []string {
	var reached []string
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		if !slices.Contains(reached, queue[0]) {
			reached = append(reached, queue[0])
			queue = append(queue, g.code[queue[0]]...)
		}
	}
	return reached
}

// summed returns what reaches the go.sum of a program that imports root: what
// it builds, and what the tests of all that build.
func (g graph) summed(root string) []string {
	roots := []string{root}
	for _, built := range g.built(root) {
		roots = append(roots, g.tests[built]...)
	}
	return g.built(roots...)
}

func within(pkg string, trees ...string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool { return pkg == tree || strings.HasPrefix(pkg, tree+"/") })
}

func isStandard(pkg string) bool {
	first, _, _ := strings.Cut(pkg, "/")
	return !strings.Contains(first, ".")
}
