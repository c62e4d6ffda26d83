package service

import (
	"errors"
	"fmt"

	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/sequencezk"
	"github.com/sfnode/sfnode/snowflake"
)

var (
	// ErrBadRequest marks a request that the caller must change.
	ErrBadRequest = errors.New("bad request")
	// ErrOverloaded reports that the daemon has more to do than it can.
	ErrOverloaded = errors.New("overloaded")

	errDisabled = errors.New("turned off")
)

// The causes that protocols tell apart from a failure to issue.
const (
	CauseBadRequest = "bad_request"
	CauseNotFound   = "not_found"

	causeUnavailable = "unavailable"
)

// causes is in order of precedence. Codes are part of the API.
var causes = [...]struct {
	code   string
	passes bool
	errs   []error
}{
	{CauseBadRequest, false, []error{ErrBadRequest, segment.ErrInvalid}},
	{CauseNotFound, false, []error{errDisabled, segment.ErrNotFound, sequencezk.ErrNotFound}},
	{"exhausted", false, []error{snowflake.ErrExhausted, segment.ErrExhausted, sequencezk.ErrExhausted}},
	{"rewound", false, []error{segment.ErrRewound, sequencezk.ErrRewound}},
	{"overloaded", true, []error{ErrOverloaded, snowflake.ErrOverloaded}},
	{"cluster_full", true, []error{node.ErrClusterFull}},
	{"worker_taken", true, []error{node.ErrWorkerTaken}},
	{"fenced", true, []error{node.ErrFenced}},
	{"clock_behind", false, []error{node.ErrClockBehind}},
	{"clock_skew", false, []error{node.ErrClockSkew}},
	{causeUnavailable, true, []error{node.ErrUnavailable}},
	{"shutting_down", true, []error{node.ErrClosed, segment.ErrClosed, sequencezk.ErrClosed}},
	{"refused", false, []error{node.ErrRefused, segment.ErrMismatch, snowflake.ErrOutOfRange}},
}

// Cause returns a short fixed code for err, for replies and metric labels.
func Cause(err error) string {
	code, _ := classify(err)
	return code
}

// Passes reports whether trying again later may help.
func Passes(err error) bool {
	_, passes := classify(err)
	return passes || errors.Is(err, node.ErrUnavailable)
}

func classify(err error) (code string, passes bool) {
	for _, cause := range causes {
		for _, member := range cause.errs {
			if errors.Is(err, member) {
				return cause.code, cause.passes
			}
		}
	}
	return causeUnavailable, true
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
