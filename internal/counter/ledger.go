package counter

import "slices"

const (
	// LedgerFormat is the only format of a Ledger.
	LedgerFormat = 1
	// maxGaps, shared among a counter's stores, keeps a ledger below 4 KiB.
	maxGaps = 64
)

// Ledger is the witness's record of one counter.
type Ledger struct {
	Format int `json:"format"`
	// Stores is in the order of the counter's stores.
	Stores []Served `json:"stores"`
}

// Served is the values of one store that may have been served: all below Next, but for Gaps.
type Served struct {
	Next int64 `json:"next"`
	// Gaps are ranges [from, to) that no node has claimed, in rising order. Nodes
	// reach the witness in another order than they reached the counter, and
	// without Gaps the slower one would lose its range.
	Gaps [][2]int64 `json:"gaps,omitempty"`
}

// Testimony is what a node tells the witness.
type Testimony struct {
	// Granted is the end of the node's last range. A ledger below it has lost writes.
	Granted int64 `json:"granted,omitzero"`
	// Seal counts every value below it as served.
	Seal int64 `json:"seal,omitzero"`
	// The counter has been at To. If From is not 0, the node claims [From, To).
	From int64 `json:"from,omitzero"`
	To   int64 `json:"to,omitzero"`
}

// Next lies above every value of every store.
func (l Ledger) Next() (next int64) {
	for _, s := range l.Stores {
		next = max(next, s.Next)
	}
	return next
}

// Of returns the part of the store that has shape.
func (l Ledger) Of(shape Shape) Served {
	switch {
	case !shape.Interleaved() && len(l.Stores) > 1: // the name was interleaved once
		return Served{Next: l.Next()}
	case shape.Index < int64(len(l.Stores)):
		return l.Stores[shape.Index]
	}
	return Served{}
}

// With returns a copy that has taken in t, and has forgotten the oldest gaps. It
// reports false if any part of a claim may have been served before.
func (l Ledger) With(shape Shape, t Testimony) (Ledger, bool) {
	s := l.Of(shape)
	s.Gaps = slices.Clone(s.Gaps)
	if s.Next < t.Granted {
		s.seal(t.Granted)
	}
	s.seal(t.Seal)
	s.reach(t.To)
	if t.From > 0 && !s.claim(t.From, t.To) {
		return l, false
	}
	s.Gaps = s.Gaps[max(len(s.Gaps)-maxGaps/int(shape.Stores), 0):]
	stores := make([]Served, shape.Stores)
	if shape.Interleaved() {
		stores = append(slices.Clone(l.Stores), stores[min(len(l.Stores), len(stores)):]...)
	}
	stores[shape.Index] = s
	return Ledger{Format: LedgerFormat, Stores: stores}, true
}

// reach makes a gap of what is new.
func (s *Served) reach(next int64) {
	if next <= s.Next {
		return
	}
	if last := len(s.Gaps) - 1; last >= 0 && s.Gaps[last][1] == s.Next {
		s.Gaps[last][1] = next
	} else {
		s.Gaps = append(s.Gaps, [2]int64{s.Next, next})
	}
	s.Next = next
}

func (s *Served) seal(end int64) {
	s.Next = max(s.Next, end)
	s.Gaps = slices.DeleteFunc(s.Gaps, func(gap [2]int64) bool { return gap[1] <= end })
	if len(s.Gaps) > 0 {
		s.Gaps[0][0] = max(s.Gaps[0][0], end)
	}
}

func (s *Served) claim(from, to int64) bool {
	i := slices.IndexFunc(s.Gaps, func(gap [2]int64) bool { return gap[0] <= from && to <= gap[1] })
	if i < 0 {
		return false
	}
	rest := [][2]int64{{s.Gaps[i][0], from}, {to, s.Gaps[i][1]}}
	s.Gaps = slices.Replace(s.Gaps, i, i+1, slices.DeleteFunc(rest, func(gap [2]int64) bool { return gap[0] == gap[1] })...)
	return true
}
