package simulation

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

// The limits that package node documents.
const (
	restartWait = 2 * time.Second
	queueLimit  = 5 * time.Second
	renewalWait = 5 * time.Second
	joinLimit   = 10*time.Second + 4*time.Second + restartWait
	closeLimit  = 5 * time.Second
	// ignoredStep is how far back a clock may go without counting as a rollback.
	ignoredStep = 20 * time.Millisecond
)

// checkApplied judges a write as the store takes it.
func (w *world) checkApplied(previous, next write) {
	fenceBefore := w.highestFence
	w.highestFence = max(w.highestFence, next.NotBefore)
	w.noteClaim(next)
	w.noteReservation(previous, next)
	name := strings.TrimPrefix(next.key, namesPrefix)
	w.everRecorded[name], w.everRecorded[next.Name] = max(w.everRecorded[name], next.Timestamp), max(w.everRecorded[next.Name], next.Alive)
	if next.ResizedAt > previous.ResizedAt && previous.key != "" {
		w.count(rangePutBack)
	}
	w.absorb(next.Until + next.Timestamp)
	if w.trace != nil {
		w.log("%v wrote %s: %+v", next.author, next.key, next.record)
	}
	switch {
	case next.NotBefore > previous.NotBefore && next.NotBefore > fenceBefore && !next.author.mayFence():
		w.violate("no false loss", "%v set a fence, and no data was lost while it held a reservation", next.author)
	case w.lostDataSince(next.readAt):
		// Versions come round again after a loss, so this may have landed on a later record. Its IDs are still judged.
	case next.Timestamp < previous.Timestamp:
		w.violate("G3", "%v lowered %s from %d to %d", next.author, next.key, previous.Timestamp, next.Timestamp)
	case next.author.mends(next):
		if w.count(mendedRecord); w.lossCount == 0 {
			w.violate("no false loss", "%v mended %s, and no data was lost", next.author, next.key)
		} else if next.Until < previous.Until {
			w.violate("journal", "%v shortened %+v to %+v", next.author, previous.record, next.record)
		}
		next.author.mended = true
	case next.worker < 0 || previous.author == nil:
	case next.Repairs > 0 && next.Token != previous.Token && previous.From < next.From:
		// It goes over an earlier owner's record, which the store should not have shown.
		if !next.author.mayKnowOfLoss() {
			w.violate("no false loss", "%v repaired %s, and no data was lost", next.author, next.key)
		}
	case next.Token != previous.Token && next.From != previous.From && next.From < previous.Until, next.From < previous.From:
		w.collide(next.worker, next.From, "disjoint spans", "%v wrote %+v over %+v", next.author, next.record, previous.record)
	case previous.author == next.author, previous.Token == next.Token, next.Token == "" && previous.From == next.From:
	case previous.Token == "":
		w.count(handover)
	case next.sentMilli < previous.Until:
		w.collide(next.worker, next.From, "G4", "%v took worker ID %d at %d, though %v had reserved it until %d",
			next.author, next.worker, next.sentMilli, previous.author, previous.Until)
	case previous.author.running() && previous.author.reservation().Token == previous.Token:
		w.count(takeover)
		w.noteTakeover(previous.author)
	}
}

// bounded runs a call into the node, and holds it to limit, not counting pauses.
func (p *process) bounded(what string, limit time.Duration, f func()) {
	began, stalledBefore := p.now(), p.stalled-max(0, p.stalledUntil-p.now())
	p.unlocked(f)
	// The margin is for drift, and for a request that is on the wire at the deadline.
	if took := p.now() - began - (p.stalled - stalledBefore); took > limit+limit/20+p.roundTrip && !p.dead {
		p.violate("G5", "%s took %v in %v; the limit is %v", what, took, p, limit)
	}
}

