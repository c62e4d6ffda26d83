package node

import (
	"sync/atomic"
	"time"
)

// Clock is a node's source of time. It must be safe for concurrent use.
type Clock interface {
	// Wall returns the time of day, which may step either way.
	Wall() time.Time
	// Elapsed returns the time since some fixed moment, and never falls.
	Elapsed() time.Duration
}

type systemClock struct{ start time.Time }

func (*systemClock) Wall() time.Time          { return time.Now() }
func (c *systemClock) Elapsed() time.Duration { return time.Since(c.start) }

// idClock is the time that goes into IDs. It follows the monotonic clock from
// an anchor, so a wall clock that steps back changes nothing.
type idClock struct {
	source     Clock
	anchorNano atomic.Int64
}

// anchor reads the wall clock first: a pause between the two reads then leaves
// ID time behind, which a heartbeat corrects, and never ahead.
func (c *idClock) anchor(source Clock) {
	c.source = source
	wall := source.Wall()
	c.anchorNano.Store(wall.UnixNano() - int64(source.Elapsed()))
}

func (c *idClock) nowNano() int64  { return c.anchorNano.Load() + int64(c.source.Elapsed()) }
func (c *idClock) nowMilli() int64 { return c.nowNano() / int64(time.Millisecond) }
func (c *idClock) now() time.Time  { return time.Unix(0, c.nowNano()) }

// wallLead is how far the wall clock is ahead of ID time.
func (c *idClock) wallLead() time.Duration {
	wall := c.source.Wall()
	return wall.Sub(c.now())
}

func (c *idClock) jump(step time.Duration) { c.anchorNano.Add(int64(step)) }

// until returns how long it is to dueMilli.
func (c *idClock) until(dueMilli int64) time.Duration {
	return time.Duration(dueMilli*int64(time.Millisecond) - c.nowNano())
}

// await sleeps from nowMilli to dueMilli, and no longer if ID time is set back meanwhile.
func (c *idClock) await(nowMilli, dueMilli int64) {
	time.Sleep(min(c.until(dueMilli), time.Duration(dueMilli-nowMilli)*time.Millisecond))
}
