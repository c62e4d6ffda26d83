package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/internal/cause"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/node"
)

const (
	// The first wait for the store is short, so that its failure soon shows in the log and on /readyz.
	firstReachTimeout = 2 * time.Second
	lastReachTimeout  = 16 * time.Second
	inheritTimeout    = cluster.HeirWait + time.Second
	// joinTimeout is over twice as long as a node listens, which a near deadline would shorten.
	joinTimeout = 30 * time.Second
	rejoinPause = time.Second
	// refusedPause stands in for a supervisor's restart, for a daemon that stays up after a refusal.
	refusedPause = 5 * time.Second
)

// join waits out an unreachable store, a full cluster and a fence. It returns nil once
// it has set m.node or ctx has ended, and otherwise a refusal that ends the daemon.
func (m *Membership) join(ctx context.Context, start startChecks) error {
	var logged string
	for timeout := firstReachTimeout; ; timeout = min(2*timeout, lastReachTimeout) {
		err, pause := m.try(ctx, timeout), rejoinPause
		if err == nil || ctx.Err() != nil {
			return nil
		}
		m.source.NotJoined(err)
		if !service.Retryable(err) || errors.Is(err, node.ErrWorkerTaken) && !m.heldByDeadSelf(err) {
			if err := start.endFor(err); err != nil {
				return err
			}
			pause = refusedPause
		} else if code := cause.Of(err); code != logged || code == cause.Unavailable {
			m.log.Warn("not ready; still trying to join", "error", err)
			logged = code
		}
		if !failure.Sleep(ctx, pause) {
			return nil
		}
	}
}

// try reads the cluster's settings first where a pin or Leaf depends on
// them, so that a refusal leaves no cluster behind with the wrong ones.
func (m *Membership) try(ctx context.Context, reachTimeout time.Duration) error {
	if err := m.reach(ctx, reachTimeout); err != nil {
		if reachTimeout == firstReachTimeout && m.inherit(ctx) {
			return nil
		}
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	if m.Pin == nil && !m.stores.BesideLeaf {
		return m.start(ctx, nil)
	}
	settings, err := m.stores.Preview(ctx, m.Expected)
	if err != nil {
		return err
	}
	return m.start(ctx, &settings)
}

// reach returns nil once the store gives any answer. What that means is for the node to say.
func (m *Membership) reach(ctx context.Context, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return failure.Retry(ctx, node.ErrUnavailable, func(ctx context.Context) error {
		if _, _, err := cluster.Preview(ctx, m.stores.Heartbeat, m.source.Cluster, cluster.Expectation{}); failure.IsOutage(err) {
			return err
		}
		return nil
	})
}

// inherit starts without the store, on the journal's reservation and settings, which the last daemon has vetted.
func (m *Membership) inherit(ctx context.Context) bool {
	ctx, cancel := context.WithCancel(ctx) // a deadline would shorten the listening of a node that is no heir
	defer cancel()
	defer time.AfterFunc(inheritTimeout, cancel).Stop()
	memory := m.stores.LastMemory(m.Expected)
	if memory == nil || memory.Record.FreeAt(time.Now().UnixMilli()) || m.start(ctx, &memory.Settings) != nil {
		return false // an ordinary join reports what is wrong
	}
	if m.node.Status().StoreErr == nil { // the store is back, so it may be no heir, and its settings can be vetted
		_ = m.node.Close() // or else its reservation runs out
		m.node = nil
	}
	return m.node != nil
}

// start sets m.node. With settings, it holds the cluster to them.
func (m *Membership) start(ctx context.Context, settings *cluster.Settings) (err error) {
	options, expected := append(slices.Clone(m.fixed), node.WithCluster(m.source.Cluster), node.WithName(m.Name), node.WithLogger(m.log)), m.Expected
	if settings != nil {
		expected.Layout, expected.Workers, m.workers = &settings.Layout, &settings.Workers, settings.Workers
	}
	if m.Pin != nil {
		worker, err := m.Pin(*settings)
		if err != nil {
			return fmt.Errorf("%w: --worker-id: %w", node.ErrRefused, err)
		}
		options = append(options, node.WithWorkerID(worker))
	}
	if expected.Layout != nil {
		options = append(options, node.WithLayout(*expected.Layout))
	}
	if expected.Workers != nil {
		options = append(options, node.WithWorkers(expected.Workers.First, expected.Workers.Last))
	}
	m.node, err = node.New(ctx, m.stores.Heartbeat, options...)
	return err
}

// heldByDeadSelf tells a restart after a kill, which is worth waiting for, from
// a clash: the holder has this node's name, and is not renewing its reservation.
func (m *Membership) heldByDeadSelf(err error) bool {
	taken, _ := errors.AsType[*lease.TakenError](err)
	if taken == nil || taken.Record.Name != m.Name {
		return false
	}
	m.predecessor = cmp.Or(m.predecessor, &taken.Record)
	return taken.Record.Until <= m.predecessor.Until
}
