package segment

import (
	"slices"
	"time"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/failure"
)

// route is a lane with its schedule, which the counter's lock guards.
type route struct {
	*counterstore.Lane
	shape    counter.Shape
	busy     bool
	failures int
	retryAt  time.Time
	// dropped is the lane's Drop when the buffer was last dropped for it.
	dropped int64
}

// replenish starts fetches if callers wait or the buffer is low. The stores take
// turns. One that failed last time is asked alongside the next, and one that is
// slow is passed over after hedgeDelay. The lock must be held.
func (c *Counter) replenish() {
	if c.lifetime.Err() != nil {
		c.dismissWaiters(ErrClosed)
		return
	}
	if len(c.waiters) == 0 && (c.buffer.size() >= c.pace.reserve() || c.mostToBuffer() <= 0) {
		return
	}
	now := time.Now()
	for range c.routes {
		if now.Before(c.hedgeAt) {
			break
		}
		r := &c.routes[c.turn]
		c.turn = (c.turn + 1) % len(c.routes)
		if !r.busy && !now.Before(r.retryAt) {
			c.fetch(r, now)
		}
	}
	if !slices.ContainsFunc(c.routes, func(r route) bool { return r.busy }) && c.hopeless() {
		c.dismissWaiters(c.failures())
		return
	}
	c.setAlarm(now)
}

// setAlarm arranges to look again when another store may be asked.
func (c *Counter) setAlarm(now time.Time) {
	var soonest time.Time
	for _, r := range c.routes {
		due := r.retryAt
		if due.Before(c.hedgeAt) {
			due = c.hedgeAt
		}
		if !r.busy && (soonest.IsZero() || due.Before(soonest)) {
			soonest = due
		}
	}
	switch {
	case !soonest.After(now):
	case c.alarm != nil:
		c.alarm.Reset(soonest.Sub(now))
	default:
		c.alarm = time.AfterFunc(soonest.Sub(now), func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.replenish()
		})
	}
}

func (c *Counter) fetch(r *route, now time.Time) {
	var storedStep int64
	for _, other := range c.routes {
		storedStep = max(storedStep, other.State().Step)
	}
	planned := c.plan(now, storedStep)
	want := max(planned.step, c.waiting)
	r.busy = true
	if r.failures == 0 {
		c.awaited, c.hedgeAt = r, now.Add(hedgeDelay)
	}
	c.source.goroutines.Go(func() {
		from, to, err := r.Take(c.lifetime, want, 1, false)
		c.mu.Lock()
		defer c.mu.Unlock()
		r.busy = false
		if c.awaited == r {
			c.awaited, c.hedgeAt = nil, time.Time{}
		}
		c.dropBelowFloor()
		switch {
		case c.lifetime.Err() != nil:
		case err != nil:
			c.setBack(r)
		case from < r.dropped: // a look has overtaken the fetch
			c.replenish()
		default:
			r.failures, c.pace = 0, planned
			c.receive(grant{shape: &r.shape, first: r.shape.Rank(from), size: r.shape.Rank(to) - r.shape.Rank(from)})
		}
	})
}

func (c *Counter) receive(granted grant) {
	c.fetched += granted.size
	c.buffer.add(granted, c.pace.reserve())
	c.waiters = slices.DeleteFunc(c.waiters, func(w *waiter) bool {
		if !c.buffer.handOut(w.ids) {
			return false
		}
		c.waiting -= int64(len(w.ids))
		w.done <- nil
		return true
	})
	// Only now, or the waiters woken first would come back for the IDs of the rest.
	c.buffer.publish()
	c.replenish()
}

func (c *Counter) setBack(r *route) {
	r.failures++
	r.retryAt = time.Now().Add(failure.Pause(r.failures))
	if c.hopeless() {
		c.dismissWaiters(c.failures())
		return
	}
	c.replenish()
}

// follow is how a lane tells of a change.
func (c *Counter) follow() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropBelowFloor()
}

// dropBelowFloor abandons the buffer if a lane's Drop has risen. The lock must be held.
func (c *Counter) dropBelowFloor() {
	for i := range c.routes {
		r := &c.routes[i]
		if floor := r.State().Drop; floor > r.dropped {
			r.dropped = floor
			c.fetched -= c.buffer.size()
			c.buffer.reset()
		}
	}
}

// hopeless reports that every store has refused. Only a new call asks them again.
func (c *Counter) hopeless() bool {
	return !slices.ContainsFunc(c.routes, func(r route) bool { return !failure.IsAnswer(r.State().Err) })
}

func (c *Counter) dismissWaiters(err error) {
	for _, w := range c.waiters {
		w.done <- err
	}
	c.waiters, c.waiting = nil, 0
}

// close lets no fetch start once it has had the lock.
func (c *Counter) close() {
	c.end()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.buffer.reset()
	c.dismissWaiters(ErrClosed)
	for _, r := range c.routes {
		r.Close()
	}
	if c.alarm != nil {
		c.alarm.Stop()
	}
}
