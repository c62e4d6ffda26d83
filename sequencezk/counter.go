package sequencezk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/go-zookeeper/zk"
)

// counter is what a Client knows of one path, and the queue of callers who wait on it.
type counter struct {
	client *Client
	path   string
	maxRun int
	wake   chan struct{}
	// users counts the open Sequences.
	users atomic.Int64

	mu sync.Mutex
	// next is the high-water mark: every suffix below it has been used.
	next int64
	// rewind is why the sequence issues nothing until it is raised, or nil.
	rewind error
	// failure is why the latest write failed, if it did.
	failure error
	// warnedBits is the bit length of the IDs remaining at the last warning, or 0.
	warnedBits int
	queue      []*request
	working    bool

	// turn lets in one write or look at a time, which alone may use the fields below.
	turn   chan struct{}
	parent parent
	guard  []string
	// lost is the mark as this client knows it, and floor the last raise.
	lost, floor int64
}

// reach moves the high-water mark up to next, and says so if the end is near.
func (c *counter) reach(next int64) {
	c.mu.Lock()
	ends := c.next <= MaxID && next > MaxID
	c.next = max(c.next, next)
	left := remaining(c.next)
	length := bits.Len64(uint64(left))
	warn := left > 0 && left < lowRemaining && length != c.warnedBits
	if warn {
		c.warnedBits = length
	}
	c.mu.Unlock()
	if warn {
		c.client.logger.Warn("the sequence is running out of IDs; "+wayOut(), "path", c.path, "remaining", left)
	}
	if ends {
		c.client.logger.Error("the sequence issues no more IDs", "path", c.path, "error", c.refusal())
	}
}

func wayOut() string { return fmt.Sprintf("move to a segment counter that starts at %d", MaxID+2) }

func (c *counter) setRefusal(rewind error) {
	c.mu.Lock()
	previous := c.rewind
	c.rewind = rewind
	c.mu.Unlock()
	switch {
	case rewind != nil && previous == nil:
		c.client.logger.Error("the sequence issues no more IDs", "path", c.path, "error", rewind)
	case rewind == nil && previous != nil:
		c.client.logger.Info("the sequence is usable again", "path", c.path)
	}
}

// refusal is why the sequence issues nothing, or nil.
func (c *counter) refusal() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.rewind == nil && c.next > MaxID {
		return fmt.Errorf("%w: %s has reached ZooKeeper's ceiling of %d; %s", ErrExhausted, c.path, MaxID, wayOut())
	}
	return c.rewind
}

func (c *counter) position() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.next
}

func (c *counter) lastFailure() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failure
}

// reserve takes count IDs from ZooKeeper. At the ceiling, some lie above MaxID.
func (c *counter) reserve(count int) (run, error) {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	if err := c.refusal(); err != nil {
		return run{}, err
	}
	if c.position() > 0 {
		return c.write(c.client.lifetime, count)
	}
	r, err := c.write(c.client.lifetime, count+1) // suffix 0 is no ID
	r.first++
	return r, err
}

// write moves the counter on, and checks that it went on from where it was. It needs the turn.
func (c *counter) write(ctx context.Context, count int) (run, error) {
	p, guard, reached := c.parent, c.guard, max(c.position(), c.floor)
	r, err := call(ctx, c.client, func(conn *zk.Conn) (run, error) { return p.draw(conn, count, guard) })
	c.mu.Lock()
	c.failure = err
	c.mu.Unlock()
	if len(r.children) > 0 {
		c.guard = r.children
	}
	if err == nil {
		if r.first < reached || r.last < min(r.first+int64(count)-1, MaxID) {
			c.lost = max(reached, c.floor+1) // so that only a later raise counts
			err = rewound(c.path, c.lost)
			c.setRefusal(err)
		}
	}
	if errors.Is(err, ErrRewound) || errors.Is(err, ErrNotFound) {
		// The check tells the other clients. If it finds a raise, the callers try again.
		return run{}, cmp.Or(c.check(ctx), errors.New("the sequence was raised during the write"))
	}
	if err != nil {
		return run{}, err
	}
	c.reach(r.last + 1)
	return r, nil
}

// tidy deletes the last run's children. If it cannot, the next write or the end of the session does.
func (c *counter) tidy() {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	c.deleteGuard(c.client.lifetime)
}

func (c *counter) deleteGuard(ctx context.Context) {
	guard := c.guard
	if len(guard) > 0 && c.client.zk.Do(ctx, func(conn *zk.Conn) error { return deleteChildren(conn, guard) }) == nil {
		c.guard = nil
	}
}
