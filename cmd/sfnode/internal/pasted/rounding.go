package pasted

import (
	"errors"
	"fmt"
)

const (
	// exactPerSuspect is how many exact IDs a list needs for each further one that ends in zeros.
	exactPerSuspect = 100
	// maxAwaited is how many findings may wait for the verdict on one that ends in zeros.
	maxAwaited = 1000
)

// Finding is an ID, or else why a long number is none. Only [ErrRounded] says that it was an ID.
type Finding struct {
	Line int
	ID   uint64
	Err  error
	// Suspect marks an ID that ends as a spreadsheet would leave it.
	Suspect bool
}

// rounding judges the IDs of one list. A spreadsheet keeps 15 digits and pads with zeros,
// but some real IDs end that way too. Those are believed where the others vouch for them.
type rounding struct {
	awaited         []Finding
	previous        uint64
	exact, suspects int
	// spoiled is set by a number that was rounded for sure.
	spoiled bool
}

// add passes on findings in their order, as soon as they can be judged.
func (r *rounding) add(finding Finding, found func(Finding)) {
	switch id := finding.ID; {
	case finding.Err != nil:
		r.spoiled = r.spoiled || errors.Is(finding.Err, ErrRounded)
	case id < 1e17: // fewer than three padding zeros are too common to mean anything
	case id%padding(id) != 0:
		r.exact++
	case id != r.previous+1:
		finding.Suspect = true
		r.suspects++
	}
	r.previous, r.awaited = finding.ID, append(r.awaited, finding)
	if !r.awaited[0].Suspect || r.exact >= exactPerSuspect*r.suspects || len(r.awaited) == maxAwaited {
		r.judge(found)
	}
}

func (r *rounding) judge(found func(Finding)) {
	vouched := r.exact >= exactPerSuspect*r.suspects || !r.spoiled && r.exact > exactPerSuspect*(r.suspects-1)
	for _, finding := range r.awaited {
		if finding.Suspect && !vouched {
			finding.Err = fmt.Errorf(`"%d" looks %w, which keeps 15 digits and pads with zeros; copy it again from the source, or say that it is exact (--exact)`,
				finding.ID, ErrRounded)
		}
		finding.Suspect = finding.Suspect && !vouched
		found(finding)
	}
	r.awaited = r.awaited[:0]
}

// padding is the power of ten to which a spreadsheet rounds id.
func padding(id uint64) uint64 {
	unit := uint64(1)
	for ; id >= 1e15; id /= 10 {
		unit *= 10
	}
	return unit
}
