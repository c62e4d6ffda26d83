package service

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

const (
	// The first wait for the store is short, so that its failure soon shows in the log and on /readyz.
	firstReachTimeout = 2 * time.Second
	lastReachTimeout  = 16 * time.Second
	// joinTimeout is over twice as long as a node listens, which a near deadline would shorten.
	joinTimeout = 30 * time.Second
	rejoinPause = time.Second
)

// Snowflake is a node that may still be joining. A nil one is turned off.
type Snowflake struct {
	Store lease.Store
	// Shared is the same store, for reports, on a connection that the heartbeat does not use.
	Shared  lease.Store
	Cluster string
	Name    string
	// Options returns the node's other options. It is called for every try, and may do I/O.
	Options func(context.Context) ([]node.Option, error)
	// HeirOptions returns them without the store, or nil if there is nothing to inherit.
	HeirOptions func() []node.Option
	Log         hclog.Logger

	node atomic.Pointer[node.Node]
	// admission is set before node.
	admission *admission
	joinErr   atomic.Pointer[error]
	// predecessor is the first record seen to hold the pinned worker ID.
	predecessor *lease.Record
}

// Join waits out an unreachable store, a full cluster and a fence. It returns
// nil once joined or when ctx ends, and otherwise the refusal.
func (s *Snowflake) Join(ctx context.Context) error {
	var logged string
	for timeout := firstReachTimeout; ; timeout = min(2*timeout, lastReachTimeout) {
		err := s.tryJoin(ctx, timeout)
		if err == nil || ctx.Err() != nil {
			return nil
		}
		s.joinErr.Store(&err)
		if !Retryable(err) || errors.Is(err, node.ErrWorkerTaken) && !s.heldByDeadSelf(err) {
			return err
		}
		if Cause(err) != logged || Cause(err) == causeUnavailable {
			s.Log.Warn("not ready; still trying to join", "error", err)
			logged = Cause(err)
		}
		if !failure.Sleep(ctx, rejoinPause) {
			return nil
		}
	}
}

// reach returns nil once the store gives any answer. What that means is for the node to say.
func (s *Snowflake) reach(ctx context.Context, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return failure.Retry(ctx, node.ErrUnavailable, func(ctx context.Context) error {
		if _, _, err := cluster.Preview(ctx, s.Store, s.Cluster, cluster.Expectation{}); failure.IsOutage(err) {
			return err
		}
		return nil
	})
}

func (s *Snowflake) tryJoin(ctx context.Context, reachTimeout time.Duration) error {
	if err := s.reach(ctx, reachTimeout); err != nil {
		if reachTimeout == firstReachTimeout && s.inherit(ctx) {
			return nil
		}
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	options, err := s.Options(ctx)
	if err != nil {
		return err
	}
	joined, err := s.start(ctx, options)
	if err == nil {
		s.serve(joined)
	}
	return err
}

// inherit starts without the store, on the reservation in the journal.
func (s *Snowflake) inherit(ctx context.Context) bool {
	options := s.HeirOptions()
	if options == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, firstReachTimeout)
	defer cancel()
	joined, err := s.start(ctx, options)
	if err != nil {
		return false
	}
	if joined.Status().StoreErr == nil { // the store is back, so it may be no heir, and its settings can be vetted
		_ = joined.Close() // or else its reservation runs out
		return false
	}
	s.serve(joined)
	return true
}

func (s *Snowflake) start(ctx context.Context, options []node.Option) (*node.Node, error) {
	return node.New(ctx, s.Store, append(options, node.WithCluster(s.Cluster), node.WithName(s.Name), node.WithLogger(s.Log))...)
}

func (s *Snowflake) serve(joined *node.Node) {
	s.admission = newAdmission(joined.Status().Layout)
	s.node.Store(joined)
}

// heldByDeadSelf tells a restart after a kill, which is worth waiting for, from
// a clash: the holder has this node's name, and is not renewing its reservation.
func (s *Snowflake) heldByDeadSelf(err error) bool {
	taken, _ := errors.AsType[*lease.TakenError](err)
	if taken == nil || taken.Record.Name != s.Name {
		return false
	}
	if s.predecessor == nil {
		s.predecessor = &taken.Record
	}
	return taken.Record.Until <= s.predecessor.Until
}

// Node returns the joined node, or why there is none.
func (s *Snowflake) Node() (*node.Node, error) {
	if s == nil {
		return nil, disabled(ModeSnowflake)
	}
	if joined := s.node.Load(); joined != nil {
		return joined, nil
	}
	if err := s.joinErr.Load(); err != nil {
		return nil, *err
	}
	return nil, fmt.Errorf("%w: still joining the cluster", node.ErrUnavailable)
}

// Close stops issuing and frees the worker ID. Join must have returned.
func (s *Snowflake) Close() error {
	if joined := s.node.Load(); joined != nil {
		return joined.Close()
	}
	return nil
}

func (s *Snowflake) ready() error {
	joined, err := s.Node()
	if err != nil {
		return err
	}
	return joined.Status().Err
}

func (s *Snowflake) next() (int64, error) {
	joined, err := s.Node()
	if err != nil {
		return 0, err
	}
	id, err := joined.Next()
	return int64(id), err
}

func (s *Snowflake) fill(ctx context.Context, ids []int64) error {
	joined, err := s.Node()
	if err != nil {
		return err
	}
	return s.admission.run(ctx, len(ids), func() error { return fillInChunks(ctx, joined, ids) })
}

// fillInChunks stops for a caller who has gone, which matters with slow layouts.
func fillInChunks(ctx context.Context, joined *node.Node, ids []int64) error {
	var buffer [256]snowflake.ID
	for len(ids) > 0 {
		chunk := buffer[:min(len(ids), len(buffer))]
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := joined.Fill(chunk); err != nil {
			return err
		}
		for i, id := range chunk {
			ids[i] = int64(id)
		}
		ids = ids[len(chunk):]
	}
	return nil
}

func (s *Snowflake) report(ctx context.Context) (cluster.Report, error) {
	opened, err := cluster.Open(ctx, s.Shared, s.Cluster, cluster.Expectation{NoCreate: true})
	if err != nil {
		return cluster.Report{}, err
	}
	return opened.Report(ctx, time.Now().UnixMilli())
}
