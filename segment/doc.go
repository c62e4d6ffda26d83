// Package segment issues dense IDs (1, 2, 3) from named 64-bit counters. A node
// takes a range from a [Store] in one atomic write and serves it from memory,
// fetching the next range before it is needed. What a node has taken and not
// served is lost when it stops, so IDs have gaps.
//
// IDs are unique for as long as the store keeps the writes it acknowledged. With
// [WithWitness] they stay unique when it does not. With no witness, a node that
// sees a counter go back marks it, and all nodes refuse until [Source.Raise].
//
// # Parts
//
// From the caller down to the store:
//
//   - A Source opens counters by name (source.go), and manages them (admin.go, manage.go).
//   - A Counter serves IDs from its buffer (counter.go, buffer.go). It decides
//     when to fetch from which store (fetch.go), and how much (pace.go). In strict
//     mode it has no buffer, and shares each range among its callers (strict.go).
//   - A lane is one counter in one store. It takes ranges (lane.go), and deals
//     with lost writes (rewind.go). Every lane is looked at each second (watch.go).
//   - The witness records in a second store which ranges were served (witness.go, internal/ledger),
//     and hears of all other counters now and then (sweep.go).
//   - A store keeps one string beside each counter. It holds the shape, which says
//     what values are this store's to issue (shape.go), and the notice, which says
//     whether the counter was raised, rewound, deleted or moved (notice.go).
//   - Several stores get their shapes in interleave.go, and agree.go checks them.
package segment
