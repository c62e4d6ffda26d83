package imports_test

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// rule forbids the packages that it governs to reach certain others.
type rule struct {
	name    string
	governs func(pkg string) bool
	reach   func(g graph, pkg string) []string
	forbids func(pkg, reached string) bool
	// breaches are imports that the rule must catch.
	breaches []edge
}

type edge struct {
	from, to string
	inTest   bool
}

func code(g graph, pkg string) []string { return g.built(pkg) }

func codeAndOwnTests(g graph, pkg string) []string {
	return g.built(append([]string{pkg}, g.tests[pkg]...)...)
}

// storeOf returns the store that pkg is part of, or "".
func storeOf(pkg string) string {
	if within(pkg, "./coordinator") {
		return "coordinator"
	}
	rest, inStores := strings.CutPrefix(pkg, "./store/")
	if system, _, _ := strings.Cut(rest, "/"); inStores && system != "internal" {
		return system
	}
	return ""
}

func isSuite(pkg string) bool { return path.Base(pkg) == path.Base(path.Dir(pkg))+"test" }

func rules() []rule {
	return []rule{{
		name:    "node brings only zk and hclog",
		governs: func(pkg string) bool { return pkg == "./node" },
		reach:   graph.summed,
		forbids: func(_, reached string) bool {
			return !isStandard(reached) && !within(reached, ".", "github.com/go-zookeeper/zk", "github.com/hashicorp/go-hclog")
		},
		breaches: []edge{{"./internal/cluster", "golang.org/x/sync/errgroup", false}, {"./internal/zkclient", "./store/file", true}},
	}, {
		name:     "snowflake uses the standard library only",
		governs:  func(pkg string) bool { return within(pkg, "./snowflake") },
		reach:    graph.summed,
		forbids:  func(_, reached string) bool { return !isStandard(reached) && !within(reached, "./snowflake") },
		breaches: []edge{{"./snowflake", "./lease", false}, {"./snowflake", "github.com/stretchr/testify/require", true}},
	}, {
		name:     "contracts import no store",
		governs:  func(pkg string) bool { return within(pkg, "./lease", "./segment") },
		reach:    code,
		forbids:  func(_, reached string) bool { return storeOf(reached) != "" },
		breaches: []edge{{"./segment", "./store/sql", false}, {"./lease/leasetest", "./node", false}},
	}, {
		name:    "internal packages lie below the public ones",
		governs: func(pkg string) bool { return within(pkg, "./internal") },
		reach:   code,
		forbids: func(_, reached string) bool {
			return within(reached, "./node", "./segment", "./sequencezk", "./store", "./coordinator", "./cmd")
		},
		breaches: []edge{{"./internal/cause", "./node", false}, {"./internal/journal", "./segment", false}},
	}, {
		name:     "stores import no other store",
		governs:  func(pkg string) bool { return storeOf(pkg) != "" },
		reach:    code,
		forbids:  func(pkg, reached string) bool { return storeOf(reached) != "" && storeOf(reached) != storeOf(pkg) },
		breaches: []edge{{"./store/file", "./coordinator", false}, {"./internal/statefile", "./store/redis", false}},
	}, {
		name:    "containers stay in integration and the failover example",
		governs: func(pkg string) bool { return !within(pkg, "./integration", "./examples/failover") },
		reach:   codeAndOwnTests,
		forbids: func(_, reached string) bool {
			return within(reached, "github.com/testcontainers", "github.com/moby/moby", "github.com/docker")
		},
		breaches: []edge{{"./store/file", "./integration/testbed/fixture", true}, {"./examples/embed", "./integration/testbed", false}},
	}, {
		name:     "production code does not import testing",
		governs:  func(pkg string) bool { return !isSuite(pkg) && pkg != "./integration/testbed/fixture" },
		reach:    code,
		forbids:  func(_, reached string) bool { return within(reached, "testing", "github.com/stretchr/testify") },
		breaches: []edge{{"./node", "testing/synctest", false}, {"./cmd/sfnode", "./lease/leasetest", false}},
	}, {
		name:    "examples import nothing internal",
		governs: func(pkg string) bool { return within(pkg, "./examples") },
		reach:   func(g graph, pkg string) []string { return g.code[pkg] },
		forbids: func(_, reached string) bool {
			return within(reached, ".") && strings.Contains(reached+"/", "/internal/")
		},
		breaches: []edge{{"./examples/embed", "./internal/cluster", false}},
	}, {
		name:     "the memory store, which forgets its reservations, is for tests only",
		governs:  func(pkg string) bool { return pkg != "./internal/memstore" },
		reach:    code,
		forbids:  func(_, reached string) bool { return reached == "./internal/memstore" },
		breaches: []edge{{"./cmd/sfnode", "./internal/memstore", false}},
	}}
}

func TestInternalHoldsOnlyWhatThePublicPackagesNeed(t *testing.T) {
	g := readGraph(t)
	// These are for tests alone.
	roots := []string{"./internal/memstore", "./internal/simulation", "./internal/testhome"}
	for pkg := range g.code {
		if !within(pkg, "./internal", "./cmd", "./integration", "./examples") {
			roots = append(roots, pkg)
		}
	}
	needed := g.built(roots...)
	for pkg := range g.code {
		if within(pkg, "./internal") && !slices.Contains(needed, pkg) {
			assert.Fail(t, "no public package needs "+pkg+"; move it to cmd/sfnode/internal")
		}
	}
}

func (r rule) violations(g graph) []string {
	packages := maps.Clone(g.code)
	maps.Copy(packages, g.tests)
	var found []string
	for _, pkg := range slices.Sorted(maps.Keys(packages)) {
		for _, reached := range r.reach(g, pkg) {
			if r.governs(pkg) && r.forbids(pkg, reached) {
				found = append(found, fmt.Sprintf("%s reaches %s", pkg, reached))
			}
		}
	}
	return found
}

func TestImportRules(t *testing.T) {
	g := readGraph(t)
	for _, rule := range rules() {
		assert.Empty(t, rule.violations(g), rule.name)
	}
}

func TestEachRuleCatchesABreach(t *testing.T) {
	g := readGraph(t)
	for _, rule := range rules() {
		for _, breach := range rule.breaches {
			broken := graph{code: maps.Clone(g.code), tests: maps.Clone(g.tests)}
			edges := broken.code
			if breach.inTest {
				edges = broken.tests
			}
			edges[breach.from] = append(slices.Clone(edges[breach.from]), breach.to)
			assert.Greater(t, len(rule.violations(broken)), len(rule.violations(g)), "%q misses %+v", rule.name, breach)
		}
	}
}
