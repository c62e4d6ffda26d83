package failure

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	firstPause = 20 * time.Millisecond
	maxPause   = time.Second
	// eagerPauses caps the doubling at 160 ms in Retry, for which a caller is waiting.
	eagerPauses = 4
)

// Retry repeats attempt, which must be harmless to repeat, through an outage.
// When ctx ends first, its error is that of [GaveUp].
func Retry(ctx context.Context, unavailable error, attempt func(context.Context) error) error {
	var cause error
	for failures := 1; ; failures++ {
		err := attempt(ctx)
		if !IsOutage(err) {
			return err
		}
		// The attempt that the deadline cut short says least about what is wrong.
		if cause == nil || ctx.Err() == nil {
			cause = err
		}
		if !Sleep(ctx, Pause(min(failures, eagerPauses))) {
			return GaveUp(ctx, unavailable, cause)
		}
	}
}

// GaveUp is the error of a caller whose ctx has ended during an outage. It wraps
// unavailable, the cause, which may be nil, and ctx's error.
func GaveUp(ctx context.Context, unavailable, cause error) error {
	switch {
	case cause == nil:
		return fmt.Errorf("%w: %w", unavailable, ctx.Err())
	case errors.Is(cause, ctx.Err()):
		return fmt.Errorf("%w: %w", unavailable, cause)
	}
	return fmt.Errorf("%w: %w (gave up: %w)", unavailable, cause, ctx.Err())
}

// Pause is how long to leave a store alone after so many failures in a row:
// about 20 ms after the first, doubling up to 1 s.
func Pause(failures int) time.Duration {
	longest := min(firstPause<<min(max(failures-1, 0), 10), maxPause)
	return longest - rand.N(longest/2)
}

// Sleep waits for duration. It reports false if ctx has ended.
func Sleep(ctx context.Context, duration time.Duration) bool {
	timer := time.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
