package service

import (
	"sync/atomic"

	"github.com/sfnode/sfnode/internal/failure"
)

var errGaveUp = failure.Closed.Worded("the daemon could not start, and is stopping")

// start ends in one of two ways, whichever comes first: an ID is issued, or the daemon gives up.
type start struct{ outcome atomic.Int32 }

const (
	starting = iota
	serving
	gaveUp
)

func (s *start) endAs(outcome int32) bool {
	if s.outcome.Load() == starting { // spares every later request a write to shared memory
		s.outcome.CompareAndSwap(starting, outcome)
	}
	return s.outcome.Load() == outcome
}

// GiveUp reports false if an ID has been issued, since callers then rely on this daemon. After true, none ever is.
func (s *Service) GiveUp() bool { return s.start.endAs(gaveUp) }
