package node

import (
	"context"
	"time"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/protocol"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/snowflake"
)

// driver performs what package protocol decides. One goroutine has it at a
// time: first Join, then the heartbeat, then Close.
type driver struct {
	*Node
	cluster *cluster.Cluster
	state   protocol.State
	action  protocol.Action
	memory

	member lease.Member
	// tokenUsed is set once the member's token has had a lease.
	tokenUsed bool
	// seated is set while the store may list the member.
	seated bool
	seat   seat
	spare  *spare
	// generator stamps the IDs of reservation once that is confirmed.
	reservation *cluster.Reservation
	generator   *snowflake.Generator
	// floor is where the generator starts.
	floor int64
	// previous is the node's name record, as read before it joined.
	previous cluster.NameRecord

	// maxListen is how long a caller's deadline lets a joining node listen. It is
	// fixed at the start: a store that comes back late must not shorten the wait.
	maxListen time.Duration
	// maxInherit is how long it lets an heir wait for one answer.
	maxInherit time.Duration
	startedAt  time.Duration // on the monotonic clock
	nextPrune  time.Duration // as uptime
	// cause is why the node is not renewing or joining, or nil.
	cause error
	// recordsOwed is set from a failed chore to the next good one.
	recordsOwed bool
	// stuck is set while the node has said that it cannot move.
	stuck bool
}

// run is the node's one loop: perform, observe, step. It ends with ctx, with the
// machine, or once done says so.
func (d *driver) run(ctx context.Context, done func() bool) {
	for ctx.Err() == nil && d.state.Phase != protocol.Ended && !done() {
		seen, err := d.perform(ctx)
		if ctx.Err() != nil && d.cause != nil && seen.Outcome == protocol.Failed {
			err = d.cause // the attempt that was cut short says least about what is wrong
		}
		d.step(seen, err)
	}
}

func never() bool { return false }

// step adds the clocks to what was seen, and moves the machine on.
func (d *driver) step(seen protocol.Observation, err error) {
	if d.state.Member() {
		d.rollback.followWall() // so that an idle node, too, starts waiting out a rollback
		seen.WallLead = d.clock.wallLead().Milliseconds()
	}
	seen.Now, seen.Uptime = d.clock.nowMilli(), d.uptime().Milliseconds()
	before := d.state
	d.state, d.action = protocol.Step(before, seen)
	d.report(before, seen, err)
}

func (d *driver) uptime() time.Duration { return d.config.clock.Elapsed() - d.startedAt }

// startHeartbeat runs the loop in the background, and returns what stops it.
func (d *driver) startHeartbeat() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		d.run(ctx, never)
	}()
	return func() {
		cancel()
		<-stopped
	}
}

// leave gives back whatever the node holds in the store, trying for at most limit.
func (d *driver) leave(limit time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	d.cause = nil
	d.step(protocol.Observation{Outcome: protocol.CloseAsked}, nil)
	d.run(ctx, never)
	defer d.closeJournal(ctx)
	return d.verdict(ctx)
}
