package segment

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/ledger"
)

// lane is one counter in one store. Every ID comes through it, so it is where
// the shape, overflow and lost writes are checked.
type lane struct {
	name    string
	store   Store
	shape   shape
	witness *witness // or nil
	losses  *witness // see Source.losses
	logger  hclog.Logger

	// turn lets in one take or look at a time, which alone may use laneState.
	turn chan struct{}
	laneState

	mu sync.Mutex
	// published is laneState as the last turn left it.
	published laneState
}

type laneState struct {
	// seen is the highest Next that the store has shown.
	seen int64
	// floor is the value below which this node must not serve what it holds.
	floor int64
	// lost is the mark as this node knows it. It is 0 again after a raise to at least that value.
	lost int64
	// retired tells that the counter was last seen deleted or moved.
	retired bool
	// granted is the end of this node's last range, and owed that of the last one
	// which the witness has not recorded.
	granted, owed int64
	// step is the stored step, or 0 before the store has answered.
	step              int64
	advances, repairs int64
	// err is how the last attempt ended.
	err error
}

// grant is IDs that this node alone owns, as ranks in their shape.
type grant struct {
	shape       *shape
	first, size int64
}

func (l *lane) snapshot() laneState {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.published
}

func (l *lane) publish() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.published = l.laneState
}

func (l *lane) endTurn() {
	l.publish()
	<-l.turn
}

// errAgain ends an attempt that gave no range, though the next one may.
var errAgain = errors.New("the range could not be used")

// take advances the counter for about want IDs. Near the end it settles for
// fewer, but not for fewer than least. After an error nothing is owned.
func (l *lane) take(ctx context.Context, want, least int64) (grant, error) {
	l.turn <- struct{}{} // a look is short, and ends with ctx too
	defer l.endTurn()
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	// Reading first keeps retries from wasting ranges of a counter that is unfit.
	readFirst := l.err != nil || l.step == 0
	for {
		granted, err := l.advance(ctx, want, least, readFirst)
		if errors.Is(err, errAgain) || err == nil && granted.size < least {
			if err = ctx.Err(); err == nil {
				readFirst = true
				continue
			}
		}
		err = located(err, l.name, l.store)
		if failure.IsOutage(err) && errors.Is(ctx.Err(), context.Canceled) {
			return grant{}, err // says nothing about the store
		}
		if l.conclude(err); err != nil {
			return grant{}, err
		}
		l.advances++
		return granted, nil
	}
}

func (l *lane) advance(ctx context.Context, want, least int64, readFirst bool) (grant, error) {
	before, err := l.witness.consult(ctx, l.name)
	if err == nil && readFirst {
		err = l.read(ctx, before)
	}
	if err != nil {
		return grant{}, err
	}
	if l.shape.rank(math.MaxInt64)-l.shape.rank(l.seen) < least {
		return grant{}, fmt.Errorf("%w: it has reached %d", ErrExhausted, l.seen)
	}
	start := max(l.seen, l.shape.Start)
	from, to, err := l.add(ctx, start-l.seen+min(l.shape.span(want), math.MaxInt64-start), before)
	if err == nil {
		err = l.claim(ctx, from, to, before)
	}
	if err != nil {
		return grant{}, err
	}
	l.granted = to
	first := l.shape.rank(from)
	return grant{shape: &l.shape, first: first, size: l.shape.rank(to) - first}, nil
}

// add advances the counter, and returns the range [from, to) unless that proves
// a rewind. Only what was known before the write began is sure to lie below it.
func (l *lane) add(ctx context.Context, amount int64, before testimony) (from, to int64, err error) {
	seen, reached := l.seen, l.reached(before)
	record, err := l.store.Advance(ctx, l.name, amount)
	if errors.Is(err, ErrExhausted) {
		return 0, 0, errAgain // others have used the room, and a smaller amount may fit
	}
	stored, err := l.observe(ctx, record, err)
	if err != nil {
		return 0, 0, err
	}
	from = max(stored.Next-amount, l.shape.Start)
	if reached = max(reached, stored.notice.Floor); from < reached || stored.Next-amount < seen {
		return 0, 0, l.recover(ctx, stored, stored.Next-amount, reached)
	}
	return from, stored.position(), nil
}

// claim has the witness record a range, if there is a witness and it answers.
func (l *lane) claim(ctx context.Context, from, to int64, before testimony) error {
	if from == to {
		return errAgain
	}
	err := l.testify(ctx, before, func(s *ledger.Served) error { return s.Claim(from, to) })
	switch {
	case errors.Is(err, ledger.ErrTaken):
		return errAgain
	case errors.Is(err, errNoWitness):
		l.owed = to
		return nil
	}
	return err
}

// testify changes the lane's part of the ledger. It first adds the ranges that
// the witness has missed, or has lost.
func (l *lane) testify(ctx context.Context, before testimony, change func(*ledger.Served) error) error {
	if !before.heard {
		return errNoWitness
	}
	err := l.witness.amend(ctx, l.name, l.shape, before, func(s *ledger.Served) error {
		if s.Next < l.granted {
			l.owed = l.granted
		}
		s.Seal(l.owed)
		return change(s)
	})
	if err == nil {
		l.owed = 0
	}
	return err
}

// conclude records how an attempt ended, and logs a change.
func (l *lane) conclude(err error) {
	previous := l.err
	l.err = err
	switch {
	case failure.IsAnswer(err) && (!failure.IsAnswer(previous) || errors.Is(err, ErrRewound) && !errors.Is(previous, ErrRewound)):
		l.logger.Error("cannot use a counter", "error", err)
	case err != nil && previous == nil:
		l.logger.Warn("cannot reach a counter; trying again", "error", err)
	case err == nil && previous != nil:
		l.logger.Info("a counter is usable again", "counter", l.name, "store", l.store.String())
	}
}
