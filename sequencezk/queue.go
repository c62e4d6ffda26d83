package sequencezk

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sfnode/sfnode/internal/failure"
)

// linger is how long an idle worker keeps its children for the next multi to delete.
const linger = 50 * time.Millisecond

// request asks for count IDs. The worker never touches a caller's
// slice, so a caller can leave at any time; its IDs are then a gap.
type request struct {
	count     int
	answer    chan answer
	abandoned atomic.Bool
}

// answer is IDs as in a run.
type answer struct {
	first, last int64
	err         error
}

// submit queues r, and sees to it that the counter has its one worker.
func (c *counter) submit(r *request) error {
	if err := c.refusal(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.working && !c.client.spawn(c.work) {
		return ErrClosed
	}
	c.working = true
	c.queue = append(c.queue, r)
	select {
	case c.wake <- struct{}{}:
	default:
	}
	return nil
}

// work draws one run at a time for those who were queued before it began,
// and keeps no ID for anyone later. That is what orders IDs in real time.
func (c *counter) work() {
	for c.client.lifetime.Err() == nil {
		runtime.Gosched() // lets the callers of the last run come back in time for this one
		if batch, count := c.take(); count > 0 {
			c.serve(batch, count)
			continue
		}
		select {
		case <-c.wake:
		case <-c.client.lifetime.Done():
		case <-time.After(linger):
			c.tidy()
			if c.retire() {
				return
			}
		}
	}
}

// take removes as many requests from the head of the queue as fit in one multi.
func (c *counter) take() (batch []*request, count int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.queue) > 0 {
		if r := c.queue[0]; !r.abandoned.Load() {
			if count+r.count > c.maxRun {
				break
			}
			batch, count = append(batch, r), count+r.count
		}
		c.queue[0], c.queue = nil, c.queue[1:]
	}
	return batch, count
}

func (c *counter) serve(batch []*request, count int) {
	drawn, err := c.reserve(count)
	next := drawn.first
	if failure.IsOutage(err) {
		c.client.logger.Debug("drawing IDs failed; trying again", "path", c.path, "error", err)
		c.putBack(batch)
		failure.Sleep(c.client.lifetime, failure.Pause(2))
		return
	}
	for i, r := range batch {
		if err != nil {
			r.answer <- answer{err: err}
			continue
		}
		last := next + int64(r.count) - 1
		if i == len(batch)-1 {
			last = max(last, drawn.last)
		}
		if last > MaxID {
			c.putBack(batch[i:]) // to hear the refusal
			return
		}
		r.answer <- answer{first: next, last: last}
		next += int64(r.count)
	}
}

func (c *counter) putBack(batch []*request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queue = slices.Concat(batch, c.queue)
}

// retire ends the worker's term, unless a request has come meanwhile.
func (c *counter) retire() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.working = len(c.queue) > 0
	return !c.working
}
