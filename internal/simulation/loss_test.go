package simulation

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/sfnode/sfnode/internal/cluster"
)

// reaction is the time that docs/explanation/design.md gives a running node to set the fence, once it can know of a loss.
const reaction = time.Second

// retryPause is how long it lets a node rest after a failure.
const retryPause = 250 * time.Millisecond

// losses is what the checker knows of the data that the store has lost.
type losses struct {
	lossCount int
	lastLoss  time.Duration
	// down is set while the store refuses connections, before it comes back changed.
	down bool
	// witness is spared all faults while it must notice a loss.
	witness *process
	// witnessDawdles makes the reply to its first repair slow, but not too slow.
	witnessDawdles bool
	// uncovered is set by a loss that G6 does not cover. A worker ID may then repeat IDs with times before exposed.
	uncovered  bool
	exposed    map[int]int64
	lastWrites map[reservationID]write
	// knownClaims has the tokens from before the last loss, each with the start of its successor.
	knownClaims map[string]int64
	// No other claim may be used before forgottenUntil.
	forgottenUntil int64
	lastTakeover   time.Duration
	// formerOwner lost its worker ID at lastTakeover, and is kept from finding out.
	formerOwner  *process
	highestFence int64
}

type reservationID struct {
	worker int
	from   int64
}

// noteReservation also exposes what a write has wiped out because of an uncovered loss.
func (w *world) noteReservation(previous, next write) {
	if next.worker < 0 {
		return
	}
	id := reservationID{next.worker, next.From}
	if last := w.lastWrites[id]; next.Until > last.Until || next.Token == "" && last.Token == previous.Token && !w.uncovered {
		w.lastWrites[id] = next
	}
	// Versions come round again, so a write at one that was read before the loss can land on a newcomer's record.
	late := w.lostDataSince(next.readAt) && (previous.From < w.exposed[next.worker] || w.uncovered && next.From < previous.From)
	if previous.Token != next.Token && (late || next.Repairs > 0 && previous.From < w.exposed[next.worker]) {
		w.exposed[next.worker] = max(w.exposed[next.worker], previous.Until)
	}
}

// expose excuses the reservations that the store no longer shows, and no others.
func (w *world) expose() {
	w.count(uncoveredLoss)
	w.uncovered, w.knownClaims = true, nil
	for _, last := range w.lastWrites {
		if stored := w.stored(last.key); stored.From < last.From || stored.From == last.From && (stored.Until < last.Until || stored.Token != last.Token) {
			w.exposed[last.worker] = max(w.exposed[last.worker], last.Until)
		}
	}
}

// stillExposed reports whether an earlier loss may still be at work.
func (w *world) stillExposed() bool {
	return len(w.exposed) > 0 && slices.Max(slices.Collect(maps.Values(w.exposed))) > time.Now().UnixMilli()
}

// loseData takes the store down, or not, and brings it back without some of its writes.
func (w *world) loseData(accident event) {
	if w.down || w.witness != nil {
		return
	}
	began := w.now()
	if accident != deletedRecord && w.oneIn(2) {
		w.down = true
		w.wakeAll()
		w.sleep(w.upTo(pick(w.random, w.scale/4, 2*w.scale)))
		w.down = false
	}
	w.count(accident)
	w.lossCount++
	w.lastLoss = w.now()
	w.removeStray()
	steady := slices.DeleteFunc(slices.Clone(w.processes), func(p *process) bool { return !p.steady() })
	joining := slices.ContainsFunc(w.processes, func(p *process) bool {
		return p.answered && !p.dead && !p.closeBegun && !slices.Contains(steady, p)
	})
	var old *stray
	// After a quicker restore the old tree would still show signs of life, which G6 leaves out.
	slowRestore := accident == restore && w.now()-began > w.heartbeat()+reaction+2*soundClockError
	if (accident == wipe || slowRestore) && w.extras == allExtras && w.enabled[diverged] && !w.enabled[resize] {
		old = w.keepOldTree()
	}
	latest := w.stored(clusterName).record
	looksOld := w.forget(accident)
	// The worst moment for a node to start, or for one that was cut off to come back.
	if len(w.hosts) < w.hostCount+2 {
		w.addHost(reaction / 2)
	}
	if w.oneIn(2) {
		for _, h := range w.hosts {
			h.cutOffUntil = 0
		}
	}

	witnesses := slices.DeleteFunc(slices.Clone(w.processes), func(p *process) bool { return !p.canWitness(slices.Contains(steady, p)) })
	fenced := w.enabled[operatorFence] && w.oneIn(4)
	if fenced {
		w.fence(w.fenceLength())
	} else if len(witnesses) > 0 {
		witness := pick(w.random, witnesses...)
		w.demandFence(witness, slices.Contains(steady, witness), joining)
	}
	if w.stored(clusterName).ResizedAt < latest.ResizedAt && (w.witness == nil || w.witness.knownResize.ResizedAt < latest.ResizedAt) {
		w.resizeForgotten = true
	}
	if w.soundClocks && !w.stillExposed() && (fenced || w.witness != nil && looksOld && !joining && w.extras != local) {
		w.count(coveredLoss)
		w.barNewClaims()
		if old != nil {
			w.after(0, func() { w.serveOldTree(old) })
		}
	} else {
		w.expose()
	}
}

