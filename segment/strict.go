package segment

import (
	"slices"
	"time"
)

const maxGather = 5 * time.Millisecond

// sharing is what strict mode remembers of its last write. The counter's lock guards it.
type sharing struct {
	began time.Time
	// The next write waits until as many callers are back, but not past until.
	callers int
	until   time.Time
	// full is closed when they are. It is nil unless a write waits for that.
	full chan struct{}
}

// gather waits a quarter of a write's time at most for the callers of the last
// one. They would otherwise just miss this write, and wait for two. It needs the
// lock, and frees it meanwhile.
func (c *Counter) gather() {
	left := time.Until(c.sharing.until)
	if len(c.waiters) >= c.sharing.callers || left <= 0 {
		return
	}
	full := make(chan struct{})
	c.sharing.full = full
	c.mu.Unlock()
	select {
	case <-full:
	case <-time.After(left):
	}
	c.mu.Lock()
	c.sharing.full = nil
}

// noteWaiters ends gather early once enough callers wait.
func (s *sharing) noteWaiters(count int) {
	if s.full != nil && count >= s.callers {
		close(s.full)
		s.full = nil
	}
}

// countWaiters picks those whom the next write of strict mode is for. Nobody who
// comes later gets a part of it, which is what orders IDs in real time.
func (c *Counter) countWaiters() (want, least int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.gather()
	c.sharing.began = time.Now()
	least = MaxFill
	for _, w := range c.waiters {
		w.counted, least = true, min(least, int64(len(w.ids)))
	}
	return c.waiting, least
}

// shareOut divides a range among those who were counted. The part of one who has
// left is a gap. The lock must be held.
func (c *Counter) shareOut(granted grant) {
	c.sharing.callers, c.sharing.until = len(c.waiters), time.Now().Add(min(time.Since(c.sharing.began)/4, maxGather))
	c.waiters = slices.DeleteFunc(c.waiters, func(w *waiter) bool {
		size := int64(len(w.ids))
		if !w.counted || size > granted.size {
			return false
		}
		for i := range size {
			w.ids[i] = granted.shape.ID(granted.first + i)
		}
		granted.first, granted.size, c.waiting = granted.first+size, granted.size-size, c.waiting-size
		w.done <- nil
		return true
	})
	c.replenish()
}
