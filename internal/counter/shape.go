package counter

import "math"

// MaxStores is the most stores that a counter can be interleaved over.
const MaxStores = 16

// Shape says which values of a store's counter are that store's to issue. From
// Start on, values fall into blocks of Step, which the stores own in turn.
//
// Ownership depends on the value alone, so no amount added to a counter, by
// whatever means, can give one store an ID of another.
type Shape struct {
	// Set is the same in all stores of a counter, and in no others.
	Set    string `json:"set,omitempty"`
	Stores int64  `json:"stores"`
	Index  int64  `json:"index"`
	// Start is 0 while the shape is pending: some stores may not have it yet.
	Start int64 `json:"start"`
	Step  int64 `json:"step"`
}

// Whole is the shape of a counter in one store, which owns every value from 1.
func Whole() Shape { return Shape{Stores: 1, Start: 1, Step: 1} }

func (s Shape) valid() bool {
	return s == Whole() || s.Set != "" && 2 <= s.Stores && s.Stores <= MaxStores &&
		0 <= s.Index && s.Index < s.Stores && s.Start >= 0 && 1 <= s.Step && s.Step <= math.MaxInt32
}

// Interleaved reports whether the counter has other stores too.
func (s Shape) Interleaved() bool { return s.Stores > 1 }

// Pending reports whether the counter is still being interleaved.
func (s Shape) Pending() bool { return s.Start == 0 }

// At is the same shape as another store of the set holds it.
func (s Shape) At(index int) Shape {
	s.Index = int64(index)
	return s
}

// span is how far the counter must advance to yield at least count IDs.
func (s Shape) span(count int64) int64 { return (count + s.Step - 1) / s.Step * s.Step * s.Stores }

// Rank counts this store's IDs below value.
func (s Shape) Rank(value int64) int64 {
	if value <= s.Start {
		return 0
	}
	offset, outer := value-s.Start, s.Step*s.Stores
	return offset/outer*s.Step + min(max(offset%outer-s.Index*s.Step, 0), s.Step)
}

// ID is the ID of this store that has rank others below it.
func (s *Shape) ID(rank int64) int64 {
	return s.Start + rank + s.Step*(rank/s.Step*(s.Stores-1)+s.Index)
}
