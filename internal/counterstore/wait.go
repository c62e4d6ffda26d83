package counterstore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sfnode/sfnode/internal/failure"
)

// Within runs a caller's work until lifetime or ctx ends, or with no deadline for wait.
// An outage becomes [ErrClosed] or [ErrUnavailable].
func Within(ctx, lifetime context.Context, wait time.Duration, work func(context.Context) error) error {
	if lifetime.Err() != nil {
		return ErrClosed
	}
	deadline, has := ctx.Deadline()
	if !has {
		deadline = time.Now().Add(wait)
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	defer context.AfterFunc(lifetime, cancel)()
	switch err := work(ctx); {
	case failure.IsOutage(err) && lifetime.Err() != nil:
		return ErrClosed
	case failure.IsOutage(err) && !errors.Is(err, ErrUnavailable):
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	default:
		return err
	}
}

// GaveUp is the error of a caller whose ctx has ended. It only quotes the last
// failure, in which one store's ErrNotFound must not pass for the answer of all.
func GaveUp(ctx context.Context, subject string, lastFailure error) error {
	if lastFailure == nil {
		return fmt.Errorf("%s: no answer yet: %w", subject, ctx.Err())
	}
	return fmt.Errorf("%s (gave up: %w)", strings.ReplaceAll(lastFailure.Error(), "\n", "; "), ctx.Err())
}
