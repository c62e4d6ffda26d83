package node

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/protocol"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/snowflake"
)

const (
	// actionTimeout bounds one action of a running node. Join and Close have deadlines of their own.
	actionTimeout = 10 * time.Second
	// wakePause keeps a watch that fails at once from making a busy loop.
	wakePause = 50 * time.Millisecond
)

// perform does the machine's action, and decides nothing.
func (d *driver) perform(ctx context.Context) (seen protocol.Observation, err error) {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, actionTimeout)
		defer cancel()
	}
	seen.Outcome = protocol.Done
	switch action := d.action; action.Phase {
	case protocol.Reading, protocol.Confirming:
		err = d.read(ctx, &seen)
	case protocol.Creating:
		err = d.create(ctx, &seen)
	case protocol.Timing:
		err = d.readStoreClock(ctx, &seen)
	case protocol.Looking:
		var found bool
		if found, err = d.cluster.FindLife(ctx, action.Span, d.previous); err == nil && !found {
			seen.Outcome = protocol.Absent
		}
	case protocol.Listening:
		wait := millis(action.Length)
		if !d.state.Joined {
			wait = min(wait, d.maxListen)
		}
		failure.Sleep(ctx, wait)
	case protocol.Claiming:
		err = d.claim(ctx, &seen)
	case protocol.Renewing:
		err = d.renew(ctx, &seen)
	case protocol.Fencing:
		seen.NotBefore, err = d.cluster.Fence(ctx, time.UnixMilli(action.Now), millis(action.Length), false)
	case protocol.Issuing:
		if err = d.issue(); err == nil {
			d.keepRecords(ctx)
		}
	case protocol.Resting:
		if d.rest(ctx) {
			seen.Outcome = protocol.Woken
		}
	case protocol.Stopping:
		seen.UnusedFrom = d.stopIssuing()
	case protocol.Releasing:
		err = d.release(ctx)
	}
	if err != nil && seen.Outcome == protocol.Done {
		seen.Outcome = protocol.Refused
		if failure.IsOutage(err) {
			seen.Outcome = protocol.Failed
		}
	}
	return seen, err
}

