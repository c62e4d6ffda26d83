package counter

import (
	"fmt"
	"hash/crc32"
	"math"
	"strings"
)

const (
	tagLength = 4
	// keptChanges and changesWrap keep a record within 255 characters.
	keptChanges = 12
	changesWrap = 1_000_000
	// Everything is the tag of a change to any number of counters.
	Everything = "****"
)

// Record is what a store says of all its counters. It is the notice of one
// reserved counter, whose value is the pulse.
type Record struct {
	// LostAt is when the store was last found to have lost writes. It only rises.
	LostAt int64 `json:"lostAt,omitempty"`
	// Blind tells that the witness lost writes too, so no node may repair a counter.
	Blind bool `json:"blind,omitempty"`
	// Settled tells that an operator has raised every counter since that loss.
	Settled bool `json:"settled,omitempty"`
	// By is the sum of the margins of such raises. It outlasts the next loss, as a name that was erased may come back at any time.
	By int64 `json:"by,omitempty"`
	// Expired is a day, as yyyyMMdd. The counters of periods up to it are never used again, and may be removed.
	Expired int64 `json:"expired,omitempty"`
	// Changes counts the changes of notices. Changed has the tags of the last few, oldest first.
	Changes int64  `json:"changes,omitempty"`
	Changed string `json:"changed,omitempty"`
}

// Encode returns the string that a store keeps beside the pulse. To a reader of notices, it is a deleted counter.
func (r Record) Encode() string {
	return text{Shape: Whole(), Notice: Notice{Deleted: true}, Record: r}.encode()
}

// DecodeRecord reads what [Record.Encode] wrote.
func DecodeRecord(encoded string) (Record, error) {
	t, err := decode(encoded)
	return t.Record, err
}

// FirstPulse is the pulse of a record that is made at now. A later record starts far
// lower, so that stamps cannot carry it past a pulse that is remembered from before a wipe.
func FirstPulse(now int64) int64 { return max(1<<43-now, 1) << 16 }

// Doubts reports whether a counter with notice n, whose name was not used before since, may have lost writes.
func (r Record) Doubts(n Notice, since int64) bool {
	return !r.Settled && n.After < r.LostAt && since <= r.LostAt
}

// FirstStart returns where a counter starts that is made on its first use, and
// whose name was not used before since. It reports false if only an operator can tell.
func (r Record) FirstStart(start, since int64, witnessed bool) (int64, bool) {
	if r.LostAt == 0 || since > r.LostAt {
		return start, true
	}
	return start + r.By, (r.Settled || witnessed && !r.Blind) && start+r.By >= start
}

// Margin returns the floor that a counter with a declared start still lacks, or 0. The raise of all
// that settled the loss has missed it, and its creator may have paused through both.
func (r Record) Margin(n Notice, start, since int64) int64 {
	first, known := r.FirstStart(start, since, false)
	if missed := n.Floor == 0 || n.After < r.LostAt; start > 0 && known && missed && !n.Halted() && first > max(start, n.Floor) {
		return first
	}
	return 0
}

// Lose returns the record of a store that lacks a write made at lostWrite. A loss
// that is recorded already changes nothing, unless this one is the first to be blind.
func (r Record) Lose(lostWrite, now int64, blind bool) Record {
	if r.LostAt >= lostWrite && (r.Blind || r.Settled || !blind) {
		return r
	}
	r.LostAt, r.Blind = max(now, lostWrite, r.LostAt+1), blind || r.Blind && !r.Settled
	r.Settled = false
	return r
}

// Settle returns the record after every counter was raised by a margin, for the loss at lostAt.
// A margin of 0 with no loss pending is the operator's word that no erased name is left.
func (r Record) Settle(lostAt, by int64) Record {
	if r.LostAt == lostAt && lostAt > 0 {
		if by > 0 || !r.Settled { // a name that this loss erased may have started at the earlier margins
			by += min(r.By, math.MaxInt64-by)
		}
		r.Settled, r.By = true, by
	}
	return r.Change(Everything)
}

// Tag stands for a counter's name in a record. Names that share one cost a needless look.
func Tag(name string) string { return fmt.Sprintf("%04x", uint16(crc32.ChecksumIEEE([]byte(name)))) }

// Change returns a record which tells that the notice of the counter with tag has changed.
func (r Record) Change(tag string) Record {
	r.Changes, r.Changed = (r.Changes+1)%changesWrap, r.Changed+tag
	r.Changed = r.Changed[max(len(r.Changed)-keptChanges*tagLength, 0):]
	return r
}

// changedSince returns the tags of the changes that came after known.
func (r Record) changedSince(known Record) (tags []string) {
	count := int((r.Changes - known.Changes + changesWrap) % changesWrap)
	first := len(r.Changed) - count*tagLength
	if first < 0 || first > len(r.Changed) || strings.Contains(r.Changed[first:], Everything) {
		return []string{Everything}
	}
	for ; first < len(r.Changed); first += tagLength {
		tags = append(tags, r.Changed[first:first+tagLength])
	}
	return tags
}
