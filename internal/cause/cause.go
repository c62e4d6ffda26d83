// Package cause gives errors the short fixed codes of replies and metric labels.
package cause

import (
	"errors"
	"slices"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/failure"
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
	{"cluster_full", []error{cluster.ErrFull}},
	{"worker_taken", []error{cluster.ErrWorkerTaken}},
	{"fenced", []error{failure.Fenced}},
	{"clock_behind", []error{failure.ClockBehind}},
	{"clock_skew", []error{failure.ClockSkew}},
	{Unavailable, []error{failure.Unavailable}},
	{"shutting_down", []error{failure.Closed}},
}

// Of returns the code of err.
func Of(err error) string {
	for _, cause := range causes {
		if slices.ContainsFunc(cause.errs, func(member error) bool { return errors.Is(err, member) }) {
			return cause.code
		}
	}
	if !failure.Retryable(err) || errors.Is(err, snowflake.ErrOutOfRange) {
		return "refused"
	}
	return Unavailable
}
