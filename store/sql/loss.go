package sql

import (
	"context"

	"github.com/sfnode/sfnode/internal/counterstore"
)

// ReportLoss tells the counters in the same database that the store lacks a write made at lostWriteMilli.
func (s *Store) ReportLoss(ctx context.Context, _ string, lostWriteMilli, nowMilli int64) error {
	counters, err := NewCounters(s.table.db, s.table.dialect, s.options...)
	if err != nil {
		return err
	}
	return counterstore.ReportLoss(ctx, counters, lostWriteMilli, nowMilli)
}
