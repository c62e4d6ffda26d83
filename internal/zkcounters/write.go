package zkcounters

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"time"

	zookeeper "github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/zkclient"
)

// maxConflictPause is short, or a writer that lost once would keep losing to those that did not.
const maxConflictPause = 4 * time.Millisecond

// Create makes a counter in a cluster that exists. The cluster's znode holds its
// Snowflake settings, which are not this package's to choose.
func (c *Counters) Create(ctx context.Context, name string, start, step int64) error {
	data := counterstore.Encode(counterstore.Record{Next: start, Step: step})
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
			return counterstore.ErrExists
		case errors.Is(err, zookeeper.ErrNoNode):
			return fmt.Errorf("%w: there is no cluster at %s; check the address and the cluster name, or run `sfnode cluster init`",
				failure.Refused, path.Dir(c.directory))
		}
		return err
	})
}

// Remove is for the counter of an old period.
func (c *Counters) Remove(ctx context.Context, name string) error {
	return c.client.Do(ctx, func(conn *zookeeper.Conn) error {
		if err := conn.Delete(c.znode(name), zkclient.AnyVersion); !errors.Is(err, zookeeper.ErrNoNode) {
			return err
		}
		return nil
	})
}

// update repeats tryUpdate until no other writer comes between its read and its write.
func (c *Counters) update(ctx context.Context, name string, apply counterstore.Change) (counterstore.Record, error) {
	for {
		record, err := zkclient.Call(ctx, c.client, func(conn *zookeeper.Conn) (counterstore.Record, error) {
			return c.tryUpdate(conn, name, apply)
		})
		if !errors.Is(err, zookeeper.ErrBadVersion) {
			return record, err
		}
		time.Sleep(rand.N(maxConflictPause))
	}
}

// tryUpdate writes even an unchanged record, since only the write proves that the read was not stale.
func (c *Counters) tryUpdate(conn *zookeeper.Conn, name string, apply counterstore.Change) (counterstore.Record, error) {
	if err := c.client.Vouch(conn, c.directory); err != nil { // or else "not found" could come from another history
		return counterstore.Record{}, err
	}
	record, version, err := c.get(conn, name)
	if errors.Is(err, counterstore.ErrNotFound) {
		// A deposed leader still answers reads and syncs. A multi needs the quorum.
		if _, err = conn.Multi(&zookeeper.CheckVersionRequest{Path: c.znode(name), Version: zkclient.AnyVersion}); err == nil || errors.Is(err, zookeeper.ErrNoNode) {
			record, version, err = c.get(conn, name)
		}
	}
	if err == nil {
		err = apply(&record)
	}
	if err == nil {
		err = c.set(conn, record, version)
	}
	if err != nil {
		return counterstore.Record{}, err
	}
	return record, nil
}

func (c *Counters) set(conn *zookeeper.Conn, record counterstore.Record, version int32) error {
	err := c.client.SetAt(conn, c.znode(record.Name), counterstore.Encode(record), version)
	if errors.Is(err, zookeeper.ErrNoNode) {
		return counterstore.ErrNotFound
	}
	return err
}

// Now returns the leader's time, as stamped on a write that stores nothing. With no directory, it is the zero time.
func (c *Counters) Now(ctx context.Context, _ string) (time.Time, error) {
	return zkclient.Call(ctx, c.client, func(conn *zookeeper.Conn) (time.Time, error) {
		stat, err := conn.Set(c.directory, nil, zkclient.AnyVersion)
		if errors.Is(err, zookeeper.ErrNoNode) {
			return time.Time{}, nil
		} else if err != nil {
			return time.Time{}, err
		}
		return time.UnixMilli(stat.Mtime), nil
	})
}
