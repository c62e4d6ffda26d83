// Package counter holds all that a segment counter or a sequence decides. It
// has no clock, lock, logger or I/O. Package counterstore performs its actions,
// and the Java node is a port that replays testdata/vectors.jsonl.
//
// # The rule
//
// A counter never goes below what anyone remembers. When nobody can be sure, it refuses.
//
// While a store keeps its writes, each [Advancing] gives values that nobody
// else gets. The rest of this package is for a store that loses writes.
//
//  1. A loss belongs to the store. One [Record] there says when the last one was.
//     A counter whose [Notice] is not from after that loss gives no range.
//  2. Each range is followed by a stamp, which moves the record's pulse on. Every
//     node reads the pulse each second, so even an idle one remembers the ranges of
//     all. A range counts only once its stamp has found the pulse intact. For
//     a second after that, a strict lane's own writes check each other.
//  3. Any read may be stale, so only a write proves a loss: one that finds the
//     pulse, or a counter, below what was known before the write began.
//  4. A node that is new, or was out of touch, may remember too little. It listens:
//     it takes no range until the others have had time to report a loss.
//  5. After a loss each node writes what it remembers into the counter, as a mark.
//     For a counter that is gone it leaves a grave. A raise clears a mark only
//     from above, and a node that remembers more marks the counter again.
//  6. A witness is a second store that accepts each range once, in a [Ledger]. It
//     alone remembers everything, so only with a witness does a node raise a counter
//     by itself. A witness that lacks a node's own range is not complete.
//  7. A notice's floor never falls, and a raise is to a value. Of the nodes that
//     repair at once, only the one whose notice was stored moves the counter.
//  8. A loss may erase a name that nobody remembers. So none is created until an
//     operator has settled the loss, and one made on first use starts above the margin.
//     Its creator may have missed the loss, so every node that declares it checks that
//     before each range, and raises it by rule 7. One that only knows its name cannot.
//  9. If the store refuses the record, a node that proves a loss keeps it to itself.
//     It then serves only what a witness vouches for.
//  10. With no witness, a ledger may still record that a name was created, perhaps in
//     another store. Where such a counter is absent it has vanished, and is not made anew.
//  11. A loss cannot have touched a period that began after it, so rules 1 and 8 spare its
//     counter. An old period is barred in the record before its counter is removed.
//
// [Watch] is a node's view of one store, and keeps rules 2 to 4. [Lane] is its view
// of one counter there, and keeps the others. A [Memory] outlives the process, in the journal.
//
// Times are Unix milliseconds. An uptime is milliseconds on a monotonic clock.
package counter
