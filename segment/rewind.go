package segment

import (
	"context"
	"errors"
	"fmt"

	"github.com/sfnode/sfnode/internal/ledger"
)

// reached is a value that the counter is known to have had.
func (l *lane) reached(before testimony) int64 {
	return max(l.seen, before.Of(l.shape.Index, l.shape.Stores).Next)
}

// read looks at the counter. A value that is too low could come from a server
// that lags, and a false mark would stop every node, so a write must confirm it.
func (l *lane) read(ctx context.Context, before testimony) error {
	record, err := l.store.Read(ctx, l.name)
	stored, err := l.observe(ctx, record, err)
	if err == nil && stored.position() < l.reached(before) {
		_, _, err = l.add(ctx, 1, before)
	}
	return err
}

// observe takes in a store's answer. It fails if the counter may give no range.
func (l *lane) observe(ctx context.Context, record Record, err error) (parsed, error) {
	if errors.Is(err, ErrNotFound) && l.seen > 0 {
		return parsed{}, l.vanish(ctx)
	}
	if err != nil {
		return parsed{}, err
	}
	stored, err := parse(l.name, record)
	if err == nil {
		err = l.shape.admit(stored.shape)
	}
	if err != nil {
		return parsed{}, err
	}
	n := stored.notice
	if n.Deleted {
		l.floor = max(l.floor, l.seen)
	}
	if l.retired = n.retired(); l.retired {
		l.lost = max(l.lost, l.seen, stored.Next) // only a proper reopening has a floor this high
		return parsed{}, n.refusal()
	}
	if n.Rewound > 0 {
		l.lost = max(l.lost, l.seen, n.Rewound)
	}
	if n.Rewound > 0 || n.Floor < l.lost {
		return parsed{}, l.mark(ctx, stored)
	}
	l.lost, l.seen, l.floor, l.step = 0, max(l.seen, stored.Next), max(l.floor, n.Floor), stored.Step
	if l.shape.interleaved() {
		l.step = l.shape.Step
	}
	return stored, nil
}

// vanish deals with a counter that is gone, and records how far it came, or else a
// new node would let it start again at 1. It must not put the counter back: Leaf
// would serve from it, and it would be in the way of a backup that is being loaded.
func (l *lane) vanish(ctx context.Context) error {
	l.floor = max(l.floor, l.seen)
	if l.retired {
		return errDeleted // and then removed by hand
	}
	l.seen, l.lost = max(l.seen, l.lost), 0 // a new counter above seen needs no raise
	// The next look repeats a failure.
	_ = l.losses.note(ctx, l.name, l.shape, func(s *ledger.Served) { s.Seal(l.seen) })
	return vanished(l.seen)
}

// recover deals with a counter that gave from after it had reached more. If the
// witness knows how far it came, it is raised to there. Otherwise it is marked.
func (l *lane) recover(ctx context.Context, stored parsed, from, reached int64) error {
	witnessed, complete := l.askWitness(ctx)
	if !complete && l.witness != nil && ctx.Err() != nil {
		return ctx.Err() // the witness had no chance to answer
	}
	if !complete {
		l.lost = max(reached, stored.notice.Floor+1) // so that only a later raise counts
		return l.mark(ctx, stored)
	}
	target := max(reached, witnessed)
	l.repairs++
	l.logger.Error("a counter's store has lost writes; raising the counter above what the witness saw served",
		"counter", l.name, "store", l.store.String(), "found", from, "raised_to", max(target, stored.Next))
	if target > stored.Next {
		if _, err := l.store.Advance(ctx, l.name, target-stored.Next); err != nil && !errors.Is(err, ErrExhausted) {
			return err
		}
	}
	return errAgain
}

// askWitness returns how far the witness has seen the counter come, even if it
// was down a moment ago. One that lacks this node's ranges may lack those of
// others, and is not complete.
func (l *lane) askWitness(ctx context.Context) (next int64, complete bool) {
	if l.witness == nil {
		return 0, false
	}
	t, err := l.witness.ask(ctx, l.name)
	if err == nil {
		err = l.witness.amend(ctx, l.name, l.shape, t, func(s *ledger.Served) error {
			if next, complete = s.Next, s.Next >= l.granted; !complete {
				s.Seal(l.granted) // the write shows that the read was not stale
			}
			return nil
		})
	}
	return next, complete && err == nil
}

// mark stops this node, and through the notice all others. The write depends on
// the notice that was read, so a node that paused here cannot undo a raise. If
// it fails, the next look repeats it.
func (l *lane) mark(ctx context.Context, stored parsed) error {
	l.floor = max(l.floor, l.seen) // the store may give what is buffered here to another node
	marked := stored.notice
	marked.Rewound = l.lost
	if marked != stored.notice {
		if _, err := post(ctx, l.store, stored, marked); err != nil {
			return fmt.Errorf("%w. Other nodes have not been told yet: %s", marked.refusal(), err.Error())
		}
	}
	return marked.refusal()
}

// vanished is the error of a counter that is gone though nobody deleted it with [Source.Delete].
func vanished(reached int64) error {
	return fmt.Errorf("%w: %w, though it had reached %d, and perhaps far more. If the store has lost it, run `sfnode segment create NAME --start N`, "+
		"with N well above that value and above every ID in use", ErrRewound, ErrNotFound, reached)
}
