package node

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/journal"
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
	if d.state.Heir && d.action.Phase != protocol.Listening {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, d.maxInherit)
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
	case protocol.Mending:
		err = d.mend(ctx, &seen)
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
		seen.NotBefore, err = d.cluster.FenceUntil(ctx, action.Until, false)
	case protocol.Reporting:
		err = d.reportLoss(ctx)
	case protocol.Issuing:
		if err = d.issue(ctx); err == nil && action.Reason == "" {
			d.keepRecords(ctx)
		}
	case protocol.Resting:
		if d.rest(ctx) {
			seen.Outcome = protocol.Woken
		}
	case protocol.Stopping:
		seen.UnusedFrom = d.stopIssuing(ctx)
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

// read holds the cluster to the settings that the node knows, and before the first claim to the caller's too.
func (d *driver) read(ctx context.Context, seen *protocol.Observation) (err error) {
	if seen.Outcome, err = d.cluster.Follow(ctx); err != nil || seen.Outcome != protocol.Done {
		return err
	}
	settings := d.cluster.Settings
	seen.NotBefore, seen.Tick = settings.NotBefore, settings.Layout.Unit.Milliseconds()
	seen.Pool = settings.Pool()
	if d.state.Member() {
		return nil
	}
	if err := d.cluster.Expect(d.config.expected); err != nil {
		return err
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
	if !d.state.Member() {
		expected := d.config.expected
		expected.Log = d.log
		err = d.cluster.Create(ctx, expected)
	} else {
		err = d.cluster.PutBack(ctx, d.action.Until)
	}
	if errors.Is(err, lease.ErrConflict) {
		seen.Outcome = protocol.Taken
	} else if errors.Is(err, ErrRefused) && d.state.Held() {
		seen.Outcome = protocol.Disowned
	}
	return err
}

// mend keeps its proof through a failure, since another node's claim can soon cover the repair.
func (d *driver) mend(ctx context.Context, seen *protocol.Observation) (err error) {
	last := d.evidence
	if d.mended == nil {
		if d.mended, err = d.cluster.Mend(ctx, last); d.mended == nil {
			return err
		}
	}
	err = d.cluster.Remember(ctx, last.Record.Name, cluster.NameRecord{Timestamp: max(last.Time, last.Floor-1), Worker: last.Worker})
	if !failure.IsOutage(err) {
		seen.Outcome = protocol.Repaired
	}
	return err
}

// reportLoss tries both, since a node may have the rights for only one.
func (d *driver) reportLoss(ctx context.Context) error {
	worker := d.evidence.Worker
	if d.reservation != nil {
		worker = d.reservation.Worker
	}
	aclErr := d.cluster.RestoreACL(ctx, worker, d.acl)
	if failure.IsOutage(aclErr) {
		return aclErr
	}
	err := d.cluster.ReportLoss(ctx, d.action.From, d.action.Now)
	if failure.IsOutage(err) {
		return err
	}
	if d.mended != nil && !d.state.Member() { // or a node that is refused now would prove this loss at every start
		d.journal.Post(*d.mended, journal.Evidence)
	}
	if refusal := errors.Join(aclErr, err); refusal != nil {
		d.log.Error("could not put back the ACL or tell the counters of the loss; run `sfnode cluster acl` and `sfnode cluster fence`", "error", refusal)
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
	reservation, err := d.cluster.Acquire(ctx, d.applicant())
	if err != nil {
		return err
	}
	seen.Span, seen.Worker = spanOf(reservation.Lease.Record()), reservation.Worker
	d.tokenUsed, d.seat = true, seat{reservation.Worker, d.cluster.Settings.Workers}
	if d.state.Held() {
		d.spare = &spare{Reservation: reservation}
		return nil
	}
	return d.use(reservation, seen.From)
}

func (d *driver) applicant() cluster.Applicant {
	applicant := cluster.Applicant{
		Member: d.member, Wanted: lease.Record{From: d.action.From, Until: d.action.Until, Alive: d.action.Alive},
		NowMilli: d.action.Now, Scatter: d.action.Scatter, Previous: d.previous, Pinned: d.config.pinned,
	}
	if d.action.Prefer {
		applicant.Preferred = &d.evidence.Worker
	}
	return applicant
}

// use makes reservation the node's own. Its generator stamps nothing before Issuing.
func (d *driver) use(reservation *cluster.Reservation, fromMilli int64) error {
	generator, err := snowflake.NewGenerator(d.cluster.Settings.Layout, reservation.Worker, fromMilli)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	generator.Salt(uint64(crc32.ChecksumIEEE([]byte(d.member.Token))))
	d.reservation, d.generator, d.floor = reservation, generator, fromMilli
	return nil
}

func (d *driver) renew(ctx context.Context, seen *protocol.Observation) error {
	repair, err := d.reservation.Lease.Renew(ctx, d.action.Until, d.action.Alive)
	seen.Span = spanOf(d.reservation.Lease.Record())
	if taken, is := errors.AsType[*lease.TakenError](err); is {
		seen.Outcome, seen.Span = protocol.Taken, spanOf(taken.Record)
		return fmt.Errorf("node %q has taken worker ID %d", taken.Record.Name, d.reservation.Worker)
	}
	if repair && err == nil {
		seen.Outcome = protocol.Repaired
	} else if repair {
		seen.Outcome = protocol.Disowned
	}
	return err
}

// issue raises the bound first and moves the clock after, so that a forward step costs no error.
func (d *driver) issue(ctx context.Context) error {
	if d.action.Move {
		if err := d.move(); err != nil {
			return err
		}
	}
	d.generator.Extend(d.action.Until)
	d.setReservedUntil(d.action.Until)
	if d.action.Length > 0 && d.withdraw(ctx) == nil {
		d.highestAnchor = max(d.highestAnchor, d.clock.anchorNano.Load()+int64(millis(d.action.Length)))
		d.clock.jump(millis(d.action.Length))
		d.log.Info("followed a forward step of the wall clock", "step", millis(d.action.Length))
	}
	if d.action.Reason == "" { // an heir without its store may hold a renewal that is not confirmed
		d.note(d.purpose)
	}
	if current := d.stamper.Load(); current == nil || current.generator != d.generator {
		d.publish()
		d.nextPrune = max(d.nextPrune, firstPrune(d.reservation.Worker))
		d.log.Info("claimed a worker ID", "worker", d.reservation.Worker, "reserved_until", cluster.FormatMilli(d.action.Until))
	}
	return nil
}

func (d *driver) publish() {
	d.stamper.Store(&stamper{worker: d.reservation.Worker, layout: d.cluster.Settings.Layout, generator: d.generator})
}

func (d *driver) rest(ctx context.Context) (woken bool) {
	ctx, cancel := context.WithTimeout(ctx, millis(max(d.action.Length, 1))) // a round that overran still yields
	defer cancel()
	if woken = d.action.Watch && d.cluster.Watch(ctx, d.reservation.Worker); woken {
		failure.Sleep(ctx, wakePause)
	} else {
		<-ctx.Done()
	}
	return woken
}

func (d *driver) stopIssuing(ctx context.Context) (unusedFromMilli int64) {
	if d.generator == nil {
		return 0
	}
	unusedFromMilli = d.generator.Stop()
	if !d.state.Closing {
		d.setReservedUntil(min(d.state.UsableUntil, d.clock.nowMilli()))
		_ = d.withdraw(ctx) // or else an heir finds out what this node has
	}
	return unusedFromMilli
}

// release writes the name record first. If that meets an outage, no release is sent, and the next start can inherit.
func (d *driver) release(ctx context.Context) error {
	if d.action.Keep {
		return nil
	}
	var nameErr error
	if d.stamper.Load() != nil {
		if nameErr = d.remember(ctx, max(d.clock.nowMilli(), d.action.From-1)); failure.IsOutage(nameErr) {
			return nameErr
		}
	}
	if d.state.Held() {
		if err := d.free(ctx, d.reservation, d.action.From); err != nil {
			return err
		}
		d.floor = d.action.From
		d.note(journal.Evidence)
	}
	return errors.Join(nameErr, d.releaseSpare(ctx), d.unseat(ctx))
}

func (d *driver) free(ctx context.Context, reservation *cluster.Reservation, unusedFromMilli int64) error {
	if err := d.withdraw(ctx); err != nil {
		return err
	}
	return reservation.Lease.Release(ctx, unusedFromMilli)
}

func spanOf(record lease.Record) protocol.Span {
	return protocol.Span{From: record.From, Until: record.Until}
}

func millis(count int64) time.Duration { return time.Duration(count) * time.Millisecond }
