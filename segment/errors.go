package segment

import (
	"fmt"

	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/lease"
)

// Test for these errors with errors.Is. Each matches the error of the same name
// in packages node and sequencezk.
var (
	// ErrNotFound reports a counter that does not exist.
	ErrNotFound = counterstore.ErrNotFound
	// ErrExists reports a counter that cannot be created because it exists.
	ErrExists = counterstore.ErrExists
	// ErrExhausted reports a counter that would pass the largest int64.
	ErrExhausted = counterstore.ErrExhausted
	// ErrRewound reports a store that has lost writes. The counter issues nothing
	// from it until it is raised. If it has vanished, the error is ErrNotFound too.
	ErrRewound = counterstore.ErrRewound
	// ErrMismatch reports stores that differ, in number, order or identity, from
	// those that the counter is interleaved over, or has been moved to.
	ErrMismatch = counterstore.ErrMismatch
	// ErrRefused marks a failure that a retry cannot cure, such as wrong
	// credentials, an unsafe server or damaged data. It is [lease.ErrRefused].
	ErrRefused = lease.ErrRefused
	// ErrInvalid reports a name, start, step, batch size or option outside its limits.
	// It also matches [ErrRefused].
	ErrInvalid = failure.Invalid.Worded("invalid argument")
	// ErrUnavailable reports a store that did not answer in time. Trying later may help.
	ErrUnavailable = counterstore.ErrUnavailable
	// ErrClosed reports a call on a closed [Source].
	ErrClosed = counterstore.ErrClosed
)

// located adds the counter and the store to an error.
func located(err error, name string, store Store) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("counter %q in %s: %w", name, store, err)
}
