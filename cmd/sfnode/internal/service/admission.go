package service

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/sfnode/sfnode/snowflake"
)

const (
	// A lane that is in use takes another batch only if it then owes no more than this much of the
	// layout's output. The lanes share the rate, so a large batch may take twice as long as its backlog.
	smallBacklog, largeBacklog = time.Second, maxLargeFill / 2
	// fillersPerLane is enough to leave no tick unused, and so few that a single ID waits a few ticks.
	fillersPerLane = 3
)

// admission lets a batch of Snowflake IDs start only if it can finish. The
// layout's rate is fixed, so a batch that fails halfway wastes what it took.
type admission struct {
	idsPerSecond float64
	// Large batches have their own lane, so that one of them does not shut out the small.
	small, large lane
}

type lane struct {
	backlog time.Duration
	owed    atomic.Int64
	turns   chan struct{}
}

func newAdmission(layout snowflake.Layout) *admission {
	return &admission{
		idsPerSecond: math.Ldexp(1, layout.SequenceBits) / layout.Unit.Seconds(),
		small:        lane{backlog: smallBacklog, turns: make(chan struct{}, fillersPerLane)},
		large:        lane{backlog: largeBacklog, turns: make(chan struct{}, fillersPerLane)},
	}
}

// run calls fill in its turn, or refuses at once.
func (a *admission) run(ctx context.Context, count int, fill func() error) error {
	if float64(count) > a.idsPerSecond*maxLargeFill.Seconds() {
		return fmt.Errorf("%w: %d IDs would take more than %v in this layout; ask for fewer at a time", ErrOverloaded, count, maxLargeFill)
	}
	l := &a.small
	if count > smallCount {
		l = &a.large
	}
	if !l.admit(int64(count), a.idsPerSecond) {
		return fmt.Errorf("%w: this node issues %.0f IDs a second, and this batch would wait behind others for over %v; add nodes", ErrOverloaded, a.idsPerSecond, l.backlog)
	}
	defer l.owed.Add(-int64(count))
	select {
	case l.turns <- struct{}{}:
		defer func() { <-l.turns }()
		return fill()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *lane) admit(count int64, idsPerSecond float64) bool {
	for {
		owed := l.owed.Load()
		if owed > 0 && float64(owed+count) > idsPerSecond*l.backlog.Seconds() {
			return false
		}
		if l.owed.CompareAndSwap(owed, owed+count) {
			return true
		}
	}
}
