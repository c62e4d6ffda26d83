package segment

import (
	"fmt"
	"math"
)

const shapeFormat = 1

// shape says which values of a store's counter are that store's to issue. From
// Start on, values fall into blocks of Step, which the stores own in turn.
//
// Ownership depends on the value alone, so no amount added to a counter, by
// whatever means, can give one store an ID of another.
type shape struct {
	Format int `json:"format"`
	// Set is random, and the same in all stores of a counter.
	Set    string `json:"set,omitempty"`
	Stores int64  `json:"stores"`
	Index  int64  `json:"index"`
	// Start is 0 while the shape is pending: some stores may not have it yet.
	Start int64 `json:"start"`
	Step  int64 `json:"step"`
}

// whole is the shape of a counter in one store, which owns every value from 1.
func whole() shape { return shape{Format: shapeFormat, Stores: 1, Start: 1, Step: 1} }

func (s shape) valid() bool {
	return s == whole() || s.Format == shapeFormat && s.Set != "" && 2 <= s.Stores && s.Stores <= maxStores &&
		0 <= s.Index && s.Index < s.Stores && s.Start >= 0 && 1 <= s.Step && s.Step <= math.MaxInt32
}

func (s shape) text() string { return encode(s, notice{}) }

func (s shape) interleaved() bool { return s.Stores > 1 }
func (s shape) pending() bool     { return s.Start == 0 }
func (s shape) settled() bool     { return s.interleaved() && !s.pending() }

// at is the same shape as another store of the set holds it.
func (s shape) at(index int) shape {
	s.Index = int64(index)
	return s
}

// checkPlace refuses a shape that puts its store elsewhere than this node does.
func (s shape) checkPlace(index, stores int64) error {
	if s.Index == index && s.Stores == stores {
		return nil
	}
	return fmt.Errorf("%w: this is store %d of %d for the counter, but was given as store %d of %d; give every node the same stores in the same order",
		ErrMismatch, s.Index+1, s.Stores, index+1, stores)
}

// admit refuses a stored shape other than s, which may still be pending there.
func (s shape) admit(stored shape) error {
	if err := stored.checkPlace(s.Index, s.Stores); err != nil {
		return err
	}
	if stored.pending() || s.pending() {
		stored.Start = s.Start
	}
	if stored != s {
		return fmt.Errorf("%w: the counter here belongs to another set of stores: it has shape %s, not %s", ErrMismatch, stored.text(), s.text())
	}
	return nil
}

// span is how far the counter must advance to yield at least count IDs.
func (s shape) span(count int64) int64 { return (count + s.Step - 1) / s.Step * s.Step * s.Stores }

// rank counts this store's IDs below value.
func (s shape) rank(value int64) int64 {
	if value <= s.Start {
		return 0
	}
	offset, outer := value-s.Start, s.Step*s.Stores
	return offset/outer*s.Step + min(max(offset%outer-s.Index*s.Step, 0), s.Step)
}

// id is the ID of this store that has rank others below it.
func (s *shape) id(rank int64) int64 {
	return s.Start + rank + s.Step*(rank/s.Step*(s.Stores-1)+s.Index)
}

// parse refuses a record that is damaged, or is of another spelling.
func parse(name string, record Record) (parsed, error) {
	switch {
	case record.Name != name:
		// Serving every spelling would let requests fill memory with buffers.
		return parsed{}, fmt.Errorf("%w: there is one spelled %q", ErrNotFound, record.Name)
	case record.Next < 0:
		return parsed{}, fmt.Errorf("%w: its value is %d; want 0 or more", ErrRefused, record.Next)
	case record.Step < 1 || record.Step > math.MaxInt32:
		return parsed{}, fmt.Errorf("%w: its step is %d; want 1 to %d", ErrRefused, record.Step, math.MaxInt32)
	}
	s, n, err := decode(record.Shape)
	if err != nil {
		return parsed{}, err
	}
	return parsed{Record: record, shape: s, notice: n}, nil
}
