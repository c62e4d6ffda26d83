package node

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/coordinator"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/protocol"
	"github.com/sfnode/sfnode/lease"
)

const (
	joinTimeout  = 10 * time.Second
	closeTimeout = 5 * time.Second
	// tidyTimeout bounds giving back a seat or a claim after a failed join.
	tidyTimeout = 200 * time.Millisecond
	tokenLength = 16 // 80 random bits
)

// Join joins the cluster in the ZooKeeper ensemble at zkAddrs, creating it if
// need be. Each address is host, host:port, or a comma-separated list of them
// that may end in /chroot.
//
// If it sees no running node, it first waits 4 s, in case the ensemble has just
// lost its data. Besides that wait it tries for 10 s, then returns [ErrUnavailable].
// A node that restarts while its reservation lasts goes on with it, even without the ensemble.
func Join(zkAddrs []string, options ...Option) (*Node, error) {
	return JoinContext(context.Background(), zkAddrs, options...)
}

// JoinContext is [Join] under a context, whose deadline replaces the 10 s. The
// context bounds the joining only, not the life of the node. A deadline under 5 s
// cuts the wait for a running node short, which weakens the protection against lost data.
func JoinContext(ctx context.Context, zkAddrs []string, options ...Option) (*Node, error) {
	config, err := newConfig(options)
	if err != nil {
		return nil, err
	}
	store, err := coordinator.Open(zkAddrs, config.zooKeeper)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	n, err := start(ctx, store, config)
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	n.closeStore = store.Close
	return n, nil
}

// New is [JoinContext] on any store. The caller closes the store, after the node.
func New(ctx context.Context, store lease.Store, options ...Option) (*Node, error) {
	config, err := newConfig(options)
	if err != nil {
		return nil, err
	}
	if store == nil {
		return nil, fmt.Errorf("%w: the store is nil", ErrInvalid)
	}
	if zk := config.zooKeeper; zk.Auth != "" || zk.Kerberos != nil || zk.TLS != nil || zk.SessionTimeout != 0 {
		return nil, fmt.Errorf("%w: the WithZK options are for Join; New uses its store as it was opened", ErrInvalid)
	}
	return start(ctx, store, config)
}

// Check returns the error that [Join] or [New] would give for options, and does no I/O.
func Check(options ...Option) error {
	_, err := newConfig(options)
	return err
}

func start(ctx context.Context, store lease.Store, config config) (*Node, error) {
	defer config.log.Flush()
	d, err := newDriver(store, config)
	if err != nil {
		d.closeJournal(ctx)
		return nil, err
	}
	d.maxInherit = cluster.WithinDeadline(ctx, cluster.HeirWait)
	d.maxListen = cluster.WithinDeadline(ctx, millis(d.state.Patience()))
	if config.maxClockSkew != 0 && d.cluster.IsBare() {
		d.log.Warn("the store tells no time, so this node's clock is not checked; a store that wraps another needs the method Unwrap")
	}
	issuing := func() bool { return d.stamper.Load() != nil }
	deadline, bounded := ctx.Deadline()
	if !bounded {
		deadline = d.runUntilListening(ctx, issuing)
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if d.run(ctx, issuing); !issuing() {
		err := d.verdict(ctx)
		if leaveErr := d.leave(tidyTimeout); leaveErr != nil {
			d.log.Debug("could not leave the cluster", "error", leaveErr)
		}
		return nil, err
	}
	_ = awaitDisk(ctx, func() error { d.journal.Flush(); return nil }) // so that even a crash at once is handed over
	from, reached := d.floor, d.cause == nil
	joined := *d.cluster // the heartbeat rewrites the original
	stopHeartbeat := d.startHeartbeat()
	d.shutDown = func() error {
		stopHeartbeat()
		d.stamper.Load().generator.Stop() // the heartbeat may just have replaced the one that Close stopped
		return d.leave(closeTimeout)
	}
	if reached {
		joined.WarnOfLeaf(ctx, d.log)
	}
	joined.WarnOfFormerRange(config.expected, d.log)
	// The name record, or the worker ID's last owner, may be up to 2 s ahead, and the store's clock by the largest skew.
	failure.Sleep(ctx, d.clock.until(from))
	return d.Node, nil
}

// runUntilListening returns the deadline of a caller who gave none. Listening
// comes on top of joinTimeout, or a node that is far from its store could never join.
func (d *driver) runUntilListening(ctx context.Context, issuing func() bool) time.Time {
	deadline := time.Now().Add(joinTimeout)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	listening := func() bool { return d.action.Phase == protocol.Listening }
	if d.run(ctx, func() bool { return issuing() || listening() }); listening() {
		return deadline.Add(d.maxListen)
	}
	return deadline
}

func newDriver(store lease.Store, config config) (*driver, error) {
	n := &Node{config: config, log: config.log.With("cluster", hclog.Quote(config.cluster), "name", hclog.Quote(config.name))}
	n.clock.anchor(config.clock)
	if config.refuseRollback {
		n.rollback = &rollbackGuard{clock: &n.clock}
	}
	d := &driver{
		Node: n, cluster: cluster.At(store, config.cluster), startedAt: config.clock.Elapsed(),
		member: lease.Member{Token: newToken(), Name: config.name, Address: config.address},
	}
	rules := d.cluster.Protocol(config.minReservation, config.outageBudget, config.maxClockSkew)
	rules.NoCreate = config.expected.NoCreate
	return d, d.recall(rules)
}

func newToken() string { return rand.Text()[:tokenLength] }
