// Package ledger is the witness's record of a segment counter: where it is kept, and what it holds.
package ledger

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/sfnode/sfnode/internal/pathname"
	"github.com/sfnode/sfnode/lease"
)

const (
	format = 1
	// maxGaps, shared among a counter's stores, keeps a ledger below 4 KiB.
	maxGaps = 64
	// MaxKeyPart keeps a key within what a lease.Store takes.
	MaxKeyPart = 765
)

// ErrTaken is the witness's answer to a range that may have been served before.
var ErrTaken = errors.New("the witness has seen part of the range served")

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
	// Reach the witness in another order than they reached the counter, and
	// without Gaps the slower one would lose its range.
	Gaps [][2]int64 `json:"gaps,omitempty"`
}

// Root is beside the cluster's key, not below it, as a cluster need not exist.
// No cluster has this key: an @ in a name is escaped.
func Root(cluster string) string { return pathname.Escape(cluster) + "@witness" }

// Directory holds the ledgers below root.
func Directory(root string) string { return root + "/counters" }

// Key is where the ledger of the counter called name is kept.
func Key(root, name string) string {
	part := pathname.Escape(name)
	if len(part) > MaxKeyPart {
		part = fmt.Sprintf("@%x", sha256.Sum256([]byte(name)))
	}
	return Directory(root) + "/" + part
}

// Decode reads the entry that store has at key. An absent one is the zero Ledger.
func Decode(store lease.Store, key string, entry lease.Entry) (l Ledger, err error) {
	if entry.Version != 0 && (json.Unmarshal(entry.Value, &l) != nil || l.Format != format || len(l.Stores) == 0) {
		return Ledger{}, fmt.Errorf("%w: its witness record %s is damaged, or a newer release wrote it; upgrade sfnode, or delete the record",
			lease.ErrRefused, store.Locate(key))
	}
	return l, nil
}

// Next lies above every value of every store.
func (l Ledger) Next() (next int64) {
	for _, s := range l.Stores {
		next = max(next, s.Next)
	}
	return next
}

// Of returns the part of the store at index, among count stores.
func (l Ledger) Of(index, count int64) Served {
	switch {
	case count == 1 && len(l.Stores) > 1: // the name was interleaved once
		return Served{Next: l.Next()}
	case index < int64(len(l.Stores)):
		return l.Stores[index]
	}
	return Served{}
}

// With returns a copy in which one store's part is replaced. It forgets the oldest gaps.
func (l Ledger) With(index, count int64, s Served) Ledger {
	s.Gaps = s.Gaps[max(len(s.Gaps)-maxGaps/int(count), 0):]
	if count == 1 {
		return Ledger{Format: format, Stores: []Served{s}}
	}
	stores := make([]Served, max(len(l.Stores), int(count)))
	copy(stores, l.Stores)
	stores[index] = s
	return Ledger{Format: format, Stores: stores}
}

// Reach notes that the counter has been at next. What is new becomes a gap.
func (s *Served) Reach(next int64) {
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

// Seal counts every value below end as served.
func (s *Served) Seal(end int64) {
	s.Next = max(s.Next, end)
	s.Gaps = slices.DeleteFunc(s.Gaps, func(gap [2]int64) bool { return gap[1] <= end })
	if len(s.Gaps) > 0 {
		s.Gaps[0][0] = max(s.Gaps[0][0], end)
	}
}

// Claim counts [from, to) as served, or returns ErrTaken if any of it already is.
func (s *Served) Claim(from, to int64) error {
	s.Reach(to)
	i := slices.IndexFunc(s.Gaps, func(gap [2]int64) bool { return gap[0] <= from && to <= gap[1] })
	if i < 0 {
		return ErrTaken
	}
	rest := [][2]int64{{s.Gaps[i][0], from}, {to, s.Gaps[i][1]}}
	s.Gaps = slices.Replace(s.Gaps, i, i+1, slices.DeleteFunc(rest, func(gap [2]int64) bool { return gap[0] == gap[1] })...)
	return nil
}
