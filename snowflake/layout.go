package snowflake

import (
	"errors"
	"fmt"
	"time"
)

var (
	// ErrInvalidLayout reports a layout that cannot describe an ID.
	ErrInvalidLayout = errors.New("invalid layout")
	// ErrOutOfRange reports a time, worker ID or sequence that a layout cannot hold.
	ErrOutOfRange = errors.New("out of the layout's range")
	// ErrExhausted reports a time at or after [Layout.End].
	ErrExhausted = errors.New("the layout has run out")
)

const (
	maxTimeBits  = 52             // keeps the end of any layout within int64 milliseconds
	maxFieldBits = 30             // keeps worker IDs and sequences within a 32-bit int
	minEpoch     = 10_000_000_000 // anything less is Unix seconds or a year, given by mistake
	maxEpoch     = 253_402_300_799_999
)

// Layout says how an ID's bits are divided. From high to low they hold time,
// worker ID and sequence. Start from [Twitter] or [ParseLayout].
//
// A layout of all 64 bits is unsigned: every ID of it decodes, but only those
// that are positive as an int64 are issued.
//
// A layout with no worker bits, or with WorkerFirst, only decodes.
type Layout struct {
	// EpochMilli is time zero, in Unix milliseconds.
	EpochMilli int64
	// Unit is the length of a tick: whole milliseconds, up to a second.
	Unit time.Duration

	TimeBits     int
	WorkerBits   int
	SequenceBits int

	// DatacenterBits reads the high bits of the worker ID as a datacenter and
	// the rest as a machine. It changes no ID.
	DatacenterBits int
	// WorkerLast puts the worker ID below the sequence, as Sonyflake does.
	WorkerLast bool
	// WorkerFirst puts the worker ID above the time, as Seata does.
	WorkerFirst bool
}

// Parts are the fields of an ID.
type Parts struct {
	// Time is the start of the ID's tick, in UTC.
	Time     time.Time
	Worker   int
	Sequence int
}

// Validate returns an [ErrInvalidLayout] that names the first bad field. It also
// refuses a layout that only decodes.
func (l Layout) Validate() error {
	switch err := l.checkDecodes(); {
	case err != nil:
		return err
	case l.WorkerBits == 0:
		return fmt.Errorf("%w: %v only decodes: worker has 0 bits, and issuing needs 1 to %d", ErrInvalidLayout, l, maxFieldBits)
	case l.WorkerFirst:
		return fmt.Errorf("%w: %v only decodes: issuing needs the time in the highest bits", ErrInvalidLayout, l)
	}
	return nil
}