func (p *process) checkJoin(err error) {
	switch {
	case err == nil, p.dead, errors.Is(err, node.ErrUnavailable):
	case errors.Is(err, node.ErrClockBehind):
		p.count(refusedBehind)
		if !p.lostDataSince(p.born) && p.everRecorded[p.host.name]-p.lastWall.UnixMilli() <= restartWait.Milliseconds() {
			p.violate("G3", "%v was refused with a clock that is not behind: %v", p, err)
		}
	case errors.Is(err, node.ErrClockSkew) && p.maxSkew != 0:
		p.count(refusedSkew)
	case errors.Is(err, node.ErrWorkerTaken) && p.host.pinned != unpinned:
		p.count(refusedPin)
		if !slices.ContainsFunc(slices.Collect(maps.Keys(p.lastWrites)), func(id reservationID) bool { return id.worker == p.host.pinned }) {
			p.violate("WithWorkerID", "%v was refused a worker ID that no node has had: %v", p, err)
		}
	case errors.Is(err, node.ErrFenced) && p.highestFence > 0:
		p.count(refusedFenced)
		if p.soundClocks && p.highestFence < p.began.Add(p.born-p.layout.Unit).UnixMilli() {
			p.violate("G4", "%v was refused by a fence that had ended: %v", p, err)
		}
	case errors.Is(err, node.ErrRefused) && p.resizeCount > 0 && p.host.pinned != unpinned && strings.Contains(err.Error(), "lies outside"):
	case errors.Is(err, node.ErrClusterFull) && p.host.pinned == unpinned:
		p.count(refusedFull)
	default:
		p.violate("G4", "%v was refused for no good reason: %v", p, err)
	}
}

func (p *process) checkClosed(err error, began time.Duration) {
	if recorded := p.stored(p.nameKey()).Timestamp; err == nil && !p.lostDataSince(began) && recorded < p.highestMilli {
		p.violate("G3", "%v closed with %d recorded, behind its last ID at %d", p, recorded, p.highestMilli)
	}
}

func (p *process) checkCall(c call) {
	p.noteMove()
	if p.trace != nil {
		p.log("%v got %v, error %v", p, c.ids, c.err)
	}
	if c.err != nil {
		p.checkRefusal(c)
		return
	}
	if c.afterClose {
		p.violate("G4", "%v issued %v after Close", p, c.ids)
	}
	if behind := time.UnixMilli(c.reachedMilli).Sub(p.wall()); p.host.refusesRollback && behind > ignoredStep && !p.setBackDuring(c) {
		p.violate("WithRefuseRollback", "%v issued with its wall clock %v behind", p, behind)
	}
	for _, id := range c.ids {
		p.checkID(id, c)
		c.floor = id
	}
	if p.refusing {
		p.count(recovered)
	}
	if p.cutOff() {
		p.count(issuedInOutage)
	}
	p.refusing, p.issuedSinceHealing = false, p.renewedSinceHealing
}

func (p *process) checkID(id snowflake.ID, c call) {
	p.absorb(int64(id))
	parts, err := p.layout.Decode(id)
	if id <= 0 || err != nil {
		p.violate("G5", "%v issued %d, which is no ID", p, id)
		return
	}
	milli := parts.Time.UnixMilli()
	if first, issued := p.issuers[id]; issued {
		p.collide(parts.Worker, milli, "G1", "%v issued %d (worker ID %d, time %d), and so did %v", p, id, parts.Worker, milli, first)
	}
	if p.issuers[id] = p; milli >= p.exposed[parts.Worker] {
		p.counts[judged]++
	}
	if id <= c.floor {
		p.violate("G2", "%v issued %d after %d", p, id, c.floor)
	}
	if p.host.pinned != unpinned && parts.Worker != p.host.pinned {
		p.violate("WithWorkerID", "%v issued worker ID %d, not %d", p, parts.Worker, p.host.pinned)
	}
	p.checkNotVacated(parts.Worker, milli)
	if milli <= p.mustRespectMilli {
		p.violate("G3", "%v issued time %d, not after its recorded time %d", p, milli, p.mustRespectMilli)
	}
	token := "" // of the latest claim that holds the ID, since a node may have released an earlier one of this worker ID
	for _, r := range p.reservations {
		if r.worker == parts.Worker && r.From <= milli && milli < r.Until && (p.tick(c.beganMilli) < p.tickFrom(r.Until) || p.setBackDuring(c)) {
			token = r.Token
		}
	}
	if token != "" {
		p.checkSpan(parts.Worker, token+" in "+p.String(), milli)
		p.checkFenceHeld(parts.Worker, token, milli)
		p.checkOffer(token, milli)
	} else {
		p.violate("G4", "%v issued worker ID %d and time %d at %d, outside its acknowledged reservations", p, parts.Worker, milli, c.beganMilli)
	}

	if p.noteUsed(parts) {
		p.count(tickFilled)
	}
	if id > p.highestID {
		if p.highestID != 0 && parts.Worker != p.lastWorker {
			p.count(workerChange)
		}
		p.highestID, p.highestMilli, p.lastWorker = id, milli, parts.Worker
	}
}

