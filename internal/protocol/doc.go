// Package protocol holds all that a node decides, as one pure state machine.
// [Step] takes a state and what the node has just seen, and returns the next
// state and what to do. It has no clock, lock, logger or I/O. Package node
// performs the actions, and the Java node is a port that replays testdata/vectors.jsonl.
//
// # Why IDs are unique
//
// [Claim], [Renew] and [Release] keep the reservations of one worker ID apart, as long
// as the store keeps its writes. A node stamps IDs only inside a reservation that
// the store has acknowledged, and starts each new one after its last ID.
//
// A store that loses writes has forgotten reservations that are still in use. Four
// rules cover that:
//
//  1. A node that proves a loss sets a fence, which bars claims until every
//     forgotten reservation has ended. Only a write proves a loss, since a read may be stale.
//  2. A node that is sure of the store marks its record as alive. A newcomer that
//     finds no fresh mark listens: it gives running nodes time to set the fence.
//  3. A node whose reservation has lapsed may have had a successor that the store has
//     forgotten. It is treated as a newcomer, and gives up its worker ID to a fence.
//  4. A newcomer reads the fence once more after its write, before it issues.
//
// A journal is evidence, which can only raise and refuse ([Mend]). Its heir goes
// on with the reservation itself, after every ID of the last holder ([Restart]).
//
// An operator may narrow the range of worker IDs, and give the rest to another
// cluster once its reservations have ended. Two rules cover that:
//
//  1. Outside the range, a new or lapsed reservation is never used, nor one that began after the resize.
//  2. A running node outside the range claims a second worker ID, and renews the
//     first once more. That would prove a loss of data, so only then does it move.
//
// Times are Unix milliseconds, and lengths are milliseconds.
package protocol
