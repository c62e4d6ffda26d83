// Package protocol holds all that a node decides, as one pure state machine.
// [Step] takes a state and what the node has just seen, and returns the next
// state and what to do. It has no clock, lock, logger or I/O. Package node
// performs the actions, and the Java node is a port that replays testdata/vectors.jsonl.
//
// # Why IDs are unique
//
// Package lease keeps the spans of one worker ID apart, as long as the store
// keeps its writes. This package stamps IDs only inside a span that the store
// has acknowledged, and starts each new span after the node's last ID.
//
// A store that loses writes has forgotten spans that are still in use. Four
// rules cover that:
//
//  1. A node that proves a loss sets a fence, which bars new spans until every
//     forgotten one has ended. Only a write proves a loss, since a read may be stale.
//  2. A node that is sure of the store marks its record as alive. A newcomer that
//     finds no fresh mark listens: it gives running nodes time to set the fence.
//  3. A node whose span has lapsed may have had a successor that the store has
//     forgotten. It is treated as a newcomer, and gives up its worker ID to a fence.
//  4. A newcomer reads the fence once more after its write, before it uses the span.
//
// An operator may narrow the range of worker IDs, and give the rest to another
// cluster once its spans have ended. Two rules cover that:
//
//  1. Outside the range, a new or lapsed span is never used, nor one that began after the resize.
//  2. A running node outside the range claims a second worker ID, and renews the
//     first once more. That would prove a loss of data, so only then does it move.
//
// Times are Unix milliseconds, and lengths are milliseconds.
package protocol
