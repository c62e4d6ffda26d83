package sequencezk

import (
	"context"
	"fmt"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/zkclient"
)

// within bounds a caller's wait for one answer, whatever its context allows.
func within(ctx, lifetime context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, counterstore.StrictWait)
	defer cancel()
	return counterstore.Within(ctx, lifetime, counterstore.StrictWait, work)
}

// persist repeats attempt, which must be harmless to repeat, through an outage.
func (c *Client) persist(ctx context.Context, path string, attempt func(context.Context) error) error {
	err := within(ctx, c.lifetime, func(ctx context.Context) error { return failure.Retry(ctx, ErrUnavailable, attempt) })
	if failure.IsOutage(err) {
		return fmt.Errorf("%s: %w", path, err)
	}
	return err
}

// retry is persist for requests on one session.
func retry[T any](ctx context.Context, c *Client, fullPath string, requests func(*zk.Conn, string) (T, error)) (result T, err error) {
	err = c.persist(ctx, fullPath, func(ctx context.Context) (err error) {
		result, err = zkclient.Call(ctx, c.zk, func(conn *zk.Conn) (T, error) { return requests(conn, fullPath) })
		return err
	})
	return result, err
}
