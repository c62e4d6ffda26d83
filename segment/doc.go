// Package segment issues dense IDs (1, 2, 3) from named 64-bit counters. A node
// takes a range from a [Store] in one atomic write and serves it from memory,
// fetching the next range before it is needed. What a node has taken and not
// served is lost when it stops, so IDs have gaps.
//
// When the store loses writes, its counters answer [ErrRewound] until
// [Source.RaiseAll]. With [WithWitness] they repair themselves. A new [Source]
// listens for 1.5 s before its first range, so that others can report a loss.
//
// # Parts
//
// From the caller down to the store:
//
//   - A Source opens counters by name (source.go, open.go), and manages them (create.go, raise.go, manage.go, list.go).
//   - A Counter serves IDs from its buffer (counter.go, buffer.go). It decides
//     when to fetch from which store (fetch.go), and how much (pace.go). In strict
//     mode it has no buffer, and its callers wait in the lane, as those of a sequence do.
//   - Each range comes through package internal/counter, which decides all about lost writes (cell.go).
//   - Several stores get their shapes in interleave.go, and agree.go checks them.
package segment
