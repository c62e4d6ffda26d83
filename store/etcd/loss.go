package etcd

import (
	"context"

	"github.com/sfnode/sfnode/internal/counterstore"
)

// ReportLoss tells the counters under the same prefix that the store lacks a write made at lostWriteMilli.
func (s *Store) ReportLoss(ctx context.Context, _ string, lostWriteMilli, nowMilli int64) error {
	return counterstore.ReportLoss(ctx, &Counters{keys: s.keys, turns: counterstore.NewTurns()}, lostWriteMilli, nowMilli)
}
