package leaf

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/leaftree"
	"github.com/sfnode/sfnode/internal/zkclient"
)

// Ensemble is a ZooKeeper in which Leaf's nodes may register.
type Ensemble struct {
	client *zkclient.Client
	roots  []string
	// names holds leaf.name, if that is known.
	names []string
}

// NamedEnsemble is for the ensemble that a leaf.properties names.
func NamedEnsemble(session *zkclient.Client, leafName string) (*Ensemble, error) {
	if err := zkclient.CheckPath(leaftree.Root + "/" + leafName + "/forever"); err != nil {
		return nil, fmt.Errorf("leaf.name: %w", err)
	}
	return &Ensemble{client: session, roots: []string{session.Path(leaftree.Root)}, names: []string{leafName}}, nil
}

// OwnEnsemble is for a cluster that was not told about Leaf. It looks in the cluster's chroot and outside any chroot.
func OwnEnsemble(session *zkclient.Client) *Ensemble {
	return &Ensemble{client: session, roots: slices.Compact([]string{session.Path(leaftree.Root), leaftree.Root})}
}

// namedTree is the znode of leaf.name, or empty.
func (e *Ensemble) namedTree() string {
	if len(e.names) == 0 {
		return ""
	}
	return leaftree.Path(e.roots[0], e.names[0])
}

// Trees reads the tree of every leaf.name. Of those that it may not read, only the named one is an error.
func (e *Ensemble) Trees(ctx context.Context) (Trees, error) {
	trees, err := zkclient.Call(ctx, e.client, func(conn *zk.Conn) (trees Trees, failed error) {
		_, failed = conn.Sync(e.roots[0]) // a follower may lag
		list := func(znode string) ([]string, *zk.Stat) {
			if failed != nil {
				return nil, nil
			}
			names, stat, err := conn.Children(znode)
			if err == nil {
				return names, stat
			}
			if !errors.Is(err, zk.ErrNoNode) && (!errors.Is(err, zk.ErrNoAuth) || znode == e.namedTree()) {
				failed = err
			}
			return nil, nil
		}
		for _, root := range e.roots {
			trees = append(trees, leaftree.Find(list, root, e.names...)...)
		}
		return trees, failed
	})
	if err != nil {
		return nil, fmt.Errorf("read Leaf's worker IDs below %s: %w", e.roots[0], err)
	}
	return trees, nil
}

// follow signals changed whenever the children of znode may have changed, until ctx ends.
func (e *Ensemble) follow(ctx context.Context, znode string, changed chan<- struct{}) {
	for ctx.Err() == nil {
		event, err := e.nextChange(ctx, znode)
		if err != nil {
			failure.Sleep(ctx, watchInterval)
			continue
		}
		// The signal comes once the watch is set, so that no change falls between a reading and the watch.
		select {
		case changed <- struct{}{}:
		default:
		}
		select {
		case <-event:
		case <-ctx.Done():
		}
	}
}

// nextChange returns a channel that gets one event when znode changes or the session ends.
func (e *Ensemble) nextChange(ctx context.Context, znode string) (<-chan zk.Event, error) {
	return zkclient.Call(ctx, e.client, func(conn *zk.Conn) (<-chan zk.Event, error) {
		for {
			_, _, changed, err := conn.ChildrenW(znode)
			if !errors.Is(err, zk.ErrNoNode) {
				return changed, err
			}
			if appeared, _, created, err := conn.ExistsW(znode); !appeared {
				return created, err
			}
		}
	})
}
