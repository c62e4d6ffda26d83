package segment

import (
	"errors"
	"slices"
)

const (
	ledgerFormat = 1
	// maxGaps, shared among a counter's stores, keeps a ledger below 4 KiB.
	maxGaps = 64
)

// errTaken is the witness's answer to a range that may have been served before.
var errTaken = errors.New("the witness has seen part of the range served")

// ledger is the witness's record of one counter.
type ledger struct {
	Format int `json:"format"`
	// Stores is in the order of the counter's stores.
	Stores []served `json:"stores"`
}

// served is the values of one store that may have been served: all below Next, but for Gaps.
type served struct {
	Next int64 `json:"next"`
	// Gaps are ranges [from, to) that no node has claimed, in rising order. Nodes
	// reach the witness in another order than they reached the counter, and
	// without Gaps the slower one would lose its range.
	Gaps [][2]int64 `json:"gaps,omitempty"`
}

func (l ledger) valid() bool { return l.Format == ledgerFormat && len(l.Stores) > 0 }

// next lies above every value of every store.
func (l ledger) next() (next int64) {
	for _, s := range l.Stores {
		next = max(next, s.Next)
	}
	return next
}

// of returns the part of the store that has the given shape.
func (l ledger) of(place shape) served {
	switch {
	case !place.interleaved() && len(l.Stores) > 1: // the name was interleaved once
		return served{Next: l.next()}
	case place.Index < int64(len(l.Stores)):
		return l.Stores[place.Index]
	}
	return served{}
}

// with returns a copy in which one store's part is replaced. It forgets the oldest gaps.
func (l ledger) with(place shape, s served) ledger {
	s.Gaps = s.Gaps[max(len(s.Gaps)-maxGaps/int(place.Stores), 0):]
	if !place.interleaved() {
		return ledger{Format: ledgerFormat, Stores: []served{s}}
	}
	stores := make([]served, max(len(l.Stores), int(place.Stores)))
	copy(stores, l.Stores)
	stores[place.Index] = s
	return ledger{Format: ledgerFormat, Stores: stores}
}

// reach notes that the counter has been at next. What is new becomes a gap.
func (s *served) reach(next int64) {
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

// seal counts every value below end as served.
func (s *served) seal(end int64) {
	s.Next = max(s.Next, end)
	s.Gaps = slices.DeleteFunc(s.Gaps, func(gap [2]int64) bool { return gap[1] <= end })
	if len(s.Gaps) > 0 {
		s.Gaps[0][0] = max(s.Gaps[0][0], end)
	}
}

// claim counts [from, to) as served, or returns errTaken if any of it already is.
func (s *served) claim(from, to int64) error {
	s.reach(to)
	i := slices.IndexFunc(s.Gaps, func(gap [2]int64) bool { return gap[0] <= from && to <= gap[1] })
	if i < 0 {
		return errTaken
	}
	rest := [][2]int64{{s.Gaps[i][0], from}, {to, s.Gaps[i][1]}}
	s.Gaps = slices.Replace(s.Gaps, i, i+1, slices.DeleteFunc(rest, func(gap [2]int64) bool { return gap[0] == gap[1] })...)
	return nil
}
