package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/sfnode/sfnode/internal/journal"
	"github.com/sfnode/sfnode/lease"
)

// maxWrappers stops the search through a store that unwraps to itself.
const maxWrappers = 32

// extras is what a store offers beyond lease.Store. Each may be nil.
type extras struct {
	clock     lease.Clock
	roster    lease.Roster
	sequencer lease.Sequencer
	// ZooKeeper has these; package coordinator describes them.
	watcher   watcher
	skipper   skipper
	neighbour neighbour
	guarded   guarded
	reporter  reporter
	journaled journaled
	// address tells the store from all others that a host can reach, or is empty.
	address string
	// home says where a state directory is. It is empty for any other store.
	home string
}

type (
	watcher interface {
		Watch(ctx context.Context, key string) error
	}
	skipper interface {
		Skip(ctx context.Context, cluster string, member lease.Member, count int) error
	}
	neighbour interface {
		Neighbours(ctx context.Context, visit func(location string, firstWorker, lastWorker int)) error
		LeafTrees(ctx context.Context, visit func(location string, firstWorker, lastWorker int)) error
	}
	guarded interface {
		ACL(cluster string) json.RawMessage
		RestoreACL(ctx context.Context, cluster string, acl json.RawMessage) error
	}
	reporter interface {
		ReportLoss(ctx context.Context, cluster string, lostWriteMilli, nowMilli int64) error
	}
	// journaled is a store that brings its own host, as the simulation's does.
	journaled interface {
		OpenJournal() (Journal, journal.Found[Memory])
	}
	addressed interface{ Address() string }
	homed     interface{ Home() string }
	wrapper   interface{ Unwrap() lease.Store }
)

func resolveExtras(store lease.Store) extras {
	found := extras{
		clock: find[lease.Clock](store), roster: find[lease.Roster](store), sequencer: find[lease.Sequencer](store),
		watcher: find[watcher](store), skipper: find[skipper](store), neighbour: find[neighbour](store),
		guarded: find[guarded](store), reporter: find[reporter](store), journaled: find[journaled](store),
	}
	if local := find[homed](store); local != nil {
		found.home, found.address = local.Home(), local.Home()
	}
	if remote := find[addressed](store); remote != nil {
		found.address = remote.Address()
	}
	return found
}

// find returns the outermost layer of store that is an Extra.
func find[Extra any](store lease.Store) (none Extra) {
	for range maxWrappers {
		if extra, offered := store.(Extra); offered {
			return extra
		}
		outer, wraps := store.(wrapper)
		if !wraps {
			break
		}
		store = outer.Unwrap()
	}
	return none
}

// HasClock reports whether the store tells the time.
func (c *Cluster) HasClock() bool { return c.extras.clock != nil }

// IsBare reports whether the store has no extras, as a wrapper that hides them.
func (c *Cluster) IsBare() bool { return !c.HasClock() && c.extras.roster == nil && !c.IsLocal() }

// IsLocal reports whether the store is a state directory.
func (c *Cluster) IsLocal() bool { return c.extras.home != "" }

// StoreTime returns the store's clock, or the zero time if it has none.
func (c *Cluster) StoreTime(ctx context.Context) (time.Time, error) {
	if c.extras.clock == nil {
		return time.Time{}, nil
	}
	now, err := c.extras.clock.Now(ctx, c.key)
	if err != nil {
		return time.Time{}, fmt.Errorf("read the clock at %s: %w", c.Location(), err)
	}
	return now, nil
}

// Watch returns when ctx ends, or once worker's record or the session may be
// gone. It needs a store for which Protocol reports Watched.
func (c *Cluster) Watch(ctx context.Context, worker int) (woken bool) {
	return c.extras.watcher.Watch(ctx, c.workerKey(worker)) == nil || ctx.Err() == nil
}
