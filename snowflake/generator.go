package snowflake

import (
	"errors"
	"math"
	"sync/atomic"
	"time"
)

var (
	// ErrNotReserved reports that a [Generator] has used up its span of time, or was stopped.
	ErrNotReserved = errors.New("no reserved time is left")
	// ErrOverloaded reports that callers have already taken the next 5 seconds of IDs.
	ErrOverloaded = errors.New("demand is more than 5s ahead of what the layout can issue")
)

const (
	// maxQueue bounds how long a caller waits for its ID's tick.
	maxQueue = 5 * time.Second
	// maxCatchUp is how long after saturation past ticks are still filled, so
	// that a caller who oversleeps costs no throughput.
	maxCatchUp = 10 * time.Millisecond
	// maxShards is the most shards over which quiet traffic is spread evenly.
	maxShards = 1024
	// stopped is the sign bit of a slot, and never is no time at all.
	stopped, never = math.MinInt64, math.MinInt64
)

// Generator stamps IDs for one worker ID, inside one span of reserved time. It
// reads no clock and never waits: callers pass the time in Unix milliseconds,
// and are told when the IDs that they got fall due.
//
// It is safe for concurrent use. Its IDs strictly increase whatever times it is given.
type Generator struct {
	layout        Layout
	unitMilli     int64
	sequenceBits  uint
	timeShift     uint
	sequenceShift uint
	workerField   int64
	fromMilli     int64
	firstSlot     int64
	queueTicks    int64
	catchUpTicks  int64
	spreadMask    int64
	salt          uint64

	boundTick     atomic.Int64 // the first tick that is not reserved
	saturatedTick atomic.Int64 // the last tick in which a caller had to wait
	settledMilli  atomic.Int64 // a time at which nextSlot was neither stale nor ahead

	// A slot is tick<<sequenceBits | sequence. nextSlot is the lowest unused one,
	// negative once stopped. It has a cache line to itself, since every call writes it.
	_        [64]byte
	nextSlot atomic.Int64
	_        [56]byte
}

// NewGenerator returns a generator whose span starts at fromMilli and is empty
// until [Generator.Extend] is called.
func NewGenerator(layout Layout, worker int, fromMilli int64) (*Generator, error) {
	if err := layout.Validate(); err != nil {
		return nil, err
	}
	if err := fits("worker ID", worker, layout.WorkerBits); err != nil {
		return nil, err
	}
	workerShift, sequenceShift := layout.shifts()
	g := &Generator{
		layout:        layout,
		unitMilli:     layout.Unit.Milliseconds(),
		sequenceBits:  uint(layout.SequenceBits),
		timeShift:     uint(layout.timeShift()),
		sequenceShift: uint(sequenceShift),
		workerField:   int64(worker) << workerShift,
		fromMilli:     fromMilli,
		firstSlot:     max(layout.firstTickFrom(fromMilli)<<layout.SequenceBits, 1), // slot 0 could be ID 0
		queueTicks:    int64(maxQueue / layout.Unit),
		catchUpTicks:  int64(maxCatchUp / layout.Unit),
		spreadMask:    spread(layout) - 1,
	}
	g.nextSlot.Store(g.firstSlot)
	g.saturatedTick.Store(never)
	g.settledMilli.Store(never)
	return g, nil
}

// spread is how many sequence numbers a quiet tick may start at. A long tick
// keeps half of its room, since running out there means a long wait.
func spread(layout Layout) int64 {
	room := int64(1) << layout.SequenceBits
	if layout.Unit > maxCatchUp {
		room /= 2
	}
	return min(room, maxShards)
}

// Salt varies the sequence numbers at which quiet ticks start. Two quiet
// generators that share a worker ID by accident then seldom give the same ID.
// Call it before the generator is used.
func (g *Generator) Salt(salt uint64) { g.salt = salt }

// Extend lets the generator use the ticks that start before untilMilli. The
// caller must have stored that reservation durably. The bound never falls.
func (g *Generator) Extend(untilMilli int64) {
	wanted := g.layout.firstTickFrom(untilMilli)
	for {
		bound := g.boundTick.Load()
		if wanted <= bound || g.boundTick.CompareAndSwap(bound, wanted) {
			return
		}
	}
}

// Stop ends issuing for good. It returns the millisecond from which the span
// is unused: its start, or at least one past the time of the last ID.
func (g *Generator) Stop() (unusedFromMilli int64) {
	next := g.nextSlot.Or(stopped) &^ stopped
	if next == g.firstSlot {
		return g.fromMilli
	}
	return g.layout.tickStart(min((next-1)>>g.sequenceBits, g.boundTick.Load()-1)) + 1
}

