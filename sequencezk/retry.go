package sequencezk

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/zkclient"
)

// patience bounds a caller's wait for one answer, whatever its context allows.
const patience = 10 * time.Second

// call is zkclient.Call with this package's error for a closed Client.
func call[T any](ctx context.Context, c *Client, requests func(*zk.Conn) (T, error)) (T, error) {
	result, err := zkclient.Call(ctx, c.zk, requests)
	if err != nil && c.lifetime.Err() != nil {
		return result, ErrClosed
	}
	return result, err
}

// retry repeats requests, which must be harmless to repeat, while they fail for a passing reason.
func retry[T any](ctx context.Context, c *Client, fullPath string, requests func(*zk.Conn) (T, error)) (T, error) {
	var result T
	err := persist(ctx, fullPath, func(ctx context.Context) (err error) {
		result, err = call(ctx, c, requests)
		return err
	})
	return result, err
}

// persist repeats attempt through an outage, within patience.
func persist(ctx context.Context, fullPath string, attempt func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := failure.Retry(ctx, ErrUnavailable, attempt)
	if errors.Is(err, context.Canceled) {
		return gaveUp(ctx, fullPath, nil)
	}
	if failure.IsOutage(err) {
		return fmt.Errorf("%s: %w", fullPath, err)
	}
	return err
}

// gaveUp is the error of a caller whose ctx has ended. last may be nil.
func gaveUp(ctx context.Context, fullPath string, last error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return fmt.Errorf("sequence %s: %w", fullPath, ctx.Err())
	}
	cause := "no answer from ZooKeeper"
	if last != nil {
		cause = last.Error()
	}
	return fmt.Errorf("%w: %s: %s (%w)", ErrUnavailable, fullPath, cause, ctx.Err())
}
