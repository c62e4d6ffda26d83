package simulation

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

const clusterName = "sim"

// process is one life of a node, from node.New to Close or a crash.
type process struct {
	*world
	ledger
	place
	number int
	host   *host
	node   *node.Node

	dead, closeBegun, closeDone bool
	// observed is set while the checker, not the node, reads the clock.
	observed                           bool
	frozenUntil, stalled, stalledUntil time.Duration
	highestOffset                      time.Duration
	lastWall                           time.Time
	born                               time.Duration
	// troubles counts the requests that a fault is holding up, and answered is whether the last one got through.
	troubles int
	answered bool
	// connected is unset while the next request must first pay for a connection.
	connected bool
	// readIn is the session of the last read.
	session, readIn *session
	// lostStray is set if its odd server was stopped. To a node that is just then joining, that is a loss of data.
	lostStray bool
	alarm     chan struct{}
}

func (w *world) newProcess(h *host) *process {
	p := &process{world: w, number: len(w.processes), host: h, highestOffset: math.MinInt64 / 2, born: w.now(), alarm: make(chan struct{}, 1)}
	w.processes = append(w.processes, p)
	h.current = p
	if p.session = (&session{}); w.stray != nil && !w.oneIn(4) {
		p.session.stray = w.stray
	}
	return p
}

func (p *process) String() string { return fmt.Sprintf("process %d (%s)", p.number, p.host.name) }

// strikes spares the node that must notice a loss.
func (p *process) strikes(fault event, oneIn int) bool {
	return p != p.witness && p.world.strikes(fault, oneIn)
}

func (p *process) cutOff() bool { return p.now() < p.host.cutOffUntil }

func (p *process) running() bool { return p.node != nil && !p.dead && !p.closeBegun }

// boot starts a node on h, and starts another if that one is refused.
func (w *world) boot(h *host) {
	if w.ended || h.retired {
		return
	}
	p := w.newProcess(h)
	if p.join() != nil || p.dead || w.ended || h.retired {
		// Waiting out most of a fence keeps a long one cheap to simulate.
		p.exit(max(w.scale, time.Until(time.UnixMilli(w.stored(clusterName).NotBefore))-w.server.clockOffset) / 2)
		return
	}
	// Some nodes stop before their first ID.
	if w.strikes(closing, 10) {
		p.close()
		return
	}
	for _, delay := range []time.Duration{time.Millisecond, w.scale / 2} {
		w.after(w.upTo(delay), p.keepCalling)
	}
}

func (p *process) join() (err error) {
	p.noteStart()
	var joined *node.Node
	options := []node.Option{
		node.WithCluster(clusterName), node.WithName(p.host.name), node.WithClock(p), node.WithLayout(p.layout),
		node.WithWorkers(p.firstWorker, p.firstWorker+p.pool-1), node.WithOutageBudget(p.budget), node.WithMaxClockSkew(p.maxSkew),
		node.WithMinReservation(p.minReservation),
	}
	if p.host.pinned != unpinned {
		options = append(options, node.WithWorkerID(p.host.pinned))
	}
	if p.host.refusesRollback {
		options = append(options, node.WithRefuseRollback())
	}
	p.bounded("New", joinLimit, func() { joined, err = node.New(context.Background(), p.store(), options...) })
	p.sleep(p.upTo(time.Microsecond)) // the heartbeat has just started, and must not run beside its caller
	p.node = joined
	p.log("%v joined: error %v", p, err)
	p.checkJoin(err)
	if err == nil && p.heir && p.reservation().sentMilli == 0 {
		p.count(inheritedAlone)
	}
	return err
}

// keepCalling goes on through Close, as careless callers do.
func (p *process) keepCalling() {
	for !p.dead {
		p.call(pick(p.random, 1, 1, 1, 1, 2, 5))
		p.sleep(p.upTo(pick(p.random, p.scale/20, p.scale/2, p.scale)))
	}
}

// call takes one ID with Next, or more with Fill.
func (p *process) call(size int) {
	p.awaitResume()
	c := call{ids: make([]snowflake.ID, size), beganMilli: p.idTime(), floor: p.highestID, afterClose: p.closeDone}
	p.reachedMilli = max(p.reachedMilli, c.beganMilli)
	c.reachedMilli, c.stepsBack = p.reachedMilli, p.host.stepsBack
	p.callsInFlight = append(p.callsInFlight, &c)
	p.bounded("a call for IDs", time.Duration(size)*(queueLimit+p.layout.Unit)+renewalWait, func() {
		if size == 1 {
			c.ids[0], c.err = p.node.Next()
			return
		}
		for i := range c.ids {
			c.ids[i] = -1
		}
		c.err = p.node.Fill(c.ids)
	})
	p.callsInFlight = slices.DeleteFunc(p.callsInFlight, func(other *call) bool { return other == &c })
	if !p.dead {
		p.checkCall(c)
	}
}

// idTime asks the node what time it would stamp.
func (p *process) idTime() (unixMilli int64) { return p.status().Time.UnixMilli() }

func (p *process) status() (status node.Status) {
	p.observed = true
	p.unlocked(func() { status = p.node.Status() })
	p.observed = false
	return status
}

func (p *process) close() {
	p.closeBegun = true
	began := p.now()
	p.awaitResume()
	var err error
	p.bounded("Close", closeLimit, func() { err = p.node.Close() })
	p.closeDone = true
	p.log("%v closed: error %v", p, err)
	p.checkClosed(err, began)
	p.checkNoFalseLoss()
	p.after(p.upTo(pick(p.random, time.Millisecond, p.scale/4)), func() { p.boot(p.host) })
	p.call(1)
	p.sleep(p.upTo(p.scale / 2))
	p.dead = true
	p.server.expire(p)
}

// exit is a crash, or the end of a process that did not join. Nothing more of
// it reaches the store or a caller, and its seat goes with its session.
func (p *process) exit(restartWithin time.Duration) {
	if p.node != nil && p.oneIn(2) {
		restartWithin /= 20 // a supervisor is quick
	}
	p.log("%v is gone", p)
	p.dead = true
	p.after(p.upTo(p.scale/2), func() { p.server.expire(p) })
	p.after(p.upTo(restartWithin), func() { p.boot(p.host) })
	if p.node != nil {
		p.checkNoFalseLoss()
		p.unlocked(func() { _ = p.node.Close() }) // only to end its goroutine
	}
}
