package node

import (
	"context"
	"errors"
	"time"

	"github.com/sfnode/sfnode/internal/cluster"
)

const pruneInterval = 24 * time.Hour

// seat is the worker ID that the node's member stands for. A member's number gives one only within a range.
type seat struct {
	worker int
	within cluster.Range
}

// firstPrune staggers the nodes of a cluster, each of which reads every name record.
func firstPrune(worker int) time.Duration {
	return time.Minute + time.Duration(worker%1024)*3*time.Second
}

// keepRecords does the chores that must never hold up a reservation.
func (d *driver) keepRecords(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, millis(d.state.Heartbeat()))
	defer cancel()
	var err error
	due := d.action.Records || d.recordsOwed
	if due {
		err = d.remember(ctx, d.clock.nowMilli())
	}
	// A store that wakes the node tells it when its seat is gone.
	if due || !d.state.Watched || d.seat.within != d.cluster.Settings.Workers {
		err = errors.Join(err, d.holdSeat(ctx))
	}
	d.recordsOwed = err != nil
	err = errors.Join(err, d.releaseSpare(ctx))
	if d.uptime() >= d.nextPrune {
		d.nextPrune = d.uptime() + pruneInterval
		err = errors.Join(err, d.cluster.PruneNames(ctx, d.clock.nowMilli()))
	}
	if err != nil && !d.closed.Load() {
		d.log.Warn("could not update the node's records; issuing is not affected", "error", err)
	}
}

func (d *driver) remember(ctx context.Context, timestamp int64) error {
	return d.cluster.Remember(ctx, d.config.name, cluster.NameRecord{Timestamp: timestamp, Worker: d.WorkerID()})
}

func (d *driver) holdSeat(ctx context.Context) error {
	if wanted := (seat{d.reservation.Worker, d.cluster.Settings.Workers}); d.seat != wanted {
		if err := d.unseat(ctx); err != nil {
			return err
		}
		d.seat = wanted
	}
	d.seated = true
	return d.cluster.Hold(ctx, d.member, d.reservation.Worker)
}

func (d *driver) unseat(ctx context.Context) (err error) {
	if d.seated {
		err = d.cluster.Leave(ctx, d.member.Token)
		d.seated = err != nil
	}
	return err
}
