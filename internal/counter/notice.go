package counter

import (
	"encoding/json"
	"fmt"

	"github.com/sfnode/sfnode/internal/failure"
)

// A counter that may give no range has haltFormat, so that a program which knows only shapes stops too.
const shapeFormat, haltFormat = 1, 2

// Notice is what every node must know of a counter besides its value. It is
// stored with the shape, so each advance returns the notice that is then in force.
type Notice struct {
	// Floor is the value of the last raise. It never falls. Nodes drop what they hold below it.
	Floor int64 `json:"floor,omitempty"`
	// Rewound is the mark: the counter had reached this value before a loss. It is above Floor.
	Rewound int64 `json:"rewound,omitempty"`
	// After is the [Record.LostAt] of the last loss that Floor has made good.
	After int64 `json:"after,omitempty"`
	// Lifter is the random token of the node that is to move the counter up to Floor.
	Lifter string `json:"lifter,omitempty"`
	// A counter that is deleted or moved stays in its store, so that its value is not forgotten.
	Deleted bool   `json:"deleted,omitempty"`
	MovedTo string `json:"movedTo,omitempty"`
}

// Retired reports whether the counter was deleted or moved.
func (n Notice) Retired() bool { return n.Deleted || n.MovedTo != "" }

// Halted reports whether the notice itself bars every range.
func (n Notice) Halted() bool { return n.Retired() || n.Rewound > 0 }

// Stored is a counter as a store showed it.
type Stored struct {
	// Next is the lowest value that has not been handed out.
	Next int64 `json:"next,omitzero"`
	Notice
	// Born tells a counter from an earlier one of its name. It is 0 where a store cannot tell.
	Born int64 `json:"born,omitzero"`
}

// Reached is the most that the store knows the counter to have reached.
func (s Stored) Reached() int64 { return max(s.Next, s.Floor, s.Rewound) }

// Raised returns the notice that opens the counter at to or higher, whether it was
// live, rewound or retired. The counter must reach the new Floor before that is stored.
// It reports false if to is below remembered, or below the value of a counter that has stopped.
func (s Stored) Raised(to, remembered int64, record Record) (Notice, bool) {
	if s.Halted() || record.Doubts(s.Notice, 0) || remembered > s.Floor {
		// Nodes tell a stale notice from this one by its lower floor.
		return Notice{Floor: max(to, s.Floor+1), After: max(s.After, record.LostAt)}, to >= max(s.Reached(), remembered)
	}
	return Notice{Floor: max(to, s.Floor), After: s.After}, true
}

// Retire returns the notice of a counter that is moved, or with no place deleted.
func (n Notice) Retire(movedTo string) Notice {
	return Notice{Floor: n.Floor, Rewound: n.Rewound, Deleted: movedTo == "", MovedTo: movedTo}
}

// text is the string that a store keeps beside a counter.
type text struct {
	Format int `json:"format"`
	Shape
	Notice
	Record
}

// Encode returns the string that a store keeps beside a counter.
func Encode(shape Shape, notice Notice) string { return text{Shape: shape, Notice: notice}.encode() }

// Decode reads what [Encode] wrote.
func Decode(encoded string) (Shape, Notice, error) {
	t, err := decode(encoded)
	return t.Shape, t.Notice, err
}

func (t text) encode() string {
	if t.Format = shapeFormat; t.Halted() {
		t.Format = haltFormat
	}
	data, _ := json.Marshal(t) // numbers and strings cannot fail
	return string(data)
}

func decode(encoded string) (t text, err error) {
	if encoded == "" {
		return text{Shape: Whole()}, nil
	}
	switch err := json.Unmarshal([]byte(encoded), &t); {
	case t.Format > haltFormat:
		return text{}, fmt.Errorf("%w: its shape has format %d, and this release reads up to %d; upgrade sfnode", failure.Refused, t.Format, haltFormat)
	case err != nil || !t.valid() || t.Format < shapeFormat || t.Format == haltFormat && !t.Halted():
		return text{}, fmt.Errorf("%w: its shape %.255q is damaged", failure.Refused, encoded)
	}
	return t, nil
}
