package leaf

import (
	"fmt"
	"slices"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/snowflake"
)

const maxWorker = 1023

// Workers is Leaf's worker IDs, in increasing order.
type Workers []int

// Within returns those that lie in the range.
func (w Workers) Within(workers cluster.Range) Workers {
	return slices.DeleteFunc(slices.Clone(w), func(worker int) bool { return !workers.Contains(worker) })
}

func (w Workers) String() string {
	if len(w) > 8 {
		return fmt.Sprintf("[%d … %d], %d in all", w[0], w[len(w)-1], len(w))
	}
	return fmt.Sprint([]int(w))
}

// Suggest returns the largest range that is clear of Leaf. Leaf gives each new
// address the next number, so half of what lies above its highest is left to it.
func (w Workers) Suggest() (suggested cluster.Range, found bool) {
	above := 1
	if len(w) > 0 {
		above = w[len(w)-1] + 1
	}
	suggested = cluster.Range{First: (above + maxWorker + 1) / 2, Last: maxWorker}
	if above <= 256 {
		suggested.First = 512
	}
	for i := 1; i < len(w); i++ {
		if gap := (cluster.Range{First: w[i-1] + 1, Last: w[i] - 1}); gap.Size() > suggested.Size() {
			suggested = gap
		}
	}
	return suggested, suggested.Size() > 0
}

// CheckLayout refuses a layout in which distinct worker IDs would not keep IDs apart from Leaf's.
func CheckLayout(layout snowflake.Layout) error {
	ofLeaf := snowflake.Twitter()
	if layout.WorkerBits != ofLeaf.WorkerBits || layout.SequenceBits != ofLeaf.SequenceBits || layout.WorkerLast {
		return fmt.Errorf("layout %v keeps the worker ID in other bits than Leaf does, so the two could issue the same IDs; use layout twitter", layout)
	}
	return nil
}
