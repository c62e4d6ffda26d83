// Package cluster reads and writes a cluster's records on any lease.Store: its
// settings, the choice of a worker ID, and the nodes' name records. Package
// protocol decides when.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/pathname"
	"github.com/sfnode/sfnode/lease"
)

var (
	// ErrMismatch reports a layout or worker range other than the stored one.
	ErrMismatch = errors.New("settings differ from the cluster's")
	// ErrAbsent reports a cluster that does not exist and may not be created.
	ErrAbsent = errors.New("the cluster does not exist")
)

// Cluster is one cluster in one store.
type Cluster struct {
	Name string
	// Settings is the cluster's record as last read.
	Settings Settings
	store    lease.Store
	key      string
	// home says where a state directory is. It is empty for any other store.
	home string
}

// At returns the cluster called name, and reads nothing yet.
func At(store lease.Store, name string) *Cluster {
	c := &Cluster{Name: name, store: store, key: pathname.Escape(name)}
	if local := find[homed](store); local != nil {
		c.home = local.Home()
	}
	return c
}

// Open reads the cluster's settings, creating them if they are absent and that
// is allowed. Like a node, it first gives running nodes time to put back a cluster that the store has lost.
func Open(ctx context.Context, store lease.Store, name string, expected Expectation) (*Cluster, error) {
	c := At(store, name)
	patience := WithinDeadline(ctx, time.Duration(c.Protocol(DefaultMinReservation, DefaultOutageBudget, 0).Patience())*time.Millisecond)
	err := c.Read(ctx, expected)
	if errors.Is(err, ErrAbsent) && !expected.NoCreate {
		if !c.IsLocal() && expected.NotBefore == 0 {
			failure.Sleep(ctx, patience)
		}
		if err = c.Create(ctx, expected); err == nil || errors.Is(err, lease.ErrConflict) {
			err = c.Read(ctx, expected)
		}
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Read loads the cluster's settings, and holds them to what is expected.
func (c *Cluster) Read(ctx context.Context, expected Expectation) (err error) {
	if err := CheckName("cluster name", c.Name); err != nil {
		return fmt.Errorf("%w: %w", lease.ErrRefused, err)
	}
	if c.Settings, err = c.load(ctx); err != nil {
		return err
	}
	return c.Expect(expected)
}

func (c *Cluster) load(ctx context.Context) (Settings, error) {
	stored, exists, err := read[Settings](ctx, c.store, c.key)
	if err == nil && !exists {
		err = fmt.Errorf("%w: %w: nothing is stored at %s; check the address and the cluster name. "+
			"For a new cluster run `sfnode cluster init`; for one that the store has lost, only `sfnode cluster fence` is safe",
			lease.ErrRefused, ErrAbsent, c.Location())
	}
	return stored, err
}

// Preview returns the settings that Open would, and whether they are stored. It writes nothing.
func Preview(ctx context.Context, store lease.Store, name string, expected Expectation) (settings Settings, stored bool, err error) {
	c := At(store, name)
	if err = c.Read(ctx, expected); errors.Is(err, ErrAbsent) && !expected.NoCreate {
		settings, err = expected.settings()
		return settings, false, err
	}
	return c.Settings, err == nil, err
}

// Locate says where an operator finds the cluster called name.
func Locate(store lease.Store, name string) string { return store.Locate(pathname.Escape(name)) }

// Location says where an operator finds the cluster.
func (c *Cluster) Location() string { return c.store.Locate(c.key) }

// Fence forbids claims for length, counted from the later of now and the store's
// clock, and tells the counters of the loss. Replace only moves the fence, and may shorten it. It returns the end of the one in force.
func (c *Cluster) Fence(ctx context.Context, now time.Time, length time.Duration, replace bool) (notBeforeMilli int64, err error) {
	storeTime, err := c.StoreTime(ctx)
	if err != nil {
		return 0, err
	}
	if storeTime.After(now) {
		now = storeTime
	}
	if notBeforeMilli, err = c.FenceUntil(ctx, now.Add(length).UnixMilli(), replace); err == nil && !replace {
		err = c.ReportLoss(ctx, now.UnixMilli(), now.UnixMilli())
	}
	return notBeforeMilli, err
}

// FenceUntil only sets the fence.
func (c *Cluster) FenceUntil(ctx context.Context, wanted int64, replace bool) (notBeforeMilli int64, err error) {
	err = update(ctx, c.store, c.key, func(stored *Settings, exists bool) (bool, error) {
		if !exists {
			return false, fmt.Errorf("%w at %s", ErrAbsent, c.Location())
		}
		c.learnOfResize(*stored)
		moves := replace || wanted > stored.NotBefore
		if moves {
			stored.NotBefore = wanted
		}
		notBeforeMilli = stored.NotBefore
		return moves, nil
	})
	return notBeforeMilli, err
}

// FormatMilli writes a Unix millisecond for people.
func FormatMilli(unixMilli int64) string {
	return time.UnixMilli(unixMilli).UTC().Format("2006-01-02T15:04:05.000Z")
}
