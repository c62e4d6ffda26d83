package segment

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/failure"
)

// lane is one counter in one store. Every ID comes through it, so it is where
// the shape, overflow and lost writes are checked.
type lane struct {
	name   string
	store  Store
	shape  shape
	logger hclog.Logger

	mu    sync.Mutex
	state laneState
}

type laneState struct {
	// seen is the highest Next that the store has shown.
	seen int64
	// step is the stored step, or 0 before the store has answered.
	step     int64
	advances int64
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
	return l.state
}

// take advances the counter for about want IDs. Near the end it settles for
// fewer, but not for fewer than least. After an error nothing is owned.
func (l *lane) take(ctx context.Context, want, least int64) (grant, error) {
	state := l.snapshot()
	if errors.Is(state.err, ErrRewound) {
		return grant{}, state.err
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	// Reading first keeps retries from wasting ranges of a counter that is unfit.
	readFirst := state.err != nil || state.step == 0
	for {
		granted, err := l.advance(ctx, want, least, readFirst)
		if errors.Is(err, errTooFar) || err == nil && granted.size < least {
			if err = ctx.Err(); err == nil {
				readFirst = true
				continue
			}
		}
		err = located(err, l.name, l.store)
		if failure.IsOutage(err) && errors.Is(ctx.Err(), context.Canceled) {
			return grant{}, err // says nothing about the store
		}
		if err = l.conclude(err); err != nil {
			return grant{}, err
		}
		return granted, nil
	}
}

// errTooFar is an overflow that a smaller amount may avoid.
var errTooFar = errors.New("others have used the room")

func (l *lane) advance(ctx context.Context, want, least int64, readFirst bool) (grant, error) {
	if readFirst {
		record, err := l.store.Read(ctx, l.name)
		if err == nil {
			err = l.observe(record)
		}
		if err != nil {
			return grant{}, err
		}
	}
	// Only what was seen before the write began is sure to lie below it.
	seen := l.snapshot().seen
	if l.shape.rank(math.MaxInt64)-l.shape.rank(seen) < least {
		return grant{}, fmt.Errorf("%w: it has reached %d", ErrExhausted, seen)
	}
	from := max(seen, l.shape.Start)
	amount := from - seen + min(l.shape.span(want), math.MaxInt64-from)
	record, err := l.store.Advance(ctx, l.name, amount)
	if errors.Is(err, ErrExhausted) {
		return grant{}, errTooFar
	}
	if err == nil {
		err = l.observe(record)
	}
	if err != nil {
		return grant{}, err
	}
	if record.Next-amount < seen {
		return grant{}, fmt.Errorf("%w from %d to %d: the store has lost writes; raise the counter above every ID in use, then restart this node",
			ErrRewound, seen, record.Next-amount)
	}
	first := l.shape.rank(record.Next - amount)
	return grant{shape: &l.shape, first: first, size: l.shape.rank(record.Next) - first}, nil
}

// observe checks a record against the lane's shape, and notes its values.
func (l *lane) observe(record Record) error {
	stored, err := inspect(l.name, record)
	if err == nil {
		err = l.shape.admit(stored)
	}
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.state.seen, l.state.step = max(l.state.seen, record.Next), record.Step
	if l.shape.interleaved() {
		l.state.step = l.shape.Step
	}
	return nil
}

// conclude records how an attempt ended. A rewind is final, and also fails the
// attempts that were under way.
func (l *lane) conclude(err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	previous := l.state.err
	switch {
	case errors.Is(previous, ErrRewound):
		return previous
	case errors.Is(err, ErrRewound), failure.IsAnswer(err) && !failure.IsAnswer(previous):
		l.logger.Error("cannot use a counter", "error", err)
	case err != nil && previous == nil:
		l.logger.Warn("cannot reach a counter; trying again", "error", err)
	case err == nil && previous != nil:
		l.logger.Info("a counter is usable again", "counter", l.name, "store", l.store.String())
	}
	if err == nil {
		l.state.advances++
	}
	l.state.err = err
	return err
}