func (l Layout) checkDecodes() error {
	var problem string
	switch {
	case l.Unit < time.Millisecond || l.Unit > time.Second || l.Unit%time.Millisecond != 0:
		problem = fmt.Sprintf("unit is %v; want whole milliseconds from 1ms to 1s", l.Unit)
	case l.EpochMilli != 0 && (l.EpochMilli < minEpoch || l.EpochMilli > maxEpoch):
		problem = fmt.Sprintf("epoch is %d; want 0, or Unix milliseconds (not seconds) from May 1970 to 9999", l.EpochMilli)
	case l.TimeBits < 1 || l.TimeBits > maxTimeBits:
		problem = fmt.Sprintf("time has %d bits; want 1 to %d", l.TimeBits, maxTimeBits)
	case l.WorkerBits < 0 || l.WorkerBits > maxFieldBits:
		problem = fmt.Sprintf("worker has %d bits; want 0 to %d", l.WorkerBits, maxFieldBits)
	case l.SequenceBits < 1 || l.SequenceBits > maxFieldBits:
		problem = fmt.Sprintf("sequence has %d bits; want 1 to %d", l.SequenceBits, maxFieldBits)
	case l.bits() > 64:
		problem = fmt.Sprintf("time %d + worker %d + sequence %d is %d bits; want at most 64",
			l.TimeBits, l.WorkerBits, l.SequenceBits, l.bits())
	case l.DatacenterBits < 0 || l.DatacenterBits >= max(l.WorkerBits, 1):
		problem = fmt.Sprintf("datacenter takes %d of the worker's %d bits; want 0 to %d",
			l.DatacenterBits, l.WorkerBits, max(l.WorkerBits-1, 0))
	case l.WorkerFirst && l.WorkerLast:
		problem = "worker-first and worker-last are both true"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", ErrInvalidLayout, problem)
}

// MaxWorker returns the highest worker ID of a valid layout.
func (l Layout) MaxWorker() int { return 1<<l.WorkerBits - 1 }

// End returns the first instant at which a valid layout can issue no more IDs.
func (l Layout) End() time.Time { return time.UnixMilli(l.tickStart(l.endTick())).UTC() }

// SplitWorker reads a worker ID of a valid layout as datacenter and machine.
func (l Layout) SplitWorker(worker int) (datacenter, machine int) {
	machineBits := l.WorkerBits - l.DatacenterBits
	return worker >> machineBits, worker & (1<<machineBits - 1)
}

// JoinWorker is the reverse of [Layout.SplitWorker].
func (l Layout) JoinWorker(datacenter, machine int) (int, error) {
	if err := l.Validate(); err != nil {
		return 0, err
	}
	machineBits := l.WorkerBits - l.DatacenterBits
	if err := errors.Join(fits("datacenter", datacenter, l.DatacenterBits), fits("machine", machine, machineBits)); err != nil {
		return 0, err
	}
	return datacenter<<machineBits | machine, nil
}

// Decode splits an ID into its fields.
func (l Layout) Decode(id ID) (Parts, error) {
	if id < 0 && l.bits() < 64 {
		return Parts{}, fmt.Errorf("%w %d: negative", ErrInvalidID, int64(id))
	}
	return l.DecodeUnsigned(uint64(id))
}

// DecodeUnsigned is [Layout.Decode] for IDs that may use the top bit.
func (l Layout) DecodeUnsigned(id uint64) (Parts, error) {
	if err := l.checkDecodes(); err != nil {
		return Parts{}, err
	}
	if id>>l.bits() != 0 {
		return Parts{}, fmt.Errorf("%w %d: wider than the %d bits of layout %v", ErrInvalidID, id, l.bits(), l)
	}
	timeShift := l.timeShift()
	workerShift, sequenceShift := l.shifts()
	if l.WorkerFirst {
		timeShift, workerShift = l.SequenceBits, l.SequenceBits+l.TimeBits
	}
	return Parts{
		Time:     time.UnixMilli(l.tickStart(int64(id >> timeShift & (1<<l.TimeBits - 1)))).UTC(),
		Worker:   int(id >> workerShift & (1<<l.WorkerBits - 1)),
		Sequence: int(id >> sequenceShift & (1<<l.SequenceBits - 1)),
	}, nil
}

// Compose builds the ID with the given fields, rounding the time down to its
// tick. It reserves nothing, so use it for queries and tests, not for keys.
func (l Layout) Compose(parts Parts) (ID, error) {
	if err := l.Validate(); err != nil {
		return 0, err
	}
	if err := l.checkTime(parts.Time); err != nil {
		return 0, err
	}
	if err := errors.Join(fits("worker ID", parts.Worker, l.WorkerBits), fits("sequence", parts.Sequence, l.SequenceBits)); err != nil {
		return 0, err
	}
	tick := (parts.Time.UnixMilli() - l.EpochMilli) / l.Unit.Milliseconds()
	workerShift, sequenceShift := l.shifts()
	return ID(tick<<l.timeShift() | int64(parts.Worker)<<workerShift | int64(parts.Sequence)<<sequenceShift), nil
}

// MinID returns the lowest ID of the tick that holds t, for range queries.
func (l Layout) MinID(t time.Time) (ID, error) { return l.Compose(Parts{Time: t}) }

// MaxID returns the highest ID of the tick that holds t, for range queries.
func (l Layout) MaxID(t time.Time) (ID, error) {
	lowest, err := l.MinID(t)
	if err != nil {
		return 0, err
	}
	return lowest | (1<<l.timeShift() - 1), nil
}

func (l Layout) checkTime(t time.Time) error {
	if epoch := time.UnixMilli(l.EpochMilli).UTC(); t.Before(epoch) {
		return fmt.Errorf("%w: %s is before the epoch of layout %v, %s",
			ErrOutOfRange, t.UTC().Format(time.RFC3339Nano), l, epoch.Format(time.RFC3339Nano))
	}
	if !t.Before(l.End()) {
		return fmt.Errorf("%w: %v ends at %s; new IDs need a layout with a later epoch or more time bits",
			ErrExhausted, l, l.End().Format(time.RFC3339))
	}
	return nil
}

func fits(field string, value, bits int) error {
	if value < 0 || value>>bits != 0 {
		return fmt.Errorf("%w: %s is %d; want 0 to %d", ErrOutOfRange, field, value, 1<<bits-1)
	}
	return nil
}

func (l Layout) bits() int      { return l.TimeBits + l.timeShift() }
func (l Layout) timeShift() int { return l.WorkerBits + l.SequenceBits }

func (l Layout) shifts() (worker, sequence int) {
	if l.WorkerLast {
		return 0, l.WorkerBits
	}
	return l.SequenceBits, 0
}

// endTick stops short of the sign bit in an unsigned layout.
func (l Layout) endTick() int64 { return 1 << min(l.TimeBits, 63-l.timeShift()) }

func (l Layout) tickStart(tick int64) int64 { return l.EpochMilli + tick*l.Unit.Milliseconds() }

// firstTickFrom returns the first tick that starts at or after unixMilli, or endTick.
func (l Layout) firstTickFrom(unixMilli int64) int64 {
	if unixMilli <= l.EpochMilli {
		return 0
	}
	return min((unixMilli-l.EpochMilli-1)/l.Unit.Milliseconds()+1, l.endTick())
}
