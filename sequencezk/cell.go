package sequencezk

import (
	"context"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/zkclient"
)

// linger is how long an idle cell keeps its children for the next write to delete.
const linger = 50 * time.Millisecond

// errEnded is not ErrExhausted, after which a lane would try a smaller range.
var errEnded error = failure.Permanent("the sequence has ended")

// cell is a sequence as a counter's lane uses it.
type cell struct {
	client *Client
	path   string

	mu   sync.Mutex
	last sighting
	// While guard is there and current, last is still this znode, with the mark that a write has seen.
	guard   []string
	current bool
	idle    *time.Timer
}

func (c *cell) String() string { return "sequence " + c.path }
func (c *cell) Step() int64    { return 1 }
func (c *cell) Most() int64    { return int64(maxRun(c.path)) }

func (c *cell) Read(ctx context.Context) (counter.Stored, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current = false
	return c.keep(zkclient.Call(ctx, c.client.zk, func(conn *zk.Conn) (sighting, error) { return sight(conn, c.path) }))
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
	if c.idle != nil {
		c.idle.Stop()
	}
	o, err := zkclient.Call(ctx, c.client.zk, func(conn *zk.Conn) (o outcome, err error) {
		if o.run, err = c.client.draw(conn, c.path, int(amount), guard); err == nil && o.guarded && current {
			o.seen = before
		} else if err == nil {
			o.seen, err = readSequence(conn, c.path)
		}
		return o, err
	})
	if c.current = err == nil; len(o.children) > 0 {
		c.guard = o.children
	}
	c.idle = time.AfterFunc(linger, c.tidy)
	if err != nil {
		return 0, counter.Stored{}, err
	}
	if c.last = o.seen; o.seen.Notice != before.Notice || o.seen.Born != before.Born {
		return 0, counter.Stored{}, counterstore.ErrOvertaken
	}
	c.last.Next = min(o.last, MaxID) + 1
	stored := c.last.Stored
	if o.last < min(o.first+amount-1, MaxID) {
		return 0, stored, nil // it went back between the two writes
	}
	if o.last > MaxID { // others may have drawn between the two writes
		stored.Next = min(o.first+amount-1, MaxID+1)
	}
	return o.first, stored, nil
}

func (c *cell) Post(ctx context.Context, notice counter.Notice) (counter.Stored, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := c.last
	return c.keep(zkclient.Call(ctx, c.client.zk, func(conn *zk.Conn) (sighting, error) { return c.client.post(conn, c.path, last, notice) }))
}

// tidy deletes the last run's children. If it cannot, the next write or the end of the session does.
func (c *cell) tidy() {
	c.mu.Lock()
	defer c.mu.Unlock()
	guard := c.guard
	if len(guard) > 0 && c.client.zk.Do(c.client.lifetime, func(conn *zk.Conn) error { return deleteChildren(conn, guard) }) == nil {
		c.guard = nil
	}
}
