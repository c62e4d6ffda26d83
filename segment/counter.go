package segment

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/sfnode/sfnode/internal/counterstore"
)

// Counter issues the IDs of one name. It is safe for concurrent use, and lives
// until its [Source] is closed.
type Counter struct {
	buffer   buffer
	_        cacheLine
	name     string
	source   *Source
	routes   []route
	strict   bool
	declared declaration
	// lifetime ends when the counter or its source is closed.
	lifetime context.Context
	end      context.CancelFunc

	mu      sync.Mutex
	waiters []*waiter
	// waiting counts the IDs that the waiters want, and fetched all that were ever buffered.
	waiting, fetched int64
	pace             pace
	// turn is the route to ask next, which is not before hedgeAt while awaited is busy.
	turn    int
	awaited *route
	hedgeAt time.Time
	alarm   *time.Timer
}

// waiter is a call that the buffer could not serve.
type waiter struct {
	ids  []int64
	done chan error
}

// Next returns one ID, from 1 to 2^63-2, or 0 and an error.
//
// A buffered ID is returned whatever the state of ctx. Otherwise Next waits for
// the store until ctx ends, or with no deadline for 5 s (10 s if strict), and then
// returns [ErrUnavailable], which also wraps the context's error.
func (c *Counter) Next(ctx context.Context) (int64, error) {
	w := c.buffer.current.Load()
	if offset := w.taken.Add(1) - 1; offset < w.size {
		return w.id(offset), nil
	}
	return c.nextSlowly(ctx)
}

func (c *Counter) nextSlowly(ctx context.Context) (int64, error) {
	if onStack := [1]int64{}; c.takeBuffered(onStack[:]) {
		return onStack[0], nil
	}
	ids := make([]int64, 1)
	err := c.await(ctx, ids)
	return ids[0], err
}

// Fill is [Counter.Next] for up to [MaxFill] IDs at once. It fills all of ids,
// or zeroes it and leaves the buffer for smaller calls.
func (c *Counter) Fill(ctx context.Context, ids []int64) error {
	if len(ids) > MaxFill {
		clear(ids)
		return fmt.Errorf("%w: %d IDs asked for at once; the most is %d", ErrInvalid, len(ids), MaxFill)
	}
	if _, ok := c.buffer.current.Load().claim(ids, int64(len(ids))); ok || c.takeBuffered(ids) {
		return nil
	}
	err := c.await(ctx, ids)
	if err != nil {
		clear(ids)
	}
	return err
}

func (c *Counter) takeBuffered(ids []int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.buffer.take(ids) {
		return false
	}
	c.replenish()
	return true
}

func (c *Counter) await(ctx context.Context, ids []int64) error {
	if c.strict {
		return counterstore.Within(ctx, c.lifetime, counterstore.StrictWait, func(ctx context.Context) error { return c.routes[0].Fill(ctx, ids) })
	}
	return counterstore.Within(ctx, c.lifetime, maxWait, func(ctx context.Context) error { return c.awaitRange(ctx, ids) })
}

// awaitRange queues for the next range, which serves its waiters before anyone else.
func (c *Counter) awaitRange(ctx context.Context, ids []int64) error {
	w := &waiter{ids: ids, done: make(chan error, 1)}
	c.mu.Lock()
	if c.buffer.take(ids) {
		w.done <- nil
	} else {
		c.waiters = append(c.waiters, w)
		c.waiting += int64(len(ids))
	}
	c.replenish()
	c.mu.Unlock()

	select {
	case err := <-w.done:
		return err
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	place := slices.Index(c.waiters, w)
	if place < 0 {
		return <-w.done
	}
	c.waiters = slices.Delete(c.waiters, place, place+1)
	c.waiting -= int64(len(ids))
	return counterstore.GaveUp(ctx, fmt.Sprintf("counter %q", c.name), c.failures())
}

// failures joins the errors with which the stores' last attempts ended.
func (c *Counter) failures() error {
	var failures []error
	for i := range c.routes {
		failures = append(failures, c.routes[i].State().Err)
	}
	return errors.Join(failures...)
}

// Status is a counter as this node last saw it.
type Status struct {
	Name string
	// Buffered counts the IDs that can be served without the store.
	Buffered int64
	// Step is the size that demand has given to ranges. In strict mode it is 1.
	Step int64
	// Highest is the highest value known to have been handed to any node, and
	// Remaining is how many lie above it.
	Highest, Remaining int64
	// Fetches counts the ranges received.
	Fetches int64
	// Repairs counts the times that this node raised the counter after a loss of data.
	Repairs int64
	// Err holds the failure of each store whose last attempt failed.
	Err error
}

// Status does no I/O.
func (c *Counter) Status() Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	status := Status{Name: c.name, Buffered: c.buffer.size(), Step: c.pace.step, Err: c.failures()}
	for i := range c.routes {
		state := c.routes[i].State()
		status.Highest = max(status.Highest, state.Seen-1)
		status.Fetches += state.Ranges
		status.Repairs += state.Repairs
	}
	status.Remaining = math.MaxInt64 - 1 - status.Highest
	return status
}
