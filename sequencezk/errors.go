package sequencezk

import (
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/lease"
)

// Test for these errors with errors.Is. Each matches the error of the same name
// in packages node and segment.
var (
	// ErrNotFound reports that the sequence's znode does not exist.
	ErrNotFound = failure.NotFound.Worded("no such sequence")
	// ErrExists reports that Create found a znode at its path.
	ErrExists = failure.Exists.Worded("the sequence already exists")
	// ErrExhausted reports that the counter has passed [MaxID]. It is final.
	ErrExhausted = failure.Exhausted.Worded("the sequence has no IDs left")
	// ErrRewound reports that the znode was recreated or its counter went back,
	// so that it would repeat IDs. It lasts until it is raised. If the znode has
	// vanished, the error is ErrNotFound too.
	ErrRewound = failure.Rewound.Worded("the sequence was rewound")
	// ErrUnavailable reports that ZooKeeper did not answer in time. A later call may succeed.
	ErrUnavailable = failure.Unavailable.Worded("the sequence is unavailable")
	// ErrRefused reports bad arguments, credentials or certificates, or a znode
	// that cannot be a sequence.
	ErrRefused = lease.ErrRefused
	// ErrInvalid reports a bad address, path or option. It also matches [ErrRefused].
	ErrInvalid = failure.Invalid.Worded("invalid argument")
	// ErrClosed reports a call after Close.
	ErrClosed = failure.Closed.Worded("the sequence is closed")
)
