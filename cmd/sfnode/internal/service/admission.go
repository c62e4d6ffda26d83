package service

import (
	"context"
	"fmt"
	"math"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sfnode/sfnode/internal/cause"
	"github.com/sfnode/sfnode/snowflake"
)

const (
	// A lane that is in use takes another batch only if it then owes no more than this much of the
	// layout's output. The lanes share the rate, so a large batch may take twice as long as its backlog.
	smallBacklog, largeBacklog = time.Second, maxLargeFill / 2
	// Three small batches leave no tick unused, and a single ID waits only a few ticks for them.
	// Large ones go one by one, or they would end together and leave the node idle while they are sent.
	smallFillers, largeFillers = 3, 1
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
	// owed counts up to most IDs.
	owed, turns *semaphore.Weighted
	most        int64
}

func newAdmission(layout snowflake.Layout) *admission {
	rate := math.Ldexp(1, layout.SequenceBits) / layout.Unit.Seconds()
	newLane := func(backlog time.Duration, fillers int64) lane {
		most := int64(min(math.Ceil(rate*backlog.Seconds()), 1<<62))
		return lane{backlog: backlog, most: most, owed: semaphore.NewWeighted(most), turns: semaphore.NewWeighted(fillers)}
	}
	return &admission{idsPerSecond: rate, small: newLane(smallBacklog, smallFillers), large: newLane(largeBacklog, largeFillers)}
}

// run calls fill in its turn, or refuses at once.
func (a *admission) run(ctx context.Context, count int, fill func() error) error {
	if float64(count) > a.idsPerSecond*maxLargeFill.Seconds() {
		return fmt.Errorf("%w: %d IDs would take more than %v in this layout; ask for fewer at a time", cause.ErrOverloaded, count, maxLargeFill)
	}
	l := &a.small
	if count > smallCount {
		l = &a.large
	}
	share := min(int64(count), l.most) // an empty lane takes a batch of any size
	if !l.owed.TryAcquire(share) {
		return fmt.Errorf("%w: this node issues %.0f IDs a second, and this batch would wait behind others for over %v; add nodes", cause.ErrOverloaded, a.idsPerSecond, l.backlog)
	}
	defer l.owed.Release(share)
	if err := l.turns.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.turns.Release(1)
	return fill()
}
