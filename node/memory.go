package node

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/journal"
	"github.com/sfnode/sfnode/internal/protocol"
)

// diskTimeout is how long a node waits for a disk that hangs.
const diskTimeout = time.Second

// memory is the driver's part in the journal.
type memory struct {
	journal cluster.Journal
	purpose journal.Purpose
	// evidence is the entry that the last holder left, and mended is that entry after a repair.
	evidence cluster.Memory
	mended   *cluster.Memory
	// acl is the cluster's, from before any loss that is not yet reported.
	acl json.RawMessage
	// offeredUntil is the end of the reservation that an heir could get now, or 0.
	offeredUntil int64
	// highestAnchor gives the latest ID time that a caller can have seen, even after a rollback.
	highestAnchor int64
}

// recall opens the journal, and starts the machine from what it says.
func (d *driver) recall(rules protocol.Config) error {
	var found journal.Found[cluster.Memory]
	if d.journal = cluster.NoJournal(); !d.config.noJournal {
		_, system := d.config.clock.(*systemClock)
		d.journal, found, d.purpose = d.cluster.OpenJournal(d.config.stateDir, !system, d.log)
	}
	var past protocol.Past
	if last := found.Entry; last != nil {
		d.evidence, d.acl = *last, last.ACL
		past = protocol.Past{Span: spanOf(last.Record), Worker: last.Worker, RenewedAt: last.RenewedAt, Floor: last.Floor}
		past.Offered = d.cluster.Recollect(last.Settings, d.config.expected) && found.Heir &&
			last.Record.Name == d.config.name && (d.config.pinned == nil || *d.config.pinned == last.Worker)
		d.clock.anchor(d.config.clock)
		past.Wall = d.clock.nowMilli() // first, so that a pause cannot put ID time past the line
		past.Line = last.Time + d.journal.Since(last.Moment).Milliseconds()
	}
	if d.state, d.action = protocol.Restart(rules, past); !d.state.Held() {
		return nil
	}
	d.clock.jump(-millis(max(past.Wall-past.Line, 0)))
	d.member.Token, d.tokenUsed, d.seated = d.evidence.Record.Token, true, true
	if err := d.use(d.cluster.Resume(d.evidence, d.applicant()), d.state.Floor); err != nil {
		return err
	}
	d.log.Info("took over the reservation in the journal", "worker", past.Worker, "reserved_until", cluster.FormatMilli(past.Until))
	d.note(d.purpose)
	return nil
}

// note puts the node's reservation into the journal, and does not wait for the disk.
func (d *driver) note(purpose journal.Purpose) {
	if acl := d.cluster.ACL(); acl != nil && d.state.LostWrite == 0 && d.action.Phase == protocol.Issuing {
		d.acl = acl
	}
	entry := cluster.Memory{
		Settings: d.cluster.Settings, ACL: d.acl, Worker: d.reservation.Worker, Record: d.reservation.Lease.Record(),
		RenewedAt: d.state.RenewedAt, Floor: d.floor, Moment: d.journal.Now(),
	}
	entry.Time = d.lineMilli() + 1
	if purpose == journal.HandOver {
		d.offeredUntil = max(d.offeredUntil, entry.Record.Until)
	}
	d.journal.Post(entry, purpose)
}

// lineMilli is ID time as if it had never been set back.
func (d *driver) lineMilli() int64 {
	d.highestAnchor = max(d.highestAnchor, d.clock.anchorNano.Load())
	return (d.highestAnchor + int64(d.config.clock.Elapsed())) / int64(time.Millisecond)
}

// withdraw returns nil once no heir can get the reservation. That must come
// before a release is sent, and before ID time leaves the line that the journal shows.
func (d *driver) withdraw(ctx context.Context) error {
	if d.offeredUntil <= d.clock.nowMilli() {
		return nil
	}
	if err := awaitDisk(ctx, d.journal.Withdraw); err != nil {
		d.purpose = journal.Evidence // so that the last offer runs out
		return fmt.Errorf("%w: the journal may still hand the reservation over: %w", ErrRefused, err)
	}
	d.offeredUntil = 0
	return nil
}

// closeJournal frees the journal once no caller is still waiting for the tick of its ID. None
// waits past closeTimeout, though a claim that was made for a clock step can put the floor far beyond that.
func (d *driver) closeJournal(closing context.Context) {
	if d.offeredUntil != 0 && d.stamper.Load() != nil {
		failure.Sleep(closing, millis(d.state.Floor-1-d.lineMilli()))
	}
	_ = awaitDisk(context.Background(), func() error { d.journal.Close(); return nil }) // the lock goes with the process
}

func awaitDisk(ctx context.Context, write func() error) error {
	ctx, cancel := context.WithTimeout(ctx, diskTimeout)
	defer cancel()
	done := make(chan error, 1)
	if ctx.Err() == nil { // or else the write would race with whatever the node does next
		go func() { done <- write() }()
	}
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return fmt.Errorf("waiting for the disk: %w", ctx.Err())
	}
}
