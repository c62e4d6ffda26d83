// Package node issues Snowflake IDs that are unique across a cluster.
//
//	n, err := node.Join([]string{"zk1:2181", "zk2:2181", "zk3:2181"})
//	...
//	defer n.Close()
//	id, err := n.Next()
//
// A node reserves time in its store before it stamps IDs with it. No pause,
// partition, crash or wrong clock can therefore cause a duplicate, and a node
// keeps issuing through an outage for as long as its reservation lasts. If the
// store loses data, running nodes fence the cluster before another can join.
package node

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/snowflake"
)

// Node is one member of a cluster. It is safe for concurrent use, and its IDs
// strictly increase.
type Node struct {
	clock   idClock
	stamper atomic.Pointer[stamper]
	closed  atomic.Bool
	// rollback is nil unless rollbacks are refused.
	rollback *rollbackGuard

	config config
	log    hclog.Logger

	shutDown   func() error
	closeStore func() error
	closeOnce  sync.Once
	closeErr   error

	// These are what the heartbeat shows to callers.
	mu            sync.Mutex
	reservedUntil int64
	storeErr      error
	storeLosses   int
	// troubleSince is when a heartbeat or a call first found something wrong since the last renewal.
	troubleSince time.Time
}

// stamper issues the IDs of one reservation. It is replaced whole, so that worker ID,
// start and bound always change together.
type stamper struct {
	worker    int
	generator *snowflake.Generator
	layout    snowflake.Layout
}

// saturatedRestMilli is added to the sleep of a caller who has filled a tick.
// Waking is what costs, and the generator makes up the ticks that were slept through.
const saturatedRestMilli = 2

const (
	// renewalWait covers a new connection and the listening of a node that was paused past its reservation.
	renewalWait = 5 * time.Second
	renewalPoll = 50 * time.Millisecond
)

// Next returns a new ID. It does no I/O and does not allocate. When the layout's
// rate is reached it sleeps until just after the next tick, and for 5 s at most.
// If the reservation has just ended, as after a pause, it waits up to 5 s for the renewal.
func (n *Node) Next() (snowflake.ID, error) {
	if n.rollback == nil {
		now := n.clock.nowMilli()
		if id, due, err := n.stamper.Load().generator.Next(now); err == nil {
			if due > now {
				n.clock.await(now, due+saturatedRestMilli)
			}
			return id, nil
		}
	}
	var one [1]snowflake.ID
	err := n.Fill(one[:])
	return one[0], err
}

// Fill fills ids with new IDs in increasing order, or zeroes it and returns an
// error. It waits as Next does, once for each tick that the IDs span.
func (n *Node) Fill(ids []snowflake.ID) error {
	if n.closed.Load() {
		clear(ids)
		return ErrClosed
	}
	var waited time.Duration
	for rest, retried := ids, false; len(rest) > 0; {
		if err := n.rollback.check(); err != nil {
			clear(ids)
			return n.explain(err)
		}
		now := n.clock.nowMilli()
		current := n.stamper.Load()
		filled, due, err := current.generator.Fill(now, rest)
		if err != nil && n.settledStamper() != current {
			continue
		}
		if retried && errors.Is(err, snowflake.ErrNotReserved) && n.awaitRenewal(&waited) {
			continue
		}
		if err != nil && retried {
			clear(ids)
			return n.explain(err)
		}
		// A caller who was paused after reading the clock is refused for no good reason.
		retried = err != nil
		if due > now {
			n.clock.await(now, due)
		}
		rest = rest[filled:]
	}
	return nil
}

// awaitRenewal sleeps a moment, unless the trouble or the call's wait is too old for that.
func (n *Node) awaitRenewal(waited *time.Duration) bool {
	n.mu.Lock()
	if n.troubleSince.IsZero() {
		n.troubleSince = time.Now()
	}
	recent := time.Since(n.troubleSince) < renewalWait
	n.mu.Unlock()
	if !recent || *waited >= renewalWait || n.closed.Load() {
		return false
	}
	*waited += renewalPoll
	time.Sleep(renewalPoll)
	return true
}

// WorkerID returns the node's worker ID. It changes if a resize takes it out of
// the cluster's range, or if another node takes it over after this one's reservation has ended.
func (n *Node) WorkerID() int { return n.stamper.Load().worker }

// Status is a snapshot of a node.
type Status struct {
	Cluster  string
	Name     string
	Layout   snowflake.Layout
	WorkerID int
	// Time is what the node stamps on IDs.
	Time time.Time
	// ClockOffset is Time less the wall clock: positive after a rollback was absorbed.
	ClockOffset time.Duration
	// ReservedUntil is the Time at which issuing stops unless a heartbeat gets through.
	ReservedUntil time.Time
	// StoreErr is why the last heartbeat failed, or nil.
	StoreErr error
	// Err is what Next would return now.
	Err error
	// StoreLosses counts the times that this node has proved that its store lost
	// data. Each is logged as an error, with the span in which IDs may have met.
	StoreLosses int
}

// Status does no I/O and takes no ID.
func (n *Node) Status() Status {
	rolledBack := n.rollback.check()
	now := n.clock.now()
	n.mu.Lock() // or a move could show a stopped generator
	current := n.stamper.Load()
	refusal := current.generator.Check(now.UnixMilli())
	n.mu.Unlock()
	err := n.explain(cmp.Or(rolledBack, refusal))
	n.mu.Lock()
	defer n.mu.Unlock()
	return Status{
		Cluster: n.config.cluster, Name: n.config.name, Layout: current.layout, WorkerID: current.worker,
		Time: now.UTC(), ClockOffset: -n.clock.wallLead(), ReservedUntil: time.UnixMilli(n.reservedUntil).UTC(),
		StoreErr: n.storeErr, Err: err, StoreLosses: n.storeLosses,
	}
}

func (n *Node) setReservedUntil(unixMilli int64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.reservedUntil = unixMilli
}

// explain turns the generator's refusal into this package's errors.
func (n *Node) explain(refusal error) error {
	switch {
	case refusal == nil:
		return nil
	case n.closed.Load():
		return ErrClosed
	case errors.Is(refusal, snowflake.ErrOverloaded):
		return fmt.Errorf("%w: %w; spread the load over more nodes", ErrUnavailable, refusal)
	case errors.Is(refusal, snowflake.ErrExhausted):
		return fmt.Errorf("%w: %w", failure.Exhausted, refusal)
	case !errors.Is(refusal, snowflake.ErrNotReserved):
		return refusal
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	cause := n.storeErr
	if cause == nil {
		cause = errors.New("the store has not answered yet")
	}
	return fmt.Errorf("%w: the reservation ended at %s, and issuing resumes once it is renewed: %w",
		ErrUnavailable, cluster.FormatMilli(n.reservedUntil), cause)
}

// Close stops issuing and frees the worker ID, waiting up to 5 s for the store.
// After an error the node is closed all the same, and its reservation runs out
// by itself. Calling Close again returns the same result.
func (n *Node) Close() error {
	n.closeOnce.Do(func() {
		n.closed.Store(true)
		n.stamper.Load().generator.Stop()
		defer n.config.log.Flush()
		if err := n.shutDown(); err != nil {
			n.closeErr = fmt.Errorf("closed, but worker ID %d may stay reserved until %s: %w",
				n.WorkerID(), cluster.FormatMilli(n.reservedUntil), err)
		}
		if n.closeStore != nil {
			n.closeErr = errors.Join(n.closeErr, n.closeStore())
		}
	})
	return n.closeErr
}
