package service

import (
	"context"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/snowflake"
)

// Issues reports whether this daemon has joined a cluster whose IDs have layout.
func (s *Service) Issues(layout snowflake.Layout) bool {
	joined, err := s.config.Snowflake.Node()
	return err == nil && joined.Status().Layout == layout
}

// History reads the owners of a worker ID, on a connection that the heartbeat does not use.
func (s *Service) History(ctx context.Context, worker int) (cluster.History, error) {
	source := s.config.Snowflake
	if source == nil {
		return cluster.History{}, disabled(ModeSnowflake)
	}
	return cluster.At(source.Shared, source.Cluster).History(ctx, worker)
}