// noteTakeover prepares the worst loss for a lapsed node, which chance alone brings too seldom.
func (w *world) noteTakeover(former *process) {
	w.lastTakeover, w.formerOwner = w.now(), nil
	if w.lossy && w.soundClocks && w.enabled[restore] && !w.healed && former.cutOff() {
		w.formerOwner = former
		former.host.cutOffUntil += 2 * (w.heartbeat() + reaction)
	}
}

// forgetTakeover restores the store once the takeover is too old to pass for a sign of life.
func (w *world) forgetTakeover() {
	if w.formerOwner != nil && w.now()-w.lastTakeover > w.heartbeat()+reaction+2*soundClockError {
		w.formerOwner = nil
		w.loseData(restore)
	}
}

// forget reports whether all that is left is older than a running node's last heartbeat can be.
func (w *world) forget(accident event) (looksOld bool) {
	var keptUntil time.Duration
	switch accident {
	case deletedRecord:
		key := pick(w.random, clusterName, workersPrefix+strconv.Itoa(w.firstWorker+w.random.IntN(w.pool)))
		w.log("  %s", key)
		w.server.erase(key)
		for _, p := range w.processes {
			if p.reservation().key == key {
				p.wake()
			}
		}
		return false
	case restore:
		keptUntil = w.upTo(w.now())
		if w.lastTakeover > 0 && w.oneIn(2) {
			keptUntil = w.lastTakeover // the former owner then finds its own record
		}
	case failover:
		keptUntil = w.now() - w.upTo(2*w.heartbeat())
	}
	w.log("  the store is back at %v", keptUntil)
	w.server.rewind(keptUntil)
	for _, restored := range w.server.seats {
		w.after(w.upTo(w.scale), func() { w.server.expire(restored.session) })
	}
	w.wakeAll()
	return keptUntil <= 0 || w.now()-keptUntil > w.heartbeat()+reaction+2*soundClockError
}

// steady reports whether p is issuing, and far from the end of its reservation.
func (p *process) steady() bool {
	held := p.reservation()
	return p.running() && p.usable == held && !p.displaced[held.Token] && !p.mayHaveLapsed(held)
}

// canWitness reports whether p is the running node that G6 rests on: it holds a
// worker ID, the store has lost its last write, and it can reach the store.
func (p *process) canWitness(steady bool) bool {
	held := p.reservation()
	stored := p.stored(held.key)
	lost := stored.Token != held.Token || stored.Until < held.Until
	holds := p.running() && !p.displaced[held.Token] && p.highestFence <= p.usable.Until && p.usable.Token == held.Token
	// A node that lapses outside the range before its next try gives up its worker ID without a write, so it proves nothing.
	nextTry := retryPause + 8*p.roundTrip
	lasts := steady && !p.mayHaveLapsed(write{record: record{Until: held.Until - nextTry.Milliseconds()}})
	holds = holds && (!p.givenUp[held.worker] || lasts && held.From <= p.knownResize.ResizedAt)
	reaches := !p.cutOff() && p.troubles == 0 && p.stalledUntil < p.now()
	return p.soundClocks && lost && holds && reaches && (steady || !p.answered)
}

