package node

import (
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/lease"
)

// Errors that pass with time. Test for them with errors.Is.
var (
	// ErrUnavailable reports that a node cannot reach its store to join, or has
	// no reserved time left. A running node recovers by itself.
	ErrUnavailable = failure.Unavailable.Worded("IDs are unavailable")
	// ErrClusterFull reports that every worker ID is held or still reserved.
	ErrClusterFull = cluster.ErrFull
	// ErrFenced reports that joining is barred until a later time, because the
	// store has lost data or an operator has said so.
	ErrFenced error = failure.Fenced
)

// Errors that need a person. Test for them with errors.Is.
var (
	// ErrWorkerTaken reports that the worker ID of [WithWorkerID] is another
	// node's, or is still reserved by one that was killed. It names the holder.
	ErrWorkerTaken = cluster.ErrWorkerTaken
	// ErrClockBehind reports a clock that is behind a time that the node has already used.
	ErrClockBehind error = failure.ClockBehind
	// ErrClockSkew reports a clock that is too far from the store's.
	ErrClockSkew error = failure.ClockSkew
	// ErrRefused reports bad options or credentials, a layout or worker range
	// that is not the cluster's, a missing cluster, or damaged records.
	ErrRefused = lease.ErrRefused
	// ErrInvalid reports a bad option or address. It also matches ErrRefused.
	ErrInvalid = failure.Invalid.Worded("invalid argument")
	// ErrClosed reports a call after Close.
	ErrClosed = failure.Closed.Worded("the node is closed")
)
