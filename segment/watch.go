package segment

import (
	"context"
	"errors"
	"time"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/ledger"
)

const (
	// watchInterval is the pause between two rounds of looks.
	watchInterval = time.Second
	// A round ends after maxLooks counters or maxRound, so that its cost is bounded. The next goes on from there.
	maxLooks = 100
	maxRound = 500 * time.Millisecond
	// lookTimeout is how long a look may keep a fetch waiting.
	lookTimeout = 2 * time.Second
)

// watch looks at the open counters in one store, in turn. Without it, a node
// with a full buffer would not learn of a rewind, a mark or a raise for minutes.
func (s *Source) watch(store int) {
	for next := 0; failure.Sleep(s.lifetime, watchInterval); {
		s.mu.RLock()
		counters := s.opened
		s.mu.RUnlock()
		began := time.Now()
		for looks := 0; looks < min(len(counters), maxLooks) && time.Since(began) < maxRound; looks++ {
			next = (next + 1) % len(counters)
			c := counters[next]
			c.routes[store].look(s.lifetime)
			c.mu.Lock()
			c.dropBelowFloor()
			c.mu.Unlock()
		}
	}
}

// look reads the counter, and brings the witness up to date. A fetch that is under way does both.
func (l *lane) look(ctx context.Context) {
	select {
	case l.turn <- struct{}{}:
		defer l.endTurn()
	default:
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	before, err := l.witness.consult(ctx, l.name)
	if err == nil {
		err = l.read(ctx, before)
	}
	// A read cannot tell whether a write would fail or succeed for other reasons.
	if halted(err) || err == nil && halted(l.err) {
		l.conclude(located(err, l.name, l.store))
	}
	if !halted(err) {
		// What others took, such as Leaf, is worth knowing too. The next look repeats a failure.
		_ = l.testify(ctx, before, func(s *ledger.Served) error { s.Reach(l.seen); return nil })
	}
}

// halted reports an error that comes from the counter's own state.
func halted(err error) bool {
	return errors.Is(err, ErrRewound) || errors.Is(err, ErrNotFound) || errors.Is(err, ErrMismatch)
}
