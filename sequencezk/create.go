package sequencezk

import (
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/internal/zkpath"
)

// Create connects to ZooKeeper, calls [Client.Create] and disconnects.
func Create(zkAddrs []string, path string, options ...Option) error {
	client, err := Connect(zkAddrs, options...)
	if err != nil {
		return err
	}
	defer client.Close()
	return client.Create(context.Background(), path)
}

// Create makes a sequence whose first ID is 1, or returns [ErrExists]. It returns
// [ErrRewound] if a sequence of that path has vanished, or a loss of data may have
// erased one: [Client.Raise] creates it then. After [ErrUnavailable] the sequence may exist.
//
// It creates missing ancestors, except /sfnode/<cluster>, which holds a
// cluster's settings: without that znode it returns [ErrNotFound].
func (c *Client) Create(ctx context.Context, path string) error {
	fullPath, err := c.locate(path)
	if err != nil {
		return err
	}
	standing, grave, err := c.recall(ctx, path)
	if err != nil {
		return err
	}
	if grave == 0 && !standing.Unsettled(false) {
		return c.create(ctx, path, counter.Notice{After: standing.LostAt})
	}
	switch _, err := retry(ctx, c, fullPath, sight); {
	case err == nil:
		return fmt.Errorf("%w: %s", ErrExists, fullPath)
	case !errors.Is(err, ErrNotFound):
		return err
	}
	return fmt.Errorf("%s: %w", fullPath, counterstore.Erased(kind))
}

// create makes a sequence that has its notice from its first moment.
func (c *Client) create(ctx context.Context, path string, notice counter.Notice) error {
	fullPath := c.zk.Path(path)
	if err := c.createAncestors(ctx, path); err != nil {
		return err
	}
	// Either child uses up suffix 0, so that other programs start at 1 too.
	child := childPrefix(fullPath)
	err := c.zk.Do(ctx, func(conn *zk.Conn) error {
		if err := c.zk.Vouch(conn, fullPath); err != nil {
			return err
		}
		return c.zk.CreateWith(conn, fullPath, func(acl []zk.ACL) error {
			ops := []any{&zk.CreateRequest{Path: fullPath, Acl: acl}, &zk.CreateRequest{Path: fullPath + markName, Data: encodeMark(notice), Acl: acl}}
			if notice == (counter.Notice{}) {
				ops = append(ops[:1], &zk.CreateRequest{Path: child, Acl: childACL()}, &zk.DeleteRequest{Path: child, Version: zkclient.AnyVersion})
			}
			_, err := conn.Multi(ops...)
			return err
		})
	})
	switch {
	case errors.Is(err, zk.ErrNodeExists):
		return fmt.Errorf("%w: %s", ErrExists, fullPath)
	case errors.Is(err, zk.ErrNoChildrenForEphemerals):
		return belowEphemeral(fullPath)
	case failure.IsOutage(err):
		return fmt.Errorf("%w: %s may or may not have been created: %w", ErrUnavailable, fullPath, err)
	}
	return err
}

func (c *Client) createAncestors(ctx context.Context, sequencePath string) error {
	fullPath := c.zk.Path(sequencePath)
	cluster, below := zkpath.Split(sequencePath)
	if cluster != "" && below == "" {
		return fmt.Errorf("%w: %s is the place of a cluster; choose a path below it or outside %s", ErrInvalid, fullPath, zkpath.Root+"/")
	}
	_, err := retry(ctx, c, fullPath, func(conn *zk.Conn, _ string) (none struct{}, err error) {
		if err := catchUp(conn, fullPath); err != nil {
			return none, err
		}
		if cluster != "" {
			clusterPath := c.zk.Path(cluster)
			exists, _, err := conn.Exists(clusterPath)
			if err != nil {
				return none, err
			}
			if !exists {
				return none, fmt.Errorf("%w: there is no cluster at %s; run `sfnode cluster init` first", ErrNotFound, clusterPath)
			}
		}
		err = c.zk.EnsurePath(conn, path.Dir(fullPath))
		if errors.Is(err, zk.ErrNoChildrenForEphemerals) {
			return none, belowEphemeral(fullPath)
		}
		return none, err
	})
	return err
}

func belowEphemeral(fullPath string) error {
	return fmt.Errorf("%w: %s lies below an ephemeral znode", ErrRefused, fullPath)
}
