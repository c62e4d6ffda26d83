package zk

import (
	"context"
	"errors"

	zookeeper "github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/pathname"
	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/store/internal/counter"
)

// Read returns a counter, once the server has caught up with its leader.
func (c *Counters) Read(ctx context.Context, name string) (segment.Record, error) {
	return zkclient.Call(ctx, c.client, func(conn *zookeeper.Conn) (segment.Record, error) {
		record, _, err := c.getLatest(conn, name)
		return record, err
	})
}

// List returns every counter. It passes over znodes that no name leads to.
func (c *Counters) List(ctx context.Context) ([]segment.Record, error) {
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
	var records []segment.Record
	for _, child := range children {
		name, reachable := pathname.Unescape(child)
		if !reachable {
			continue
		}
		record, err := zkclient.Call(ctx, c.client, func(conn *zookeeper.Conn) (segment.Record, error) {
			data, _, err := conn.Get(c.znode(name))
			record, _ := counter.Decode(name, data) // the record holds the damage
			return record, err
		})
		if err == nil {
			records = append(records, record)
		} else if !errors.Is(err, zookeeper.ErrNoNode) {
			return nil, err
		}
	}
	return records, nil
}

// get may return a stale state.
func (c *Counters) get(conn *zookeeper.Conn, name string) (record segment.Record, version int32, err error) {
	data, stat, err := conn.Get(c.znode(name))
	if errors.Is(err, zookeeper.ErrNoNode) {
		err = segment.ErrNotFound
	}
	if err != nil {
		return segment.Record{}, 0, err
	}
	record, err = counter.Decode(name, data)
	return record, stat.Version, err
}

func (c *Counters) getLatest(conn *zookeeper.Conn, name string) (record segment.Record, version int32, err error) {
	if _, err := conn.Sync(c.directory); err != nil {
		return segment.Record{}, 0, err
	}
	return c.get(conn, name)
}
