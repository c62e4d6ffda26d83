package segment

import (
	"errors"
	"slices"
	"time"

	"github.com/sfnode/sfnode/internal/failure"
)

// route is a lane with its schedule, which the counter's lock guards.
type route struct {
	*lane
	busy     bool
	failures int
	retryAt  time.Time
}

// replenish starts fetches if callers wait or the buffer is low. The stores take
// turns. One that failed last time is asked alongside the next, and one that is
// slow is passed over after hedgeDelay. The lock must be held.
func (c *Counter) replenish() {
	if c.source.lifetime.Err() != nil {
		c.dismissWaiters(ErrClosed)
		return
	}
	if len(c.waiters) == 0 && c.buffer.size() >= c.pace.reserve() {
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
		storedStep = max(storedStep, other.snapshot().step)
	}
	planned := c.pace.next(now, c.fetched-c.buffer.size(), c.waiting, storedStep, c.source.maxStep)
	want := max(planned.step, c.waiting)
	r.busy = true
	if r.failures == 0 {
		c.awaited, c.hedgeAt = r, now.Add(hedgeDelay)
	}
	c.source.goroutines.Go(func() {
		granted, err := r.take(c.source.lifetime, want, 1)
		c.mu.Lock()
		defer c.mu.Unlock()
		r.busy = false
		if c.awaited == r {
			c.awaited, c.hedgeAt = nil, time.Time{}
		}
		switch {
		case c.source.lifetime.Err() != nil:
		case err != nil:
			c.setBack(r, err)
		default:
			r.failures, c.pace = 0, planned
			c.receive(granted)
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

func (c *Counter) setBack(r *route, err error) {
	r.failures++
	r.retryAt = time.Now().Add(failure.Pause(r.failures))
	if errors.Is(err, ErrRewound) {
		// The store may now give what is buffered here to another node.
		c.fetched -= c.buffer.size()
		c.buffer.reset()
		r.retryAt = time.Now().AddDate(100, 0, 0)
	}
	if c.hopeless() {
		c.dismissWaiters(c.failures())
		return
	}
	c.replenish()
}

// hopeless reports that every store has refused. Only a new call asks them again.
func (c *Counter) hopeless() bool {
	return !slices.ContainsFunc(c.routes, func(r route) bool { return !failure.IsAnswer(r.snapshot().err) })
}

func (c *Counter) dismissWaiters(err error) {
	for _, w := range c.waiters {
		w.done <- err
	}
	c.waiters, c.waiting = nil, 0
}

// close follows the end of the source's lifetime. Once it has had the lock, no fetch starts.
func (c *Counter) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.buffer.reset()
	c.dismissWaiters(ErrClosed)
	if c.alarm != nil {
		c.alarm.Stop()
	}
}
