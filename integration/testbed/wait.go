package testbed

import (
	"context"
	"fmt"
	"time"
)

const (
	// A long wait polls less often, since many tests wait at once and each poll may be a request.
	firstPause, lastPause = 20 * time.Millisecond, 100 * time.Millisecond
	// startTimeout is generous because CI machines are small and busy.
	startTimeout = 2 * time.Minute
	probeTimeout = 2 * time.Second
)

// Eventually calls check until it returns nil. If ctx ends first, the error
// wraps both the reason and what check last said.
func Eventually(ctx context.Context, check func() error) error {
	for pause := firstPause; ; pause = min(pause+pause/20, lastPause) {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		case <-time.After(pause):
		}
	}
}
