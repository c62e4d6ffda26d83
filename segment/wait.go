package segment

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sfnode/sfnode/internal/failure"
)

// bound returns a context that has a deadline, and ends with lifetime.
func bound(ctx, lifetime context.Context, wait time.Duration) (context.Context, context.CancelFunc) {
	deadline, has := ctx.Deadline()
	if !has {
		deadline = time.Now().Add(wait)
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	stop := context.AfterFunc(lifetime, cancel)
	return ctx, func() { stop(); cancel() }
}

// persist repeats attempt until it has an answer, or the caller's time is up.
func (s *Source) persist(ctx context.Context, name string, attempt func(context.Context) error) error {
	ctx, cancel := bound(ctx, s.lifetime, maxWait)
	defer cancel()
	if s.lifetime.Err() != nil {
		return ErrClosed
	}
	if ctx.Err() != nil {
		return timedOut(name, ctx.Err(), nil)
	}
	err := failure.Retry(ctx, ErrUnavailable, attempt)
	if failure.IsOutage(err) && s.lifetime.Err() != nil {
		return ErrClosed
	}
	return err
}

// once runs work within the caller's time. It does not retry, since a second
// Create would take its own lost write for someone else's counter.
func (s *Source) once(ctx context.Context, work func(context.Context) error) error {
	if s.lifetime.Err() != nil {
		return ErrClosed
	}
	ctx, cancel := bound(ctx, s.lifetime, maxWait)
	defer cancel()
	switch err := work(ctx); {
	case err == nil || failure.IsAnswer(err):
		return err
	case s.lifetime.Err() != nil:
		return errors.Join(ErrClosed, err)
	default:
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
}
