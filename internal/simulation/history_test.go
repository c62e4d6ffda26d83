package simulation

import (
	"fmt"
	"slices"
	"time"
)

// run plays the history: faults, then healing, then the end of every node.
func (w *world) run() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.log("%v", w.scenario)
	for range w.hostCount {
		w.addHost(w.scale / 2)
	}
	// The first nodes wait for a sign of life before they create the cluster.
	w.await(2*w.patience(), func() bool { return len(w.issuers) > 0 || w.oneIn(8) })
	for end := w.now() + 4*w.scale; w.now() < end; {
		w.sleep(w.upTo(w.scale / time.Duration(w.hostCount)))
		w.disturb(pick(w.random, w.hosts...))
		if w.oneIn(2 * w.hostCount) {
			w.haveAccident()
		}
		if w.enabled[resize] && w.oneIn(2*w.hostCount) {
			w.resize()
		}
		w.askIfVacated()
		w.forgetTakeover()
	}
	if w.lossy && w.lossCount == 0 {
		w.loseData(pick(w.random, wipe, restore))
	}
	w.await(time.Minute, func() bool { return w.witness == nil })
	w.heal()
	w.demandRecovery()
	w.demandMoves()
	w.end()
}

func (w *world) addHost(bootWithin time.Duration) {
	h := &host{name: fmt.Sprint("host-", len(w.hosts)), base: w.upTo(time.Hour), pinned: unpinned, refusesRollback: w.oneIn(4)}
	if w.oneIn(5) {
		h.pinned = w.firstWorker + w.random.IntN(w.pool) // perhaps another host's too
	}
	if w.sharedName {
		h.name = "shared"
	}
	h.wallOffset = w.upTo(time.Second) - h.base
	if w.soundClocks {
		h.wallOffset = w.upTo(soundClockError) - h.base
	}
	w.hosts = append(w.hosts, h)
	w.after(w.upTo(bootWithin), func() { w.boot(h) })
}

func (w *world) haveAccident() {
	switch accident := pick(w.random, wipe, wipe, restore, restore, restore, failover, deletedRecord, operatorFence); {
	case !w.enabled[accident]:
	case accident == operatorFence:
		if w.oneIn(2) && w.witness == nil { // a short one would not be the runbook's
			w.fence(w.upTo(2 * w.scale))
		}
	case !w.oneIn(8) && !slices.ContainsFunc(w.processes, (*process).steady): // G6 would mostly not apply
	default:
		w.loseData(accident)
	}
}

// disturb brings one fault on h. Faults of single requests are the client's.
func (w *world) disturb(h *host) {
	p := h.current
	if p == nil || p == w.witness {
		return
	}
	step := w.upTo(pick(w.random, 50*time.Millisecond, 2*time.Second, 2*w.scale, 15*time.Second))
	switch fault := pick(w.random, stepBack, stepBack, stepForward, stepForward, stepYears, stepStore, drift, pause, crash,
		closing, closing, closing, sessionExpiry, partition, partition, outage); {
	case !w.enabled[fault], fault == outage && w.witness != nil, (fault == crash || fault == pause) && (p.dead || p.closeDone), fault == closing && !p.running():
	case fault == sessionExpiry:
		if w.server.expire(p) {
			w.count(fault)
			p.wake()
		}
	default:
		w.count(fault)
		w.log("  on %v", p)
		w.inflict(fault, p, step)
	}
}

