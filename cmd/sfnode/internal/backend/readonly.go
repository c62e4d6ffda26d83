package backend

import (
	"context"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/segment"
)

// ErrWouldWrite is what the stores of [Parts.Inspect] answer to a write.
var ErrWouldWrite error = failure.Permanent("this would need a write")

// absent is a state directory that does not exist. The file store would create it.
type absent struct{ directory string }

func (a absent) Locate(string) string                                       { return a.directory }
func (absent) Get(context.Context, string) (lease.Entry, error)             { return lease.Entry{}, nil }
func (absent) List(context.Context, string) (map[string]lease.Entry, error) { return nil, nil }
func (absent) Swap(context.Context, string, lease.Version, []byte) error    { return ErrWouldWrite }
func (absent) Delete(context.Context, string, lease.Version) error          { return ErrWouldWrite }

// readOnlyLeases lets a segment.Source read its witness.
type readOnlyLeases struct{ lease.Store }

func (readOnlyLeases) Swap(context.Context, string, lease.Version, []byte) error {
	return ErrWouldWrite
}

// readOnlyCounters lets a segment.Source judge counters, and keeps it from repairing or marking them.
// It also hides the store's other methods, without which there is no journal, and no counter is removed.
type readOnlyCounters struct{ segment.Store }

func (readOnlyCounters) Create(context.Context, string, int64, int64) error { return ErrWouldWrite }

func (readOnlyCounters) Advance(context.Context, string, int64) (segment.Record, error) {
	return segment.Record{}, ErrWouldWrite
}

func (readOnlyCounters) Reshape(context.Context, string, string, string) (segment.Record, error) {
	return segment.Record{}, ErrWouldWrite
}

// absentCounters are those of a state directory that does not exist. A segment.Source polls its stores from the start.
type absentCounters struct{ segment.Store }

func (absentCounters) String() string                                 { return "an absent directory" }
func (absentCounters) List(context.Context) ([]segment.Record, error) { return nil, nil }

func (absentCounters) Read(context.Context, string) (segment.Record, error) {
	return segment.Record{}, segment.ErrNotFound
}
