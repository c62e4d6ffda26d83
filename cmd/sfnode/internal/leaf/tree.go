package leaf

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/zkclient"
)

// Tree is where Leaf's nodes register, each under its worker ID for ever.
type Tree struct {
	client *zkclient.Client
	path   string
}

// OpenTree does no I/O.
func OpenTree(config zkclient.Config, leafName string) (*Tree, error) {
	path := "/snowflake/" + leafName + "/forever"
	if err := zkclient.CheckPath(path); err != nil {
		return nil, fmt.Errorf("leaf.name: %w", err)
	}
	client, err := zkclient.New(config)
	if err != nil {
		return nil, err
	}
	return &Tree{client: client, path: client.Path(path)}, nil
}

// Path returns the znode that is read.
func (t *Tree) Path() string { return t.path }

// Close ends the session.
func (t *Tree) Close() error {
	t.client.Close()
	return nil
}

// Workers returns Leaf's worker IDs, or none if no Leaf node has registered.
// It counts stale nodes, since a live one can look stale, and worker 0, which
// Leaf nodes that start together take whatever their znodes say.
func (t *Tree) Workers(ctx context.Context) (Workers, error) {
	names, err := zkclient.Call(ctx, t.client, func(conn *zk.Conn) ([]string, error) {
		if _, err := conn.Sync(t.path); err != nil { // a follower may lag
			return nil, err
		}
		names, _, err := conn.Children(t.path)
		if errors.Is(err, zk.ErrNoNode) {
			return nil, nil
		}
		return names, err
	})
	if err != nil {
		return nil, fmt.Errorf("read Leaf's worker IDs at %s: %w", t.path, err)
	}
	if len(names) == 0 {
		return nil, nil
	}
	workers := Workers{0}
	for _, name := range names {
		// Leaf refuses to start with a suffix above its largest worker ID.
		if worker, err := strconv.Atoi(name[strings.LastIndex(name, "-")+1:]); err == nil && worker <= maxWorker {
			workers = append(workers, worker)
		}
	}
	slices.Sort(workers)
	return slices.Compact(workers), nil
}

// nextChange returns a channel that gets one event when the tree changes or the
// session ends. It is nil if ZooKeeper cannot be asked.
func (t *Tree) nextChange(ctx context.Context) <-chan zk.Event {
	changed, _ := zkclient.Call(ctx, t.client, func(conn *zk.Conn) (<-chan zk.Event, error) {
		for {
			_, _, changed, err := conn.ChildrenW(t.path)
			if !errors.Is(err, zk.ErrNoNode) {
				return changed, err
			}
			if appeared, _, created, err := conn.ExistsW(t.path); !appeared {
				return created, err
			}
		}
	})
	return changed
}
