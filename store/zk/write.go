package zk

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"time"

	zookeeper "github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/store/internal/counter"
)

// maxConflictPause is short, or a writer that lost once would keep losing to those that did not.
const maxConflictPause = 4 * time.Millisecond

// Create makes a counter in a cluster that exists. The cluster's znode holds its
// Snowflake settings, which are not this package's to choose.
func (c *Counters) Create(ctx context.Context, name string, start, step int64) error {
	data := counter.Encode(segment.Record{Next: start, Step: step})
	return c.client.Do(ctx, func(conn *zookeeper.Conn) error {
		err := c.client.Create(conn, c.znode(name), data)
		if errors.Is(err, zookeeper.ErrNoNode) {
			err = c.client.Create(conn, c.directory, nil)
			if err == nil || errors.Is(err, zookeeper.ErrNodeExists) {
				err = c.client.Create(conn, c.znode(name), data)
			}
		}
		switch {
		case errors.Is(err, zookeeper.ErrNodeExists):
			return segment.ErrExists
		case errors.Is(err, zookeeper.ErrNoNode):
			return fmt.Errorf("%w: there is no cluster at %s; check the address and the cluster name, or run `sfnode cluster init`",
				segment.ErrRefused, path.Dir(c.directory))
		}
		return err
	})
}

// Advance adds amount to a counter with a conditional write.
func (c *Counters) Advance(ctx context.Context, name string, amount int64) (segment.Record, error) {
	return c.update(ctx, name, counter.Advance(amount))
}

// Reshape replaces a counter's shape if it is old.
func (c *Counters) Reshape(ctx context.Context, name, old, shape string) (segment.Record, error) {
	return c.update(ctx, name, counter.Reshape(old, shape))
}

// SetStep changes the counter's step.
func (c *Counters) SetStep(ctx context.Context, name string, step int64) error {
	_, err := c.update(ctx, name, counter.SetStep(step))
	return err
}

// update repeats tryUpdate until no other writer comes between its read and its write.
func (c *Counters) update(ctx context.Context, name string, apply counter.Change) (segment.Record, error) {
	done, err := c.turns.Wait(ctx, name)
	if err != nil {
		return segment.Record{}, err
	}
	defer done()
	for {
		record, err := zkclient.Call(ctx, c.client, func(conn *zookeeper.Conn) (segment.Record, error) {
			return c.tryUpdate(conn, name, apply)
		})
		if !errors.Is(err, zookeeper.ErrBadVersion) {
			return record, err
		}
		time.Sleep(rand.N(maxConflictPause))
	}
}

// tryUpdate writes even an unchanged record, since only the write proves that the read was not stale.
func (c *Counters) tryUpdate(conn *zookeeper.Conn, name string, apply counter.Change) (segment.Record, error) {
	record, version, err := c.get(conn, name)
	if errors.Is(err, segment.ErrNotFound) {
		record, version, err = c.getLatest(conn, name)
	}
	if err == nil {
		err = apply(&record)
	}
	if err == nil {
		err = c.set(conn, record, version)
	}
	if err != nil {
		return segment.Record{}, err
	}
	return record, nil
}

func (c *Counters) set(conn *zookeeper.Conn, record segment.Record, version int32) error {
	err := zkclient.SetAt(conn, c.znode(record.Name), counter.Encode(record), version)
	if errors.Is(err, zookeeper.ErrNoNode) {
		return segment.ErrNotFound
	}
	return err
}
