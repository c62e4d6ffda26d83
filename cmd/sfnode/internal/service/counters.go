package service

import "context"

// Counters is a family of named counters: the segment counters, or the sequences.
type Counters interface {
	Next(ctx context.Context, name string) (int64, error)
	Fill(ctx context.Context, name string, ids []int64) error
	// List reads the counters from their store.
	List(ctx context.Context) ([]Counter, error)
	// InUse returns the counters that this daemon has open, with no I/O.
	InUse() []Counter
}

// SegmentCounters may be kept in several stores, of which one is enough to issue.
type SegmentCounters interface {
	Counters
	// Reach returns nil if any store answers.
	Reach(ctx context.Context) error
}

// Counter is a segment counter or a sequence, as operators see it.
type Counter struct {
	Name string
	// Next is the lowest value that the store has not handed out.
	Next int64
	// Remaining is how many IDs are left before the counter is exhausted.
	Remaining int64
	// Err is why the last fetch failed, or why the stored value cannot be read.
	Err error
	// InUse marks a counter that this daemon has open. The fields below it are then set.
	InUse    bool
	Buffered int64
	// Step is how many IDs are fetched at a time.
	Step int64
}
