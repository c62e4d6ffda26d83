package simulation

import "time"

const (
	tenYears        = 10 * 365 * 24 * time.Hour
	maxDrift        = 0.05
	unpinned        = -1
	soundClockError = 100 * time.Millisecond
)

// host is a machine, on which one process runs after another.
type host struct {
	name    string
	current *process
	retired bool
	disk    disk
	// pinned is the worker ID of node.WithWorkerID, or unpinned.
	pinned          int
	refusesRollback bool
	// cutOffUntil is when the host can reach the store again.
	cutOffUntil time.Duration

	// The monotonic clock read base at the true time since, and gains drift on it.
	base, since time.Duration
	drift       float64
	// wallOffset is the wall clock less the monotonic one, leaving yearsAhead aside.
	wallOffset time.Duration
	yearsAhead bool
	stepsBack  int
}

func (h *host) elapsed(now time.Duration) time.Duration {
	return h.base + now - h.since + time.Duration(float64(now-h.since)*h.drift)
}

func (h *host) setDrift(now time.Duration, drift float64) {
	h.base, h.since, h.drift = h.elapsed(now), now, drift
}

func (p *process) wall() time.Time {
	wall := p.began.Add(p.host.elapsed(p.now()) + p.host.wallOffset)
	if p.host.yearsAhead {
		return wall.Add(tenYears)
	}
	return wall
}

// Wall and Elapsed make a process its node's node.Clock.
func (p *process) Wall() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.awaitResume()
	wall := p.wall()
	if !p.host.yearsAhead && !p.observed {
		p.highestOffset = max(p.highestOffset, p.host.wallOffset)
	}
	if !p.observed {
		p.lastWall = wall
	}
	p.mayPause(pauseAtClock, 4*p.rarity)
	return wall
}

func (p *process) Elapsed() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.noteFills()
	p.noteMove()
	p.awaitResume()
	p.host.base++ // two callers who wait for one tick must not wake at the same moment
	elapsed := p.host.elapsed(p.now())
	p.mayPause(pauseAtClock, 8*p.rarity)
	return elapsed
}

// latestMilli is the latest that the node can believe it to be, given the wall clocks that it has read.
func (p *process) latestMilli() int64 {
	return p.began.Add(p.host.elapsed(p.now()) + p.highestOffset).UnixMilli()
}

// mayPause may stop the whole process, or just the calling goroutine.
func (p *process) mayPause(fault event, oneIn int) {
	if p.observed || p.dead || !p.strikes(fault, oneIn) {
		return
	}
	duration := p.upTo(2 * p.scale)
	if p.oneIn(2) {
		p.freeze(duration)
	} else {
		p.stall(duration)
		p.sleep(duration)
	}
	p.awaitResume()
}

func (p *process) freeze(duration time.Duration) {
	p.stall(duration)
	p.frozenUntil = max(p.frozenUntil, p.now()+duration)
}

// stall notes time that the node cannot be blamed for.
func (p *process) stall(duration time.Duration) {
	p.log("%v is paused for %v", p, duration)
	p.stalled += duration
	p.stalledUntil = max(p.stalledUntil, p.now()+duration)
}

// awaitResume holds a goroutine of a frozen process. It guards every clock read,
// request and reply, which are all that a node can see or do.
func (p *process) awaitResume() {
	for !p.observed && p.now() < p.frozenUntil {
		p.sleep(p.frozenUntil - p.now() + p.upTo(time.Millisecond))
	}
}
