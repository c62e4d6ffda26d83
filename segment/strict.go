package segment

import (
	"runtime"
	"slices"
)

// countWaiters picks those whom the next write of strict mode is for. Nobody who
// comes later gets a part of it, which is what orders IDs in real time.
func (c *Counter) countWaiters() (want, least int64) {
	runtime.Gosched() // lets the callers of the last write come back in time for this one
	c.mu.Lock()
	defer c.mu.Unlock()
	least = MaxFill
	for _, w := range c.waiters {
		w.counted, least = true, min(least, int64(len(w.ids)))
	}
	return c.waiting, least
}

// shareOut divides a range among those who were counted. The part of one who has
// left is a gap. The lock must be held.
func (c *Counter) shareOut(granted grant) {
	c.waiters = slices.DeleteFunc(c.waiters, func(w *waiter) bool {
		size := int64(len(w.ids))
		if !w.counted || size > granted.size {
			return false
		}
		for i := range size {
			w.ids[i] = granted.shape.id(granted.first + i)
		}
		granted.first, granted.size, c.waiting = granted.first+size, granted.size-size, c.waiting-size
		w.done <- nil
		return true
	})
	c.replenish()
}
