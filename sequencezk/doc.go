// Package sequencezk issues dense IDs (1, 2, 3) from the counter with which
// ZooKeeper numbers a znode's sequential children. It uses no clock.
//
// IDs strictly increase across all clients: a call that starts after another
// has returned gets a larger ID. None is fetched ahead, so there is none while
// ZooKeeper is down. A failure can leave a gap, never a repeat. A sequence ends
// at [MaxID]; for more, or for speed, use package segment.
//
// After ZooKeeper has lost writes, as in a restore, all sequences answer [ErrRewound]
// until [Client.RaiseAll]. A new client listens for 1.5 s before its first ID,
// so that others can report a loss.
//
// [Create] makes a sequence and [Open] uses one. A program with many sequences
// shares one connection among them through [Connect].
package sequencezk
