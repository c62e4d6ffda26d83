package cluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/sfnode/sfnode/internal/protocol"
	"github.com/sfnode/sfnode/lease"
)

// lifeSample is how many members' records a search for life reads.
const lifeSample = 8

// Hold keeps the member listed as live, where the store lists members.
func (c *Cluster) Hold(ctx context.Context, member lease.Member, worker int) error {
	if store := find[lease.Roster](c.store); store != nil {
		return store.Hold(ctx, c.key, member, worker)
	}
	return nil
}

// Leave takes token off the list of live members.
func (c *Cluster) Leave(ctx context.Context, token string) error {
	if store := find[lease.Roster](c.store); store != nil {
		return store.Leave(ctx, c.key, token)
	}
	return nil
}

// FindLife reports whether a worker record was marked alive inside fresh. It
// reads a few members' records, and the one that a restarted node has just released.
func (c *Cluster) FindLife(ctx context.Context, fresh protocol.Span, previous NameRecord) (bool, error) {
	if find[lease.Roster](c.store) == nil {
		return c.findLifeInAll(ctx, fresh)
	}
	seats, err := c.seats(ctx)
	if err != nil {
		return false, err
	}
	var workers []int
	for _, seat := range seats[:min(len(seats), lifeSample)] {
		workers = append(workers, c.Settings.Workers.workerOf(seat))
	}
	if previous.Timestamp != 0 {
		workers = append(workers, previous.Worker)
	}
	for _, worker := range workers {
		record, _, err := read[lease.Record](ctx, c.store, c.workerKey(worker))
		if err != nil && !errors.Is(err, lease.ErrRefused) { // a damaged record is just no sign of life
			return false, err
		}
		if fresh.Contains(record.Alive) {
			return true, nil
		}
	}
	return false, nil
}

// findLifeInAll is for a store that lists no members, or a wrapper that hides them.
func (c *Cluster) findLifeInAll(ctx context.Context, fresh protocol.Span) (bool, error) {
	records, err := c.workerRecords(ctx)
	for _, record := range records {
		if fresh.Contains(record.Alive) {
			return true, nil
		}
	}
	if errors.Is(err, lease.ErrRefused) {
		return false, nil
	}
	return false, err
}

func (c *Cluster) seats(ctx context.Context) ([]lease.Seat, error) {
	if find[lease.Roster](c.store) == nil {
		return nil, nil
	}
	seats, err := find[lease.Roster](c.store).Seats(ctx, c.key)
	if err != nil {
		return nil, fmt.Errorf("list the members of %s: %w", c.Location(), err)
	}
	return seats, nil
}
