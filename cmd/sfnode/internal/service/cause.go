package service

import (
	"errors"
	"fmt"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

var (
	// ErrBadRequest marks a request that the caller must change.
	ErrBadRequest = failure.Invalid.Worded("bad request")
	errDisabled   = failure.NotFound.Worded("turned off")
)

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
