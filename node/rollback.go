package node

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/protocol"
)

// rollbackGuard takes ID time back with the wall clock, and refuses until it is
// again where it was. Uniqueness and order never rest on it, since the generator
// keeps both whatever times it is given. A nil guard refuses nothing.
type rollbackGuard struct {
	clock       *idClock
	reachedNano atomic.Int64
}

func (g *rollbackGuard) check() error {
	if g == nil {
		return nil
	}
	g.followWall()
	reached := time.Unix(0, g.reachedNano.Load())
	if now := g.clock.now(); now.Before(reached) {
		return fmt.Errorf("%w: %w: it was set back from %s and reads %s; issuing resumes in %v", ErrUnavailable, ErrClockBehind,
			cluster.FormatMilli(reached.UnixMilli()), cluster.FormatMilli(now.UnixMilli()), reached.Sub(now).Round(time.Millisecond))
	}
	return nil
}

// followWall takes no lock, so a caller who is paused in it holds up no other.
func (g *rollbackGuard) followWall() {
	for g != nil {
		// In this order of reads, a pause never passes for a rollback.
		elapsed := g.clock.source.Elapsed()
		anchor := g.clock.anchorNano.Load()
		wall := g.clock.source.Wall()
		if wall.Sub(time.Unix(0, anchor+int64(elapsed))) > -protocol.MinStep*time.Millisecond {
			return
		}
		// Other callers may have used later times during such a pause.
		now := anchor + int64(g.clock.source.Elapsed())
		if g.clock.anchorNano.Load() != anchor {
			continue
		}
		step := wall.Sub(time.Unix(0, now))
		reached := g.reachedNano.Load()
		if g.reachedNano.CompareAndSwap(reached, max(reached, now)) && g.clock.anchorNano.CompareAndSwap(anchor, anchor+int64(step)) {
			return
		}
	}
}
