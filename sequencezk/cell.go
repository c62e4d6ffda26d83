package sequencezk

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/failure"
)

var errEnded = failure.Permanent("the sequence has ended")

// cell is a sequence as a counter's lane uses it.
type cell struct {
	client *Client
	path   string
	// busy tells that another write is likely to follow, and to delete this one's children.
	busy atomic.Bool
	// overran tells that a write has passed MaxID.
	overran atomic.Bool

	mu   sync.Mutex
	last sighting
	// While guard is there and current, last is still this znode, with the mark that a write has seen.
	guard   []string
	current bool
}

func (c *cell) String() string { return "sequence " + c.path }
func (c *cell) Step() int64    { return 1 }

func (c *cell) Read(ctx context.Context) (counter.Stored, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current = false
	return c.keep(call(ctx, c.client, func(conn *zk.Conn) (sighting, error) { return sight(conn, c.path) }))
}

func (c *cell) keep(seen sighting, err error) (counter.Stored, error) {
	if err != nil {
		return counter.Stored{}, err
	}
	if seen.Born == c.last.Born && c.last.Next > MaxID { // past the ceiling, the znode's counter means nothing
		seen.Next = MaxID + 1
	}
	c.last = seen
	return seen.Stored, nil
}

func (c *cell) Advance(ctx context.Context, amount int64) (int64, counter.Stored, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.last.Next > MaxID {
		return 0, counter.Stored{}, errEnded
	}
	type outcome struct {
		run
		seen sighting
	}
	before, guard, current := c.last, c.guard, c.current
	o, err := call(ctx, c.client, func(conn *zk.Conn) (o outcome, err error) {
		if o.run, err = draw(conn, c.path, int(amount), guard); err == nil && o.guarded && current {
			o.seen = before
		} else if err == nil {
			o.seen, err = readSequence(conn, c.path)
		}
		return o, err
	})
	if c.current = err == nil; len(o.children) > 0 {
		c.guard = o.children
	}
	if !c.busy.Load() {
		c.deleteGuard(ctx)
	}
	if err != nil {
		return 0, counter.Stored{}, err
	}
	if c.last = o.seen; o.seen.Notice != before.Notice || o.seen.Born != before.Born {
		return 0, counter.Stored{}, counterstore.ErrOvertaken
	}
	c.last.Next = min(o.last, MaxID) + 1
	c.overran.Store(o.last > MaxID)
	if o.last < min(o.first+amount-1, MaxID) {
		return 0, c.last.Stored, nil // it went back between the two writes
	}
	return o.first, c.last.Stored, nil
}

func (c *cell) Post(ctx context.Context, notice counter.Notice) (counter.Stored, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.keep(c.client.post(ctx, c.path, c.last, notice))
}

// tidy deletes the last run's children. If it cannot, the next write or the end of the session does.
func (c *cell) tidy(ctx context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.busy.Store(false)
	c.deleteGuard(ctx)
}

func (c *cell) deleteGuard(ctx context.Context) {
	guard := c.guard
	if len(guard) > 0 && c.client.zk.Do(ctx, func(conn *zk.Conn) error { return deleteChildren(conn, guard) }) == nil {
		c.guard = nil
	}
}
