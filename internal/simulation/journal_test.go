package simulation

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/journal"
	"github.com/sfnode/sfnode/lease"
)

// disk is a host's journal. Package journal tests that real files are sealed only when this one is.
type disk struct {
	entry *cluster.Memory
	// sealed is set while entry is a hand-over from this boot and this file.
	sealed bool
	// drifted is set once the host's clock no longer runs with the timers on which callers wait.
	drifted bool
}

// place is one process's hold on its host's disk.
type place struct {
	// evidence is what the process found there, and heir whether it took that reservation over.
	evidence      *cluster.Memory
	offered, heir bool
	pending       *cluster.Memory
	purpose       journal.Purpose
	// mended and reported are set once it has put back a record, and has told the counters.
	mended, reported bool
	// heardOfMending is set if the reply came. If not, another node's claim may cover the proof before the next try.
	heardOfMending bool
	diskBroken     bool
}

func (c client) OpenJournal() (cluster.Journal, journal.Found[cluster.Memory]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	disk := &c.host.disk
	switch other := pick(c.random, c.hosts...); {
	case !c.journals, c.strikes(tornJournal, 10):
		disk.entry, disk.sealed = nil, false
	case c.strikes(copiedJournal, 6):
		disk.entry, disk.sealed = other.disk.entry, false
	case c.strikes(reboot, 4):
		disk.sealed = false
	}
	c.evidence, c.offered, disk.sealed = disk.entry, disk.sealed && !disk.drifted, false
	return files{c.process}, journal.Found[cluster.Memory]{Entry: c.evidence, Heir: c.offered}
}

// files is the journal as a node uses it.
type files struct{ p *process }

func (f files) Post(entry cluster.Memory, purpose journal.Purpose) {
	p := f.p
	p.mu.Lock()
	defer p.mu.Unlock()
	if purpose == journal.HandOver && p.offered && len(p.reservations) == 0 && entry.Record.Token == p.evidence.Record.Token {
		p.inherit(entry)
	}
	if !p.closeBegun {
		p.usable = p.reservation() // a node notes each reservation that it lets callers use
	}
	p.pending, p.purpose = &entry, purpose
	delay := time.Millisecond
	if p.strikes(slowDisk, 4) {
		delay = p.scale
	}
	p.after(p.upTo(delay), p.flush)
}

func (p *process) flush() {
	if p.pending != nil && !p.dead && !p.diskBroken {
		p.host.disk.entry, p.host.disk.sealed = p.pending, p.purpose == journal.HandOver
	}
	p.pending = nil
}

func (f files) Flush() {
	f.p.mu.Lock()
	defer f.p.mu.Unlock()
	f.p.sleep(f.p.upTo(time.Microsecond)) // the heartbeat has just started
	f.p.flush()
}

func (f files) Close() {
	f.p.mu.Lock()
	defer f.p.mu.Unlock()
	f.p.flush()
}

func (f files) Withdraw() error {
	p := f.p
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pending = nil
	if p.diskBroken = p.diskBroken || p.strikes(brokenDisk, 10); p.diskBroken || p.dead {
		return errors.New("the disk is broken")
	}
	p.host.disk.sealed = false
	return nil
}

func (f files) Now() journal.Moment {
	return journal.Moment(f.p.Elapsed().Truncate(journal.Tick).Milliseconds())
}

func (f files) Since(then journal.Moment) time.Duration {
	return time.Duration(f.Now()-then)*time.Millisecond + journal.Tick
}

func (p *process) inherit(entry cluster.Memory) {
	p.count(inherited)
	held := write{key: workersPrefix + strconv.Itoa(entry.Worker), worker: entry.Worker, author: p}
	held.Token, held.From, held.Until = entry.Record.Token, entry.Record.From, entry.Record.Until
	p.heir, p.reservations, p.mustRespectMilli = true, []write{held}, 0
	p.highestOffset = max(p.highestOffset, time.UnixMilli(entry.Time).Sub(p.began)-time.Duration(entry.Moment)*time.Millisecond)
	p.knownResize = record{ResizedAt: entry.Settings.ResizedAt, Workers: entry.Settings.Workers}
}

// offer returns what an heir of p would get now, with the time at which it would start.
func (p *process) offer() (record lease.Record, floorMilli int64) {
	disk := p.host.disk
	if !disk.sealed || disk.drifted || p.host.current != p {
		return lease.Record{}, 0
	}
	passed := p.host.elapsed(p.now()).Truncate(journal.Tick) + journal.Tick - time.Duration(disk.entry.Moment)*time.Millisecond
	if floorMilli = max(disk.entry.Floor, disk.entry.Time+passed.Milliseconds()+1); floorMilli >= disk.entry.Record.Until {
		return lease.Record{}, 0
	}
	return disk.entry.Record, floorMilli
}

// checkOffer judges an ID as if p crashed just after it.
func (p *process) checkOffer(token string, milli int64) {
	if offered, floor := p.offer(); offered.Token == token && milli >= floor {
		p.violate("hand-over", "%v issued time %d, and its heir would start at %d", p, milli, floor)
	}
}

func (p *process) checkRelease(sent write) {
	if offered, _ := p.offer(); sent.Token == "" && offered.Token != "" && offered.From == sent.From && sent.worker == p.host.disk.entry.Worker {
		p.violate("hand-over", "%v sends a release, and its journal still offers %+v", p, offered)
	}
}

// mends reports whether a write only puts back what the journal says.
func (p *process) mends(next write) bool {
	return p.evidence != nil && !p.heir && next.Repairs > 0 && next.worker == p.evidence.Worker &&
		next.From == p.evidence.Record.From && next.Token == p.evidence.Record.Token
}

// checkEvidence comes before a newcomer's claim is stored.
func (p *process) checkEvidence() {
	if p.evidence == nil || len(p.reservations) > 0 || p.lostDataSince(p.born) || p.lostStray {
		return
	}
	known, stored := p.evidence.Record, p.stored(workersPrefix+strconv.Itoa(p.evidence.Worker))
	switch {
	case stored.From < known.From, stored.From == known.From && stored.Token == known.Token && stored.Until < known.Until:
		p.violate("journal", "%v joins a store that shows %+v, though its journal has %+v", p, stored.record, known)
	case p.stored(clusterName).ResizedAt < p.evidence.Settings.ResizedAt:
		p.violate("journal", "%v joins a cluster from before the resize in its journal", p)
	case p.mended && !p.reported && (p.heardOfMending || stored.From == known.From):
		p.violate("journal", "%v joins, and has not told the counters of the loss that it proved", p)
	}
}

func (c client) ReportLoss(ctx context.Context, _ string, lostWriteMilli, _ int64) error {
	return c.tell(ctx, inSession, func() error {
		if c.reported = true; lostWriteMilli == 0 || !c.mayKnowOfLoss() {
			c.violate("no false loss", "%v told the counters of a lost write at %d", c.process, lostWriteMilli)
		}
		return nil
	})
}
