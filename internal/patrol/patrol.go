// Package patrol looks at open counters and sequences in the background, at a
// cost that does not grow with their number.
package patrol

import (
	"context"
	"time"

	"github.com/sfnode/sfnode/internal/failure"
)

const (
	// Interval is the pause between two rounds of looks.
	Interval = time.Second
	// A round ends after maxLooks items or maxRound. The next goes on from there.
	maxLooks = 100
	maxRound = 500 * time.Millisecond
)

// Run looks at the items in turn until ctx ends. It calls list before each round.
func Run[Item any](ctx context.Context, list func() []Item, look func(Item)) {
	for next := 0; failure.Sleep(ctx, Interval); {
		items := list()
		began := time.Now()
		for looks := 0; looks < min(len(items), maxLooks) && time.Since(began) < maxRound; looks++ {
			next = (next + 1) % len(items)
			look(items[next])
		}
	}
}
