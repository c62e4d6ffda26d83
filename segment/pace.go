package segment

import (
	"math"
	"time"
)

// usualCover is how long a range should last, and so about how long an outage goes unnoticed.
const usualCover = 10 * time.Minute

// pace is the step, with the point from which demand is measured for the next one.
type pace struct {
	step int64
	at   time.Time
	// served counts the IDs that had left the buffer by then.
	served int64
}

// next sizes a range to last for cover at the recent rate. So that a short burst
// cannot open a wide gap, the step only doubles, or grows to what was just asked for.
func (p pace) next(now time.Time, served, waiting, least, most int64, cover time.Duration) pace {
	step := least
	if !p.at.IsZero() {
		demand := served - p.served + waiting
		lasting := float64(demand) * float64(cover) / float64(max(now.Sub(p.at), 1))
		step = max(least, int64(min(lasting, float64(min(max(2*p.step, demand), most)))))
	}
	return pace{step: step, at: now, served: served}
}

// recentStep is a number's step, less as the last range has outlasted its cover. It is 0 if c is nil.
func (c *Counter) recentStep() int64 {
	if c == nil {
		return 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return int64(float64(c.pace.step) * float64(numberCover) / float64(max(time.Since(c.pace.at), numberCover)))
}

// anticipate fills the buffer for a demand that is yet to come. The wait for it does not count as low demand.
func (c *Counter) anticipate(step int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.routes[0].failures == 0 {
		c.pace = pace{step: max(c.pace.step, step)}
		c.replenish()
	}
}

// plan sizes the next range. The counter's lock must be held.
func (c *Counter) plan(now time.Time, least int64) pace {
	cover := usualCover
	if c.declared.cover != nil {
		cover = c.declared.cover()
	}
	if c.pace.at.IsZero() {
		least = max(least, c.pace.step)
	}
	planned := c.pace.next(now, c.fetched-c.buffer.size(), c.waiting, least, c.source.maxStep, cover)
	planned.step = max(min(planned.step, c.mostToBuffer()), 1)
	return planned
}

// mostToBuffer is a hundredth of what is left of a number's width, so that buffers strand little of it.
func (c *Counter) mostToBuffer() int64 {
	switch {
	case c.strict:
		return 0
	case c.declared.limit == 0:
		return math.MaxInt64
	}
	return (c.declared.limit - c.routes[0].State().Seen) / 100
}

// reserve is the number of IDs in the buffer below which the next range is fetched.
func (p pace) reserve() int64 { return max(p.step*9/10, 1) }