func (w *world) inflict(fault event, p *process, step time.Duration) {
	h := p.host
	switch fault {
	case stepBack:
		h.wallOffset -= step
		h.stepsBack++
	case stepForward:
		h.wallOffset += step
	case stepYears:
		h.yearsAhead = true
		w.after(w.upTo(w.scale), func() { h.yearsAhead, h.stepsBack = false, h.stepsBack+1 })
	case stepStore:
		w.server.clockOffset += pick(w.random, step, -step)
	case drift:
		h.disk.drifted = true
		h.setDrift(w.now(), (2*w.random.Float64()-1)*maxDrift)
	case pause:
		p.freeze(w.upTo(2 * w.scale))
		w.loseSession(p, p.frozenUntil)
	case crash:
		p.dead = true
		// Otherwise boot or close is under way, and starts the next process.
		if p.node != nil && !p.closeBegun {
			w.after(1, func() { p.exit(w.scale / 2) })
		}
	case closing:
		p.closeBegun = true
		w.after(1, p.close)
	case partition:
		h.cutOffUntil = max(h.cutOffUntil, w.now()+w.upTo(3*w.scale))
		w.loseSession(p, h.cutOffUntil)
		p.wake()
	case outage:
		until := w.now() + w.upTo(2*w.scale)
		for _, h := range w.hosts {
			h.cutOffUntil = max(h.cutOffUntil, until)
		}
		w.wakeAll()
	}
}

// loseSession expires p's session if p stays silent for longer than its timeout.
func (w *world) loseSession(p *process, silentUntil time.Duration) {
	if timeout := w.upTo(w.scale); w.now()+timeout < silentUntil {
		w.after(timeout, func() {
			if w.server.expire(p) {
				w.count(sessionExpiry)
			}
		})
	}
}

// heal ends the faults, and leaves no more hosts than worker IDs. Since ID time
// never goes back, all clocks meet at the latest time that any node has seen.
func (w *world) heal() {
	w.log("healing")
	w.healed = true
	w.removeStray()
	latest := time.Now().UnixMilli()
	for _, p := range w.processes {
		latest = max(latest, p.latestMilli())
	}
	w.server.clockOffset = time.Until(time.UnixMilli(latest + 1))
	for i, h := range w.hosts {
		h.setDrift(w.now(), 0)
		h.wallOffset = w.now() + w.server.clockOffset - h.base + w.upTo(time.Millisecond)
		h.cutOffUntil, h.yearsAhead = 0, false
		if h.retired = i >= w.pool; h.retired {
			w.stop(h)
		}
	}
}

func (w *world) stop(h *host) {
	if p := h.current; p != nil && p.running() {
		p.closeBegun = true
		w.after(w.upTo(time.Millisecond), p.close)
	}
}

// demandRecovery waits until every host has, at one moment, a node that owns
// its worker ID and has issued under a reservation made since the healing. A
// node that was running gets no restart. Only a host whose pinned worker ID is
// in use on another, or outside the range, is excused.
func (w *world) demandRecovery() {
	serving := func(h *host) bool {
		p := h.current
		return p != nil && p.running() && p.issuedSinceHealing && !p.dispossessed()
	}
	ailing := func(h *host) bool {
		holdsPin := func(other *host) bool { return serving(other) && other.current.reservation().worker == h.pinned }
		return !h.retired && !serving(h) && !w.pinnedOutside(h) && !slices.ContainsFunc(w.hosts, holdsPin)
	}
	limit := w.recoveryLimit()
	if !w.await(limit, func() bool { return !slices.ContainsFunc(w.hosts, ailing) }) {
		w.violate("G4", "%v is not issuing %v after the faults ended", w.hosts[slices.IndexFunc(w.hosts, ailing)].current, limit)
	}
}

// recoveryLimit lets pauses, hung requests and dead nodes' reservations run out.
func (w *world) recoveryLimit() time.Duration {
	limit := 30*time.Second + 8*w.scale
	if w.lossCount > 0 || w.highestFence > 0 {
		// So must a fence, and one more from a node that learns of a loss only now.
		limit += max(0, time.Until(time.UnixMilli(w.highestFence))-w.server.clockOffset) + w.fenceLength()
	}
	return limit
}

func (w *world) end() {
	w.ended = true
	for _, h := range w.hosts {
		w.stop(h)
	}
	// A host that was refused may still be waiting out a fence.
	if !w.await(5*time.Minute+w.fenceLength(), func() bool { return w.tasks == 0 }) {
		w.violate("G5", "%d calls never returned", w.tasks)
	}
}
