package node

import (
	"context"
	"fmt"
	"time"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/protocol"
)

// report turns a step of the machine into logs, and into what Status shows.
func (d *driver) report(before protocol.State, seen protocol.Observation, err error) {
	previous := d.cause
	switch {
	case d.action.Reason == protocol.CannotMove:
		if !d.stuck {
			d.log.Warn("the worker ID lies outside the cluster's range, and the node cannot move; it issues on and tries again", "worker", d.reservation.Worker, "error", err)
		}
		d.stuck = true
		return
	case d.action.Reason != "":
		d.cause = d.explainReason(seen, err)
	case d.action.Phase == protocol.Issuing, d.action.Phase == protocol.Ended:
		d.cause = nil
	}
	d.stuck = d.stuck && !d.action.Move
	if before.Phase == protocol.Mending && d.action.Loss != nil {
		d.log.Error("the store lost data: it was behind this host's journal, and the node has put back what it remembers", "worker", d.evidence.Worker)
	} else if d.action.Loss != nil {
		d.logLoss(*d.action.Loss)
	}
	if before.Phase == protocol.Fencing && seen.Outcome == protocol.Done {
		d.log.Warn("fenced the cluster; no node may join until the forgotten reservations have ended", "not_before", cluster.FormatMilli(seen.NotBefore))
	}
	if d.state.StepDoubted && !before.StepDoubted {
		d.log.Warn("the wall clock stepped forward; not following it until the store's clock agrees",
			"step", millis(seen.WallLead), "error", d.skewError(seen.Now+seen.WallLead, seen.StoreTime))
	}
	running := (before.Joined || before.Heir && d.state.Joined) && !d.closed.Load()
	if running {
		d.logFailure(previous)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.storeLosses = d.state.Losses; running {
		d.storeErr = d.cause
		if d.cause == nil && before.Phase == protocol.Issuing {
			d.troubleSince = time.Time{}
		} else if d.cause != nil && d.troubleSince.IsZero() {
			d.troubleSince = time.Now()
		}
	}
}

// explainReason says why the machine has stopped short. err is that of the last action.
func (d *driver) explainReason(seen protocol.Observation, err error) error {
	switch d.action.Reason {
	case protocol.Fenced:
		return fmt.Errorf("%w: no node may join before %s", ErrFenced, cluster.FormatMilli(d.state.NotBefore))
	case protocol.OutOfRange:
		return fmt.Errorf("a resize has taken worker ID %d out of the cluster's range, now %v", d.reservation.Worker, d.cluster.Settings.Workers)
	case protocol.ClockSkew:
		return d.skewError(seen.Now, seen.StoreTime)
	case protocol.ClockBehind:
		return fmt.Errorf("%w: it reads %s, but node %q has already been at %s (%s); correct the clock or wait %v, "+
			"or run `sfnode cluster forget` on that name if the record is what is wrong",
			ErrClockBehind, cluster.FormatMilli(seen.Now), d.config.name, cluster.FormatMilli(seen.Recorded),
			d.cluster.LocateName(d.config.name), millis(seen.Recorded-seen.Now))
	case protocol.LockedOut:
		return fmt.Errorf("the store has forgotten the reservation of worker ID %d, and does not let the node put it back: %w", d.reservation.Worker, err)
	case protocol.OtherCluster:
		return fmt.Errorf("%w: %w: %s was created anew, and no longer has the layout %v and the worker IDs %v that this node remembers; "+
			"to accept the new ones, start it with them as settings, and see \"A wiped or restored store\" in docs/how-to/operations.md",
			ErrRefused, cluster.ErrMismatch, d.cluster.Location(), d.cluster.Settings.Layout, d.cluster.Settings.Workers)
	default:
		return err
	}
}

func (d *driver) skewError(nowMilli, storeMilli int64) error {
	return fmt.Errorf("%w: it reads %s and the store's reads %s, more than %v apart; correct whichever is wrong",
		ErrClockSkew, cluster.FormatMilli(nowMilli), cluster.FormatMilli(storeMilli), d.config.maxClockSkew)
}

func (d *driver) logLoss(exposed protocol.Span) {
	if exposed == (protocol.Span{}) {
		d.log.Error("the store lost data: the cluster was gone, and is put back fenced")
		return
	}
	message := "the store lost data: it had forgotten this node's reservation; a node that joined before the fence may have issued the same IDs"
	if d.action.Reason == protocol.WorkerLost {
		message = "the store lost data: another node took this worker ID before its reservation had ended; both may have issued the same IDs"
	}
	d.log.Error(message, "worker", d.reservation.Worker, "from", cluster.FormatMilli(exposed.From), "until", cluster.FormatMilli(exposed.Until))
}

// logFailure logs a failure when it begins, gets worse or ends, and not at every try.
func (d *driver) logFailure(previous error) {
	until := cluster.FormatMilli(max(d.state.UsableUntil, d.reservedUntil))
	switch reason := d.action.Reason; {
	case d.action.Phase == protocol.Stopping:
		d.log.Warn("giving up the worker ID, and joining afresh", "worker", d.reservation.Worker, "cause", d.cause)
	case d.cause == nil && previous != nil:
		d.log.Info("the reservation is being renewed again", "reserved_until", until)
	case reason == protocol.StoreFailed && previous == nil:
		d.log.Warn("cannot reach the store; issuing goes on until the reservation ends", "reserved_until", until, "error", d.cause)
	case reason != "" && reason != protocol.StoreFailed && (previous == nil || failure.IsOutage(previous)):
		d.log.Error("the reservation cannot be renewed", "reserved_until", until, "error", d.cause)
	}
}

// verdict is what Join or Close returns when the loop has ended under ctx.
func (d *driver) verdict(ctx context.Context) error {
	if d.state.Phase == protocol.Ended {
		return d.cause
	}
	return failure.GaveUp(ctx, ErrUnavailable, d.cause)
}