// Next takes one ID. When the present tick is full the ID is of a later one,
// and the caller should hold it back until dueMilli.
func (g *Generator) Next(nowMilli int64) (id ID, dueMilli int64, err error) {
	// After a millisecond's first call, one add will do, and costs half a contended swap.
	// A slot is unique however it was got; one that is not reserved is just skipped.
	if g.settledMilli.Load() == nowMilli {
		slot := g.nextSlot.Add(1) - 1
		usable := slot >= 0 && slot>>(g.sequenceBits&63) < g.boundTick.Load()
		id, dueMilli = g.stamp(slot)
		if usable && dueMilli <= nowMilli {
			return id, dueMilli, nil
		}
		g.settledMilli.Store(never)
		if usable {
			g.saturatedTick.Store((nowMilli - g.layout.EpochMilli) / g.unitMilli)
			return id, dueMilli, nil
		}
	}
	id, _, dueMilli, err = g.take(nowMilli, 1)
	if err == nil && dueMilli <= nowMilli {
		g.settledMilli.Store(nowMilli)
	}
	return id, dueMilli, err
}

// Fill is [Generator.Next] for many. It writes IDs of one tick to ids[:n], so
// the caller repeats it for the rest.
func (g *Generator) Fill(nowMilli int64, ids []ID) (n int, dueMilli int64, err error) {
	if len(ids) == 0 {
		return 0, 0, nil
	}
	id, count, dueMilli, err := g.take(nowMilli, int64(len(ids)))
	step := ID(1) << g.sequenceShift
	for i := range ids[:count] {
		ids[i] = id
		id += step
	}
	return int(count), dueMilli, err
}

// Check returns the error that [Generator.Next] would, without taking an ID.
func (g *Generator) Check(nowMilli int64) error {
	_, _, _, err := g.take(nowMilli, 0)
	return err
}

// take claims up to wanted consecutive slots of one tick.
func (g *Generator) take(nowMilli, wanted int64) (first ID, count, dueMilli int64, err error) {
	nowTick := nowMilli - g.layout.EpochMilli
	if nowTick < 0 {
		return 0, 0, 0, g.refusal(nowMilli)
	}
	if g.unitMilli != 1 {
		nowTick /= g.unitMilli
	}
	boundTick := g.boundTick.Load()
	if nowTick >= boundTick {
		return 0, 0, 0, g.refusal(nowMilli)
	}
	sequenceBits := g.sequenceBits & 63
	perTick := int64(1) << sequenceBits
	for {
		next := g.nextSlot.Load()
		if next < 0 {
			return 0, 0, 0, ErrNotReserved
		}
		slot, tick := next, next>>sequenceBits
		switch {
		case tick == nowTick:
		case tick >= boundTick:
			return 0, 0, 0, g.refusal(g.layout.tickStart(tick))
		case tick > nowTick+g.queueTicks:
			return 0, 0, 0, ErrOverloaded
		case tick > nowTick:
			g.saturatedTick.Store(nowTick)
		case g.saturatedTick.Load() < nowTick-g.catchUpTicks:
			slot = nowTick<<sequenceBits | g.quietStart(nowTick)
		}
		count = min(wanted, perTick-slot&(perTick-1))
		if count == 0 || g.nextSlot.CompareAndSwap(next, slot+count) {
			first, dueMilli = g.stamp(slot)
			return first, count, dueMilli, nil
		}
	}
}

// stamp masks its shifts, which spares the hot path the compiler's checks for counts above 63.
func (g *Generator) stamp(slot int64) (id ID, dueMilli int64) {
	tick := slot >> (g.sequenceBits & 63)
	sequence := slot - tick<<(g.sequenceBits&63)
	return ID(tick<<(g.timeShift&63) | g.workerField | sequence<<(g.sequenceShift&63)), g.layout.EpochMilli + tick*g.unitMilli
}

// quietStart scatters the first sequence number of a tick. Starting at 0 would
// send nearly every ID of a quiet node to the same shard of id % shards.
func (g *Generator) quietStart(tick int64) int64 {
	const odd = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
	hash := uint64(tick<<g.timeShift|g.workerField) ^ g.salt
	for range 3 {
		hash = (hash ^ hash>>32) * odd
	}
	return int64(hash>>32) & g.spreadMask
}

func (g *Generator) refusal(unixMilli int64) error {
	if err := g.layout.checkTime(time.UnixMilli(unixMilli)); err != nil {
		return err
	}
	return ErrNotReserved
}
