// Package cause gives errors the short fixed codes of replies and metric labels.
package cause

import (
	"errors"
	"slices"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/snowflake"
)

// ErrOverloaded reports that the daemon has more to do than it can.
var ErrOverloaded = errors.New("overloaded")

// The codes that callers treat apart.
const (
	BadRequest  = "bad_request"
	NotFound    = "not_found"
	Unavailable = "unavailable"
)

// causes is in order of precedence. Codes are part of the API.
var causes = [...]struct {
	code string
	errs []error
}{
	{BadRequest, []error{failure.Invalid}},
	{"rewound", []error{failure.Rewound}}, // a counter that vanished is not found, too
	{NotFound, []error{failure.NotFound}},
	{"exhausted", []error{failure.Exhausted, snowflake.ErrExhausted}},
	{"overloaded", []error{ErrOverloaded, snowflake.ErrOverloaded}},
	{"cluster_full", []error{node.ErrClusterFull}},
	{"worker_taken", []error{node.ErrWorkerTaken}},
	{"fenced", []error{node.ErrFenced}},
	{"clock_behind", []error{node.ErrClockBehind}},
	{"clock_skew", []error{node.ErrClockSkew}},
	{Unavailable, []error{failure.Unavailable}},
	{"shutting_down", []error{failure.Closed}},
	{"refused", []error{failure.Refused, segment.ErrMismatch, snowflake.ErrOutOfRange}},
}

// Of returns the code of err.
func Of(err error) string {
	for _, cause := range causes {
		if slices.ContainsFunc(cause.errs, func(member error) bool { return errors.Is(err, member) }) {
			return cause.code
		}
	}
	return Unavailable
}
