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

// decayed is the step, less as the last range has outlasted its cover.
func (p pace) decayed(now time.Time, cover time.Duration) int64 {
	return int64(float64(p.step) * float64(cover) / float64(max(now.Sub(p.at), cover)))
}

// plan sizes the next range. The counter's lock must be held.
func (c *Counter) plan(now time.Time, least int64) pace {
	cover := usualCover
	if c.declared.cover != nil {
		cover = c.declared.cover()
	}
	if c.pace.at.IsZero() {
		least = max(least, c.declared.firstStep)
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