// demandFence spares p for as long as a newcomer waits, and then judges what it has done.
func (w *world) demandFence(p *process, steady, joining bool) {
	w.witness, w.witnessDawdles = p, true
	w.log("  %v must notice", p)
	known := p.knownResize
	held, needed := p.reservation(), p.idTime()+(w.fenceLength()-soundClockError).Milliseconds()
	w.after(w.patience(), func() {
		defer func() { w.witness = nil }()
		if !p.running() || p.displaced[held.Token] {
			return
		}
		w.count(selfFenced)
		// A node in the middle of joining, which G6 leaves out, may put back the cluster first. That costs p a second try.
		if rival := w.stored(clusterName); joining && rival.NotBefore < needed && rival.author != nil && rival.author != p && rival.readAt > w.lastLoss {
			w.sleep(6 * w.roundTrip)
		} else if rival.NotBefore < needed && w.givenUp[held.worker] {
			w.sleep(12 * w.roundTrip) // a node that is moving first finishes its second claim
		} else if name := w.stored(p.nameKey()); rival.NotBefore < needed && name.author == p && name.readAt > w.lastLoss {
			w.sleep(4 * w.roundTrip) // and one that is writing its name record finishes that
		}
		// A node near the end of its reservation may instead give way to another's fence.
		if fence := w.stored(clusterName).NotBefore; fence < needed && (fence <= p.usable.Until || !p.mayHaveLapsed(p.usable)) {
			w.violate("G6", "%v could reach the store, yet the fence is at %d; want %d", p, fence, needed)
		}
		w.sleep(w.upTo(time.Millisecond) + 15*w.roundTrip)
		if !p.running() || p.displaced[held.Token] {
			return
		}
		// The fence guards the range meanwhile.
		if stored := w.stored(clusterName); stored.ResizedAt < known.ResizedAt && stored.Workers != known.Workers {
			w.violate("G6", "%v could reach the store, yet the range is %v; want %v", p, stored.Workers, known.Workers)
		}
		if !steady {
			return
		}
		if status := p.status(); !p.mayHaveLapsed(held) && (status.StoreLosses == 0 || !p.reported || p.usable.Until <= held.Until) {
			w.violate("G6", "%v reports %d losses and has reserved until %d; want a loss, a report and a renewal", p, status.StoreLosses, p.usable.Until)
		}
	})
}

// barNewClaims notes how long the reservations that the store may have forgotten last.
func (w *world) barNewClaims() {
	var claims []write
	for _, p := range w.processes {
		claims = append(claims, p.reservations...)
		if p.next.Token != "" {
			claims = append(claims, p.next)
		}
	}
	w.knownClaims = map[string]int64{}
	for _, claim := range claims {
		w.forgottenUntil = max(w.forgottenUntil, claim.Until)
		w.knownClaims[claim.Token] = math.MaxInt64
		for _, other := range claims {
			if other.worker == claim.worker && other.From > claim.From {
				// One that began inside the reservation came after an earlier loss, whose fence kept it from issuing.
				w.knownClaims[claim.Token] = min(w.knownClaims[claim.Token], max(other.From, claim.Until))
			}
		}
	}
}

// fence is what an operator does with `sfnode cluster fence`.
func (w *world) fence(length time.Duration) {
	w.count(operatorFence)
	stored := w.server.read(clusterName, 0)
	if stored.Version == 0 {
		length = w.fenceLength() // the runbook's, as the store has lost the cluster
	}
	w.reseal()
	notBefore := max(stored.write.NotBefore, time.Now().Add(w.server.clockOffset+length).UnixMilli())
	opened, err := cluster.Open(context.Background(), operator{w}, clusterName, cluster.Expectation{
		Layout: &w.layout, Workers: &cluster.Range{First: w.firstWorker, Last: w.firstWorker + w.pool - 1}, NotBefore: notBefore,
	})
	if err == nil {
		_, err = opened.Fence(context.Background(), time.UnixMilli(notBefore), 0, false)
	}
	if err != nil {
		panic(err)
	}
	w.highestFence = max(w.highestFence, notBefore)
}

// mayFence is false for a process that can have held no lost reservation. One that
// started after a covered loss met only the fence.
func (p *process) mayFence() bool {
	return p.lossCount > 0 && len(p.reservations) > 0 && (p.uncovered || p.heir || p.born <= p.lastLoss)
}

func (p *process) mayKnowOfLoss() bool { return p.mayFence() || p.lossCount > 0 && p.evidence != nil }

func (p *process) checkNoFalseLoss() {
	if reported := p.status().StoreLosses; reported > 0 && !p.mayKnowOfLoss() {
		p.violate("no false loss", "%v reports %d losses", p, reported)
	}
}

func (w *world) wakeAll() {
	for _, h := range w.hosts {
		if h.current != nil {
			h.current.wake()
		}
	}
}

// wake is a broken connection or a fired watch, which only a store with all extras reports.
func (p *process) wake() {
	p.connected, p.session = false, &session{stray: p.session.stray}
	p.after(p.upTo(4*time.Millisecond), func() {
		select {
		case p.alarm <- struct{}{}:
		default:
		}
	})
}
