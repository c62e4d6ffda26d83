package segment

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
)

// haltFormat is the format of a counter that may give no range. Releases that
// know no notices read only format 1, and so they stop too.
const haltFormat = 2

var errDeleted = fmt.Errorf("%w: it was deleted", ErrNotFound)

// notice is what every node must know of a counter besides its shape. The two
// share [Record.Shape], so each Advance returns the notice that is then in force.
type notice struct {
	// Floor is the value of the last raise. Nodes drop what they hold below it.
	Floor int64 `json:"floor,omitempty"`
	// Rewound is the mark: the counter went back after it had reached this value.
	Rewound int64 `json:"rewound,omitempty"`
	// A counter that is deleted or moved stays in its store, so that its value is not forgotten.
	Deleted bool   `json:"deleted,omitempty"`
	MovedTo string `json:"movedTo,omitempty"`
}

func (n notice) retired() bool { return n.Deleted || n.MovedTo != "" }

// refusal is why the counter gives no range, or nil.
func (n notice) refusal() error {
	switch {
	case n.Deleted:
		return errDeleted
	case n.MovedTo != "":
		return fmt.Errorf("%w: it was moved to %s; give this node that store", ErrMismatch, n.MovedTo)
	case n.Rewound > 0:
		return fmt.Errorf("%w after it had reached %d: the store has lost writes. Run `sfnode segment raise NAME --to N`, with N well above "+
			"that value and above every ID in use. Nodes then resume by themselves. If it was moved to another store, delete it here instead", ErrRewound, n.Rewound)
	}
	return nil
}

// parsed is a record with its Shape string read.
type parsed struct {
	Record
	shape  shape
	notice notice
}

// position is the lowest value that the store may still give.
func (p parsed) position() int64 { return max(p.Next, p.shape.Start) }

// shapeAndNotice is the JSON of [Record.Shape].
type shapeAndNotice struct {
	shape
	notice
}

func encode(s shape, n notice) string {
	if n.refusal() != nil {
		s.Format = haltFormat
	}
	data, _ := json.Marshal(shapeAndNotice{s, n}) // numbers and strings cannot fail
	return string(data)
}

func decode(text string) (shape, notice, error) {
	if text == "" {
		return whole(), notice{}, nil
	}
	var stored shapeAndNotice
	err := json.Unmarshal([]byte(text), &stored)
	if stored.Format > haltFormat {
		return shape{}, notice{}, fmt.Errorf("%w: its shape has format %d, and this release reads up to %d; upgrade sfnode", ErrRefused, stored.Format, haltFormat)
	}
	if stored.Format == haltFormat && stored.refusal() != nil {
		stored.Format = shapeFormat
	}
	if err != nil || !stored.valid() {
		return shape{}, notice{}, fmt.Errorf("%w: its shape %.255q is damaged", ErrRefused, text)
	}
	return stored.shape, stored.notice, nil
}

// post replaces the notice, unless the stored string has changed since p was
// read. Either way it returns the counter as it then is.
func post(ctx context.Context, store Store, p parsed, n notice) (parsed, error) {
	record, err := store.Reshape(ctx, p.Name, p.Shape, encode(p.shape, n))
	after, damage := parse(p.Name, record)
	return after, cmp.Or(err, damage)
}