// read holds the cluster to the caller's settings until the node has claimed, and then to those that it knows.
func (d *driver) read(ctx context.Context, seen *protocol.Observation) (err error) {
	if d.grant == nil {
		err = d.cluster.Read(ctx, d.config.expected)
	} else {
		err = d.cluster.Follow(ctx)
	}
	switch {
	case errors.Is(err, cluster.ErrAbsent):
		seen.Outcome = protocol.Absent
	case errors.Is(err, cluster.ErrMismatch) && d.grant != nil:
		seen.Outcome = protocol.Different
	}
	if err != nil {
		return err
	}
	settings := d.cluster.Settings
	seen.NotBefore, seen.Tick = settings.NotBefore, settings.Layout.Unit.Milliseconds()
	seen.Range, seen.ResizedAt = protocol.Range(settings.Workers), settings.ResizedAt
	if d.state.Member() {
		return nil
	}
	d.clock.anchor(d.config.clock) // the wall clock may have been corrected while the store was away
	if err := checkLayout(settings.Layout, d.clock.now()); err != nil {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	d.previous, err = d.cluster.Recall(ctx, d.config.name)
	seen.Recorded = d.previous.Timestamp
	return err
}

func (d *driver) create(ctx context.Context, seen *protocol.Observation) (err error) {
	if d.grant == nil {
		expected := d.config.expected
		expected.Log = d.log
		err = d.cluster.Create(ctx, expected)
	} else {
		err = d.cluster.PutBack(ctx, d.action.Until)
	}
	if errors.Is(err, lease.ErrConflict) {
		seen.Outcome = protocol.Taken
	}
	return err
}

func (d *driver) readStoreClock(ctx context.Context, seen *protocol.Observation) error {
	storeTime, err := d.cluster.StoreTime(ctx)
	if !storeTime.IsZero() {
		seen.StoreTime = storeTime.UnixMilli()
	}
	return err
}

func (d *driver) claim(ctx context.Context, seen *protocol.Observation) error {
	d.seat = seat{}
	if err := d.unseat(ctx); err != nil {
		return err
	}
	// A token is kept until it has had a lease, so that a claim whose reply was lost is found again.
	if d.tokenUsed {
		d.member.Token, d.tokenUsed = newToken(), false
	}
	if !d.state.Joined {
		d.warnOfCopy(ctx)
	}
	d.seated = true
	grant, err := d.cluster.Acquire(ctx, cluster.Applicant{
		Member: d.member, Wanted: lease.Record{From: d.action.From, Until: d.action.Until, Alive: d.action.Alive},
		NowMilli: d.action.Now, Scatter: d.action.Scatter, Previous: d.previous, Pinned: d.config.pinned,
	})
	if err != nil {
		return err
	}
	seen.Span, seen.Worker = spanOf(grant.Lease.Record()), grant.Worker
	d.tokenUsed, d.seat = true, seat{grant.Worker, d.cluster.Settings.Workers}
	if d.state.Held() {
		d.spare = &spare{Grant: grant}
		return nil
	}
	return d.use(grant, seen.From)
}

// use makes grant the node's claim. Its generator stamps nothing before Issuing.
func (d *driver) use(grant *cluster.Grant, fromMilli int64) error {
	generator, err := snowflake.NewGenerator(d.cluster.Settings.Layout, grant.Worker, fromMilli)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	generator.Salt(uint64(crc32.ChecksumIEEE([]byte(d.member.Token))))
	d.grant, d.generator = grant, generator
	return nil
}

func (d *driver) renew(ctx context.Context, seen *protocol.Observation) error {
	repaired, err := d.grant.Lease.Renew(ctx, d.action.Until, d.action.Alive)
	seen.Span = spanOf(d.grant.Lease.Record())
	if taken, is := errors.AsType[*lease.TakenError](err); is {
		seen.Outcome, seen.Span = protocol.Taken, spanOf(taken.Record)
		return fmt.Errorf("node %q has taken worker ID %d", taken.Record.Name, d.grant.Worker)
	}
	if repaired {
		seen.Outcome = protocol.Repaired
	}
	return err
}

// issue raises the bound first and moves the clock after, so that a forward step costs no error.
func (d *driver) issue() error {
	if d.action.Move {
		if err := d.move(); err != nil {
			return err
		}
	}
	d.generator.Extend(d.action.Until)
	d.setReservedUntil(d.action.Until)
	if d.action.Length > 0 {
		d.clock.jump(millis(d.action.Length))
		d.log.Info("followed a forward step of the wall clock", "step", millis(d.action.Length))
	}
	if current := d.tenure.Load(); current == nil || current.generator != d.generator {
		d.publish()
		d.nextPrune = max(d.nextPrune, firstPrune(d.grant.Worker))
		d.log.Info("claimed a worker ID", "worker", d.grant.Worker, "reserved_until", cluster.FormatMilli(d.action.Until))
	}
	return nil
}

func (d *driver) publish() {
	d.tenure.Store(&tenure{worker: d.grant.Worker, layout: d.cluster.Settings.Layout, generator: d.generator})
}

func (d *driver) rest(ctx context.Context) (woken bool) {
	ctx, cancel := context.WithTimeout(ctx, millis(max(d.action.Length, 1))) // a round that overran still yields
	defer cancel()
	if woken = d.action.Watch && d.cluster.Watch(ctx, d.grant.Worker); woken {
		failure.Sleep(ctx, wakePause)
	} else {
		<-ctx.Done()
	}
	return woken
}

func (d *driver) stopIssuing() (unusedFromMilli int64) {
	if d.generator == nil {
		return 0
	}
	unusedFromMilli = d.generator.Stop()
	if !d.state.Closing {
		d.setReservedUntil(min(d.state.UsableUntil, d.clock.nowMilli()))
	}
	return unusedFromMilli
}

func (d *driver) release(ctx context.Context) error {
	var nameErr error
	if d.tenure.Load() != nil {
		nameErr = d.remember(ctx, max(d.clock.nowMilli(), d.action.From-1))
	}
	if d.state.Held() {
		if err := d.grant.Lease.Release(ctx, d.action.From); err != nil {
			return err
		}
	}
	return errors.Join(nameErr, d.releaseSpare(ctx), d.unseat(ctx))
}

func spanOf(record lease.Record) protocol.Span {
	return protocol.Span{From: record.From, Until: record.Until}
}

func millis(count int64) time.Duration { return time.Duration(count) * time.Millisecond }
