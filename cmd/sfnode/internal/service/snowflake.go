package service

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/leaf"
	"github.com/sfnode/sfnode/internal/cause"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

// Snowflake is a node that may still be joining. A nil one is turned off.
type Snowflake struct {
	// Store is the cluster's, for reports, on a connection that the heartbeat does not use.
	Store   lease.Store
	Cluster string

	joined  atomic.Pointer[issuingNode]
	joinErr atomic.Pointer[error]
}

type issuingNode struct {
	*node.Node
	admission *admission
}

// NotJoined notes why the last try failed, for callers to be told.
func (s *Snowflake) NotJoined(err error) { s.joinErr.Store(&err) }

// node returns the joined node, or why there is none.
func (s *Snowflake) node() (*issuingNode, error) {
	if s == nil {
		return nil, disabled(ModeSnowflake)
	}
	if joined := s.joined.Load(); joined != nil {
		return joined, nil
	}
	if err := s.joinErr.Load(); err != nil {
		return nil, *err
	}
	return nil, fmt.Errorf("%w: still joining the cluster", node.ErrUnavailable)
}

// Status holds only errors until the node has joined.
func (s *Snowflake) Status() node.Status {
	joined, err := s.node()
	switch {
	case err == nil:
		return joined.Status()
	case cause.Of(err) == cause.Unavailable:
		return node.Status{Err: err, StoreErr: err}
	default:
		return node.Status{Err: err}
	}
}

func (n *issuingNode) Next(context.Context) (int64, error) {
	id, err := n.Node.Next()
	return int64(id), err
}

// Fill goes by chunks to stop for a caller who has gone, which matters with slow layouts.
func (n *issuingNode) Fill(ctx context.Context, ids []int64) error {
	return n.admission.run(ctx, len(ids), func() error {
		var buffer [256]snowflake.ID
		for chunk := range slices.Chunk(ids, len(buffer)) {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := n.Node.Fill(buffer[:len(chunk)]); err != nil {
				return err
			}
			for i := range chunk {
				chunk[i] = int64(buffer[i])
			}
		}
		return nil
	})
}

func (s *Snowflake) report(ctx context.Context) (cluster.Report, error) {
	opened, err := cluster.Open(ctx, s.Store, s.Cluster, cluster.Expectation{NoCreate: true})
	if err != nil {
		return cluster.Report{}, err
	}
	return opened.Report(ctx, time.Now().UnixMilli())
}

// readLeaf compares the Leaf trees in ZooKeeper with the cluster's worker IDs.
func (s *Service) readLeaf(ctx context.Context) (leaf.Standing, error) {
	opened, err := cluster.Open(ctx, s.config.Snowflake.Store, s.config.Snowflake.Cluster, cluster.Expectation{NoCreate: true})
	if err != nil {
		return leaf.Standing{}, err
	}
	trees, err := s.config.Leaf.Trees(ctx)
	return trees.Standing(opened.Settings.Workers), err
}

// Issues reports whether this daemon has joined a cluster whose IDs have layout.
func (s *Service) Issues(layout snowflake.Layout) bool {
	return s.config.Snowflake.Status().Layout == layout
}

// History reads the owners of a worker ID.
func (s *Service) History(ctx context.Context, worker int) (cluster.History, error) {
	source := s.config.Snowflake
	if source == nil {
		return cluster.History{}, disabled(ModeSnowflake)
	}
	return cluster.At(source.Store, source.Cluster).History(ctx, worker)
}
