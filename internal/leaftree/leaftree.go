// Package leaftree reads the znodes in which Meituan Leaf hands out worker IDs.
package leaftree

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-zookeeper/zk"
)

const (
	// Root holds one tree for each leaf.name.
	Root = "/snowflake"
	// LastWorker is the highest worker ID with which Leaf starts.
	LastWorker = 1023

	registry = "forever"
	// maxDepth is the most parts of a leaf.name such as team/orders that are searched.
	maxDepth = 4
	// maxNested bounds the search below the first level, where another program may keep many znodes.
	maxNested = 256
)

// Tree is the worker IDs of one leaf.name.
type Tree struct {
	Path string
	// Next is the worker ID of the next new address. It is ZooKeeper's counter,
	// which does not go back when dead addresses are deleted.
	Next int
	// Registered is in increasing order. It has stale nodes, since a live one can look
	// stale, and worker 0, which nodes that start together take whatever their znodes say.
	Registered []int
}

// Last is the highest worker ID that Leaf has handed out.
func (t Tree) Last() int { return min(max(t.Next-1, slices.Max(t.Registered)), LastWorker) }

// Path returns the znode in which the nodes of a leaf.name register.
func Path(root, leafName string) string { return path.Join(root, leafName, registry) }

// Lister returns a znode's children. The stat is nil if the znode cannot be read.
type Lister func(znode string) ([]string, *zk.Stat)

// Find returns the trees below root in which a node has ever registered, by name.
// It also looks for the names in extra, which may lie beyond the search's limits.
func Find(list Lister, root string, extra ...string) (trees []Tree) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(namesBelow(list, root), extra)))) {
		znode := Path(root, name)
		if children, stat := list(znode); stat != nil && stat.Cversion != 0 {
			// A stat counts each creation and each deletion, and the counter only the former.
			next := (int64(uint32(stat.Cversion)) + int64(stat.NumChildren)) / 2
			trees = append(trees, Tree{Path: znode, Next: int(next), Registered: workersOf(children)})
		}
	}
	return trees
}

// namesBelow searches level by level for the names that may have a tree.
func namesBelow(list Lister, root string) (names []string) {
	queue, _ := list(root)
	queue = slices.Sorted(slices.Values(queue))
	limit := len(queue) + maxNested
	for i := 0; i < len(queue); i++ {
		name := queue[i]
		children, stat := list(path.Join(root, name))
		if stat == nil || slices.Contains(children, registry) { // a tree may be readable where its parent is not
			names = append(names, name)
		}
		for _, child := range slices.Sorted(slices.Values(children)) {
			if child != registry && strings.Count(name, "/")+1 < maxDepth && len(queue) < limit {
				queue = append(queue, path.Join(name, child))
			}
		}
	}
	return names
}

func workersOf(children []string) []int {
	workers := []int{0}
	for _, child := range children {
		if worker, err := strconv.Atoi(child[strings.LastIndex(child, "-")+1:]); err == nil && worker <= LastWorker {
			workers = append(workers, worker)
		}
	}
	slices.Sort(workers)
	return slices.Compact(workers)
}
