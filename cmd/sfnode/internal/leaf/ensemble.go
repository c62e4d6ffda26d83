package leaf

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/neighbours"
	"github.com/sfnode/sfnode/internal/zkclient"
)

// Ensemble is a ZooKeeper in which Leaf's nodes may register.
type Ensemble struct {
	Client *zkclient.Client
	// Name is leaf.name, if that is known. Vet and Watch need it.
	Name string
}

// Trees reads the tree of every leaf.name.
func (e *Ensemble) Trees(ctx context.Context) (trees Trees, err error) {
	root := e.Client.Path(neighbours.LeafRoot)
	err = e.Client.Do(ctx, func(conn *zk.Conn) error {
		_, err := conn.Sync(root) // a follower may lag
		return err
	})
	if err == nil {
		trees, err = neighbours.Leaf(ctx, e.Client, e.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("read Leaf's worker IDs below %s: %w", root, err)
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
	return zkclient.Call(ctx, e.Client, func(conn *zk.Conn) (<-chan zk.Event, error) {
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
