package service

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/snowflake"
)

var (
	// ErrBadRequest marks a request that the caller must change.
	ErrBadRequest = failure.Invalid.Worded("bad request")
	// ErrOverloaded reports that the daemon has more to do than it can.
	ErrOverloaded = errors.New("overloaded")

	errDisabled = failure.NotFound.Worded("turned off")
)

// The causes that protocols tell apart from a failure to issue.
const (
	CauseBadRequest = "bad_request"
	CauseNotFound   = "not_found"

	causeUnavailable = "unavailable"
)

// causes is in order of precedence. Codes are part of the API.
var causes = [...]struct {
	code string
	errs []error
}{
	{CauseBadRequest, []error{failure.Invalid}},
	{"rewound", []error{failure.Rewound}}, // a counter that vanished is not found, too
	{CauseNotFound, []error{failure.NotFound}},
	{"exhausted", []error{failure.Exhausted, snowflake.ErrExhausted}},
	{"overloaded", []error{ErrOverloaded, snowflake.ErrOverloaded}},
	{"cluster_full", []error{node.ErrClusterFull}},
	{"worker_taken", []error{node.ErrWorkerTaken}},
	{"fenced", []error{node.ErrFenced}},
	{"clock_behind", []error{node.ErrClockBehind}},
	{"clock_skew", []error{node.ErrClockSkew}},
	{causeUnavailable, []error{failure.Unavailable}},
	{"shutting_down", []error{failure.Closed}},
	{"refused", []error{failure.Refused, segment.ErrMismatch, snowflake.ErrOutOfRange}},
}

// Cause returns a short fixed code for err, for replies and metric labels.
func Cause(err error) string {
	for _, cause := range causes {
		if slices.ContainsFunc(cause.errs, func(member error) bool { return errors.Is(err, member) }) {
			return cause.code
		}
	}
	return causeUnavailable
}

// Retryable reports whether trying again later may help. Package snowflake
// imports nothing of ours, so its errors are not in the common list.
func Retryable(err error) bool {
	final := errors.Is(err, snowflake.ErrExhausted) || errors.Is(err, snowflake.ErrOutOfRange)
	return errors.Is(err, node.ErrUnavailable) || !final && failure.Retryable(err)
}

// BadRequest marks err, unless it is nil, as the caller's fault.
func BadRequest(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrBadRequest, err)
}

func disabled(mode Mode) error {
	if mode == ModeSequence {
		return fmt.Errorf("sequences are %w in this daemon: they need --zk", errDisabled)
	}
	return fmt.Errorf("%v IDs are %w in this daemon", mode, errDisabled)
}
