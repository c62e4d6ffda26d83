package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/sfnode/sfnode/internal/journal"
	"github.com/sfnode/sfnode/internal/neighbours"
	"github.com/sfnode/sfnode/lease"
)

// maxWrappers stops the search through a store that unwraps to itself.
const maxWrappers = 32

// These are what a store may offer beyond the contracts of package lease. Package coordinator describes most of them.
type (
	watcher interface {
		Watch(ctx context.Context, key string) error
	}
	skipper interface {
		Skip(ctx context.Context, cluster string, member lease.Member, count int) error
	}
	neighbour interface {
		Neighbours(ctx context.Context, visit neighbours.Visit) error
		LeafTrees(ctx context.Context, visit neighbours.Visit) error
	}
	guarded interface {
		ACL(cluster string) json.RawMessage
		RestoreACL(ctx context.Context, cluster, ownKey string, acl json.RawMessage) error
	}
	reporter interface {
		ReportLoss(ctx context.Context, cluster string, lostWriteMilli, nowMilli int64) error
	}
	// journaled is a store that brings its own host, as the simulation's does.
	journaled interface {
		OpenJournal() (Journal, journal.Found[Memory])
	}
	// keyed is a store that lists its topmost keys.
	keyed interface {
		Keys(ctx context.Context) ([]string, error)
	}
	// addressed tells itself from all other stores that a host can reach.
	addressed interface{ Address() string }
	// homed is a state directory.
	homed   interface{ Home() string }
	wrapper interface{ Unwrap() lease.Store }
)

// find returns the outermost layer of store that is an Extra, or nil.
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
func (c *Cluster) HasClock() bool { return find[lease.Clock](c.store) != nil }

// IsBare reports whether the store has no extras, as a wrapper that hides them.
func (c *Cluster) IsBare() bool {
	return !c.HasClock() && find[lease.Roster](c.store) == nil && !c.IsLocal()
}

// IsLocal reports whether the store is a state directory.
func (c *Cluster) IsLocal() bool { return c.home != "" }

// StoreTime returns the store's clock, or the zero time if it has none.
func (c *Cluster) StoreTime(ctx context.Context) (time.Time, error) {
	if !c.HasClock() {
		return time.Time{}, nil
	}
	now, err := find[lease.Clock](c.store).Now(ctx, c.key)
	if err != nil {
		return time.Time{}, fmt.Errorf("read the clock at %s: %w", c.Location(), err)
	}
	return now, nil
}

// Watch returns when ctx ends, or once worker's record or the session may be
// gone. It needs a store for which Protocol reports Watched.
func (c *Cluster) Watch(ctx context.Context, worker int) (woken bool) {
	return find[watcher](c.store).Watch(ctx, c.workerKey(worker)) == nil || ctx.Err() == nil
}
