package leaf

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sfnode/sfnode/internal/abridge"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/neighbours"
	"github.com/sfnode/sfnode/snowflake"
)

// outOfReach is the headroom where there is no Leaf.
const outOfReach = neighbours.LastLeafWorker + 1

// Trees has one tree for each leaf.name. Each counts its worker IDs from 0.
type Trees []neighbours.LeafTree

// Standing says how near Leaf is to a cluster's worker IDs.
type Standing struct {
	// Headroom is how many new addresses Leaf can register before one gets a worker ID of the cluster.
	// It stays 0 once Leaf has passed them: a Leaf node whose znode was deleted keeps its worker ID.
	Headroom int `json:"headroom"`
	// Tree is the nearest tree, or empty if there is none. Next is its next worker ID.
	Tree string `json:"tree"`
	Next int    `json:"next_worker"`
	// Shared names the cluster's worker IDs that Leaf holds already, or is empty.
	Shared string `json:"shared,omitempty"`
}

func (s Standing) String() string {
	if s.Shared != "" {
		return "holds this cluster's worker IDs " + s.Shared
	}
	return fmt.Sprintf("headroom of %d new addresses; its next worker ID is %d, at %s", s.Headroom, s.Next, s.Tree)
}

// Standing compares the trees with a cluster's range.
func (t Trees) Standing(workers cluster.Range) Standing {
	nearest := Standing{Headroom: outOfReach}
	var shared []string
	for _, tree := range t {
		headroom := min(max(workers.First-tree.Next, 0), outOfReach)
		if workers.First <= tree.Last() {
			headroom = 0
		}
		if held := slices.DeleteFunc(slices.Clone(tree.Registered), func(worker int) bool { return !workers.Contains(worker) }); len(held) > 0 {
			shared = append(shared, fmt.Sprintf("[%s] at %s", abridge.List(held), tree.Path))
		}
		if nearest.Tree == "" || headroom < nearest.Headroom {
			nearest = Standing{Headroom: headroom, Tree: tree.Path, Next: tree.Next}
		}
	}
	nearest.Shared = strings.Join(shared, " and ")
	return nearest
}

// holderOf returns the path of a tree in which worker is registered, or "".
func (t Trees) holderOf(worker int) string {
	for _, tree := range t {
		if slices.Contains(tree.Registered, worker) {
			return tree.Path
		}
	}
	return ""
}

// Suggest returns a range above all that Leaf has handed out, and leaves Leaf half of the rest.
// It offers no gap: a Leaf node whose znode was deleted keeps its worker ID until it restarts.
func (t Trees) Suggest() (suggested cluster.Range, found bool) {
	above := 0
	for _, tree := range t {
		above = max(above, tree.Last()+1)
	}
	suggested = cluster.Range{First: 512, Last: neighbours.LastLeafWorker}
	if above > 256 {
		suggested.First = max((above+outOfReach)/2, above+1)
	}
	return suggested, suggested.First <= suggested.Last
}

// CheckLayout refuses a layout in which distinct worker IDs would not keep IDs apart from Leaf's.
func CheckLayout(layout snowflake.Layout) error {
	ofLeaf := snowflake.Twitter()
	if layout.WorkerBits != ofLeaf.WorkerBits || layout.SequenceBits != ofLeaf.SequenceBits || layout.WorkerLast {
		return fmt.Errorf("layout %v keeps the worker ID in other bits than Leaf does, so the two could issue the same IDs; use layout twitter", layout)
	}
	return nil
}
