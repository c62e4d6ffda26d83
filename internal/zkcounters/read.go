package zkcounters

import (
	"context"
	"errors"
	"sync"

	zookeeper "github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/pathname"
	"github.com/sfnode/sfnode/internal/zkclient"
)

// Read returns a counter, once the server has caught up with its leader.
func (c *Counters) Read(ctx context.Context, name string) (counterstore.Record, error) {
	return zkclient.Call(ctx, c.client, func(conn *zookeeper.Conn) (counterstore.Record, error) {
		if _, err := conn.Sync(c.directory); err != nil {
			return counterstore.Record{}, err
		}
		record, _, err := c.get(conn, name)
		return record, err
	})
}

// List returns every counter. It passes over znodes that no name leads to.
func (c *Counters) List(ctx context.Context) ([]counterstore.Record, error) {
	children, err := zkclient.Call(ctx, c.client, func(conn *zookeeper.Conn) ([]string, error) {
		if _, err := conn.Sync(c.directory); err != nil {
			return nil, err
		}
		children, _, err := conn.Children(c.directory)
		return children, err
	})
	if err != nil && !errors.Is(err, zookeeper.ErrNoNode) {
		return nil, err
	}
	// Numbers leave tens of thousands of counters, which would take minutes one by one.
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var mu sync.Mutex
	var records []counterstore.Record
	counterstore.Each(children, func(child string) {
		name, reachable := pathname.Unescape(child)
		if !reachable || ctx.Err() != nil {
			return
		}
		record, err := zkclient.Call(ctx, c.client, func(conn *zookeeper.Conn) (counterstore.Record, error) {
			data, _, err := conn.Get(c.znode(name))
			record, _ := counterstore.Decode(name, data) // the record holds the damage
			return record, err
		})
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			records = append(records, record)
		} else if !errors.Is(err, zookeeper.ErrNoNode) {
			fail(err)
		}
	})
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return records, nil
}

// get may return a stale state.
func (c *Counters) get(conn *zookeeper.Conn, name string) (record counterstore.Record, version int32, err error) {
	data, stat, err := conn.Get(c.znode(name))
	if errors.Is(err, zookeeper.ErrNoNode) {
		err = counterstore.ErrNotFound
	}
	if err != nil {
		return counterstore.Record{}, 0, err
	}
	record, err = counterstore.Decode(name, data)
	return record, stat.Version, err
}
