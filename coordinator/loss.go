package coordinator

import (
	"context"

	"github.com/sfnode/sfnode/internal/zkcounters"
)

// ReportLoss tells the cluster's counters and sequences that ZooKeeper lacks a write made at lostWriteMilli.
func (s *Store) ReportLoss(ctx context.Context, cluster string, lostWriteMilli, nowMilli int64) error {
	return zkcounters.ReportLoss(ctx, s.client, cluster, lostWriteMilli, nowMilli)
}
