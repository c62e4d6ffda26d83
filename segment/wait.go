package segment

import (
	"context"
	"time"

	"github.com/sfnode/sfnode/internal/failure"
)

// bound returns a context that has a deadline, and ends when the source closes.
func (s *Source) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, has := ctx.Deadline()
	if !has {
		deadline = time.Now().Add(maxWait)
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	stop := context.AfterFunc(s.lifetime, cancel)
	return ctx, func() { stop(); cancel() }
}

// persist repeats attempt until it has an answer, or the caller's time is up.
func (s *Source) persist(ctx context.Context, name string, attempt func(context.Context) error) error {
	ctx, cancel := s.bound(ctx)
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
