package segment

import (
	"context"
	"errors"
	"time"

	"github.com/sfnode/sfnode/internal/ledger"
	"github.com/sfnode/sfnode/internal/patrol"
)

// lookTimeout is how long a look may keep a fetch waiting.
const lookTimeout = 2 * time.Second

// watch looks at the open counters in one store, in turn. Without it, a node
// with a full buffer would not learn of a rewind, a mark or a raise for minutes.
func (s *Source) watch(store int) {
	opened := func() []*Counter {
		s.mu.RLock()
		defer s.mu.RUnlock()
		return s.opened
	}
	patrol.Run(s.lifetime, opened, func(c *Counter) {
		c.routes[store].look(s.lifetime)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.dropBelowFloor()
	})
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
