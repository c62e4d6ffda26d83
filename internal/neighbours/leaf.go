package neighbours

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/zkclient"
)

const (
	// LeafRoot holds one tree for each leaf.name.
	LeafRoot = "/snowflake"
	// LastLeafWorker is the highest worker ID with which Leaf starts.
	LastLeafWorker = 1023

	registry = "forever"
	// maxNameDepth is the most parts of a leaf.name such as team/orders that are searched.
	maxNameDepth = 4
	// maxNested bounds the search below the first level, where another program may keep many znodes.
	maxNested = 256
)

// LeafTree is the worker IDs of one leaf.name.
type LeafTree struct {
	Path string
	// Next is the worker ID of the next new address. It is ZooKeeper's counter,
	// which does not go back when dead addresses are deleted.
	Next int
	// Registered is in increasing order. It has stale nodes, since a live one can look
	// stale, and worker 0, which nodes that start together take whatever their znodes say.
	Registered []int
}

// Last is the highest worker ID that Leaf has handed out.
func (t LeafTree) Last() int { return min(max(t.Next-1, slices.Max(t.Registered)), LastLeafWorker) }

func treePath(root, leafName string) string { return path.Join(root, leafName, registry) }

// LeafPath returns the znode in which the nodes of a leaf.name register.
func LeafPath(client *zkclient.Client, leafName string) string {
	return treePath(client.Path(LeafRoot), leafName)
}

// lister returns a znode's children. The stat is nil if the znode cannot be read.
type lister func(znode string) ([]string, *zk.Stat)

// findLeaf returns the trees below root in which a node has ever registered, by name.
// It also looks for the names in extra, which may lie beyond the search's limits.
func findLeaf(list lister, root string, extra ...string) (trees []LeafTree) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(namesBelow(list, root), extra)))) {
		znode := treePath(root, name)
		if children, stat := list(znode); stat != nil && stat.Cversion != 0 {
			// A stat counts each creation and each deletion, and the counter only the former.
			next := (int64(uint32(stat.Cversion)) + int64(stat.NumChildren)) / 2
			trees = append(trees, LeafTree{Path: znode, Next: int(next), Registered: workersOf(children)})
		}
	}
	return trees
}

// namesBelow searches level by level for the names that may have a tree.
func namesBelow(list lister, root string) (names []string) {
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
			if child != registry && strings.Count(name, "/")+1 < maxNameDepth && len(queue) < limit {
				queue = append(queue, path.Join(name, child))
			}
		}
	}
	return names
}

func workersOf(children []string) []int {
	workers := []int{0}
	for _, child := range children {
		if worker, err := strconv.Atoi(child[strings.LastIndex(child, "-")+1:]); err == nil && worker <= LastLeafWorker {
			workers = append(workers, worker)
		}
	}
	slices.Sort(workers)
	return slices.Compact(workers)
}