// checkFenceHeld is G6: after a loss, no new claim is used until every forgotten
// reservation has ended, and no old claim runs on into a forgotten one.
func (p *process) checkFenceHeld(worker int, token string, milli int64) {
	succeededFrom, known := p.knownClaims[token]
	switch {
	case p.knownClaims == nil:
	case known && milli >= succeededFrom:
		p.collide(worker, milli, "G6", "%v issued time %d, though a successor that the store has lost began at %d", p, milli, succeededFrom)
	case !known && milli < p.forgottenUntil:
		p.violate("G6", "%v joined after a loss and issued time %d, though reservations ran until %d", p, milli, p.forgottenUntil)
	case !known:
		p.count(issuedAfterLoss)
	}
}

// span is the time from the first ID of one claim to its last.
type span struct {
	token       string
	first, last int64
}

// checkSpan catches the duplicates that heavier traffic would have brought: two
// claims of one worker ID must not even overlap, nor a holder and its heir.
func (w *world) checkSpan(worker int, token string, milli int64) {
	spans := w.spans[worker]
	own := slices.IndexFunc(spans, func(s span) bool { return s.token == token })
	if own < 0 {
		own, spans = len(spans), append(spans, span{token, milli, milli})
	}
	used := span{token, min(spans[own].first, milli), max(spans[own].last, milli)}
	spans[own], w.spans[worker] = used, spans
	for _, other := range spans {
		if other.token != token && other.first <= used.last && used.first <= other.last {
			w.collide(worker, max(used.first, other.first), "disjoint spans", "worker ID %d was used in both %v and %v", worker, used, other)
		}
	}
}

// checkRefusal accepts an error only from a node that is closing, has lost its
// worker ID, has lapsed behind a fence or outside the range, refuses a rollback, or has no ID left in its reservation or in the next 5 s.
func (p *process) checkRefusal(c call) {
	p.absorb(0)
	if slices.ContainsFunc(c.ids, func(id snowflake.ID) bool { return id != 0 }) {
		p.violate("G5", "%v returned %v with the error %v", p, c.ids, c.err)
	}
	if p.closeBegun && errors.Is(c.err, node.ErrClosed) {
		return
	}
	held := p.usable
	bound := p.tickFrom(held.Until)
	latest := max(c.beganMilli, p.idTime())
	if p.setBackDuring(c) {
		latest = p.latestMilli()
	}
	// Each Next under way may have used up a tick unseen.
	needed := max(p.usedTicks, p.tick(latest), p.tickFrom(held.From)) + int64(len(p.callsInFlight))
	overloaded := errors.Is(c.err, snowflake.ErrOverloaded)
	switch {
	case c.afterClose || !errors.Is(c.err, node.ErrUnavailable):
		p.violate("G4", "%v returned the wrong error: %v", p, c.err)
	case overloaded && (needed > p.tick(c.beganMilli+queueLimit.Milliseconds()) || p.setBackDuring(c)), p.displaced[held.Token], held.Token != p.reservation().Token:
	case errors.Is(c.err, node.ErrClockBehind):
		p.count(refusedRollback)
		if !p.host.refusesRollback || p.host.stepsBack == 0 {
			p.violate("WithRefuseRollback", "%v refused, with no rollback to refuse: %v", p, c.err)
		}
	case !overloaded && needed >= bound:
		p.count(ranOut)
	case p.highestFence > held.Until && p.mayHaveLapsed(held):
		p.count(fencedOut)
	case p.givenUp[held.worker] && p.mayHaveLapsed(held), p.strayToken != "" && held.Token == p.strayToken:
	default:
		p.violate("G4", "%v refused at %d, though it has reserved until %d: %v", p, c.beganMilli, held.Until, c.err)
	}
	p.refusing = true
}
