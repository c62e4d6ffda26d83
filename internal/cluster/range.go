package cluster

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/snowflake"
)

// Range is the worker IDs from First to Last, both included.
type Range struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// ParseRange reads FIRST-LAST, or one number.
func ParseRange(text string) (Range, error) {
	firstText, lastText, isPair := strings.Cut(text, "-")
	if !isPair {
		lastText = firstText
	}
	first, firstErr := strconv.Atoi(strings.TrimSpace(firstText))
	last, lastErr := strconv.Atoi(strings.TrimSpace(lastText))
	if firstErr != nil || lastErr != nil || last < first {
		return Range{}, fmt.Errorf("worker range %q: want FIRST-LAST, such as 0-1023", text)
	}
	return Range{first, last}, nil
}

func (r Range) String() string { return fmt.Sprintf("%d-%d", r.First, r.Last) }

// Size is the number of worker IDs.
func (r Range) Size() int { return r.Last - r.First + 1 }

// Contains reports whether worker is in the range.
func (r Range) Contains(worker int) bool { return r.First <= worker && worker <= r.Last }

// Overlaps reports whether the ranges share a worker ID.
func (r Range) Overlaps(other Range) bool { return r.First <= other.Last && other.First <= r.Last }

// Outside returns the parts of r that lie outside other.
func (r Range) Outside(other Range) (parts []Range) {
	for _, part := range []Range{{r.First, min(r.Last, other.First-1)}, {max(r.First, other.Last+1), r.Last}} {
		if part.First <= part.Last {
			parts = append(parts, part)
		}
	}
	return parts
}

// Check refuses a range that the layout has no room for.
func (r Range) Check(layout snowflake.Layout) error {
	if r.First < 0 || r.Last < r.First || r.Last > layout.MaxWorker() {
		return fmt.Errorf("worker range %v does not lie within 0-%d, the worker IDs of layout %v", r, layout.MaxWorker(), layout)
	}
	return nil
}

// at counts from First, and wraps around.
func (r Range) at(number int64) int { return r.First + int(number%int64(r.Size())) }

func (r Range) workerOf(seat lease.Seat) int {
	if seat.Numbered {
		return r.at(seat.Number)
	}
	return int(seat.Number)
}
