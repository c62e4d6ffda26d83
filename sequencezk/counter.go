package sequencezk

import (
	"errors"
	"fmt"
	"math/bits"
	"sync"

	"github.com/go-zookeeper/zk"
)

const rewoundAdvice = "carry on with a segment counter that starts above every ID in use"

// counter is what a Client knows of one path, and the queue of callers who wait on it.
type counter struct {
	client *Client
	parent parent
	wake   chan struct{}

	mu sync.Mutex
	// next is the high-water mark: every suffix below it has been used.
	next int64
	// verdict is ErrExhausted or ErrRewound, for good.
	verdict error
	// failure is why the latest multi failed, if it did.
	failure error
	// warnedBits is the bit length of the IDs remaining at the last warning, or 0.
	warnedBits int
	queue      []*request
	working    bool

	// guard belongs to the worker.
	guard []string
}

// open takes in a stat that was read with no write before it. Such a read may be
// stale, so it can raise the mark, but a lower counter proves nothing.
func (c *counter) open(stat *zk.Stat) error {
	if err := c.parent.checkSame(stat); err != nil {
		return err
	}
	c.raise(nextSuffix(stat))
	c.mu.Lock()
	defer c.mu.Unlock()
	if errors.Is(c.verdict, ErrRewound) {
		return c.verdict
	}
	return nil
}

// raise moves the high-water mark up to next, and says so if the end is near.
func (c *counter) raise(next int64) {
	c.mu.Lock()
	c.next = max(c.next, next)
	left := remaining(c.next)
	length := bits.Len64(uint64(left))
	warn := left > 0 && left < lowRemaining && length != c.warnedBits
	if warn {
		c.warnedBits = length
	}
	c.mu.Unlock()

	wayOut := fmt.Sprintf("move to a segment counter that starts at %d", MaxID+2)
	if warn {
		c.client.logger.Warn("the sequence is running out of IDs; "+wayOut, "path", c.parent.path, "remaining", left)
	}
	if left == 0 {
		c.condemn(fmt.Errorf("%w: %s has reached ZooKeeper's ceiling of %d; %s", ErrExhausted, c.parent.path, MaxID, wayOut))
	}
}

// condemn stops the counter for good. The first verdict stands.
func (c *counter) condemn(verdict error) {
	c.mu.Lock()
	first := c.verdict == nil
	if first {
		c.verdict = verdict
	}
	c.mu.Unlock()
	if first {
		c.client.logger.Error("the sequence issues no more IDs", "path", c.parent.path, "error", verdict)
	}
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

// reserve takes count IDs from ZooKeeper in one multi. At the ceiling, fewer
// than count lie between the first that it returns and MaxID.
func (c *counter) reserve(count int) (int64, error) {
	// The mark is read before the write: an Open may raise it past this very run.
	c.mu.Lock()
	mark, verdict := c.next, c.verdict
	c.mu.Unlock()
	if verdict != nil {
		return 0, verdict
	}
	if mark == 0 {
		count++ // suffix 0 is no ID
	}
	guard := c.guard
	r, err := call(c.client.lifetime, c.client, func(conn *zk.Conn) (run, error) { return c.parent.advance(conn, count, guard) })
	c.mu.Lock()
	c.failure = err
	c.mu.Unlock()
	if err == nil {
		c.guard = r.children
		if r.first < mark {
			err = fmt.Errorf("%w: the counter of %s went back from %d to %d, as after a restore from backup; %s",
				ErrRewound, c.parent.path, mark, r.first, rewoundAdvice)
		}
	}
	if errors.Is(err, ErrRewound) {
		c.condemn(err)
	}
	if err != nil {
		return 0, err
	}
	c.raise(r.first + int64(count))
	return max(r.first, 1), nil
}

// tidy deletes the last run's children. If it cannot, the next multi or the end of the session does.
func (c *counter) tidy() {
	guard := c.guard
	if len(guard) == 0 {
		return
	}
	if c.client.zk.Do(c.client.lifetime, func(conn *zk.Conn) error { return deleteChildren(conn, guard) }) == nil {
		c.guard = nil
	}
}
