package neighbours

import (
	"fmt"
	"path"
	"slices"
	"testing"

	"github.com/go-zookeeper/zk"
)

// registered lists an ensemble with one Leaf node for each name.
func registered(names ...string) lister {
	children := map[string][]string{}
	for _, name := range names {
		for znode := treePath(LeafRoot, name) + "/host:8080-0000000000"; znode != "/"; znode = path.Dir(znode) {
			if parent := path.Dir(znode); !slices.Contains(children[parent], path.Base(znode)) {
				children[parent] = append(children[parent], path.Base(znode))
			}
		}
	}
	return func(znode string) ([]string, *zk.Stat) {
		count := int32(len(children[znode]))
		return children[znode], &zk.Stat{Cversion: count, NumChildren: count}
	}
}

func TestNestedNamesAreFound(t *testing.T) {
	var found []string
	for _, tree := range findLeaf(registered("team", "team/orders", "a/b/c/d", "a/b/c/d/e", "v/w/x/y/z"), LeafRoot, "team/orders", "v/w/x/y/z") {
		found = append(found, tree.Path)
	}
	if want := []string{treePath(LeafRoot, "a/b/c/d"), treePath(LeafRoot, "team"), treePath(LeafRoot, "team/orders"), treePath(LeafRoot, "v/w/x/y/z")}; !slices.Equal(found, want) {
		t.Errorf("got %q, want %q", found, want)
	}
	if trees := findLeaf(registered("team/orders"), LeafRoot); len(trees) != 1 {
		t.Errorf("with no name given: got %v, want one tree", trees)
	}
}

func TestTheSearchBelowTheFirstLevelIsBounded(t *testing.T) {
	names := []string{"orders"}
	for i := range 2 * maxNested {
		names = append(names, fmt.Sprint("crowd/", i))
	}
	trees := findLeaf(registered(names...), LeafRoot)
	if len(trees) != maxNested+1 || trees[maxNested].Path != treePath(LeafRoot, "orders") {
		t.Errorf("got %d trees, want %d that end with orders", len(trees), maxNested+1)
	}
}
