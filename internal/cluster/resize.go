package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sfnode/sfnode/lease"
)

const (
	// maxFormer is how many earlier ranges the cluster's record keeps.
	maxFormer = 8
	// maxNamed is how many nodes a message names.
	maxNamed = 10
)

// Resize changes the worker range, unless a node could not follow. With the
// range that the cluster has, it changes nothing.
func (c *Cluster) Resize(ctx context.Context, workers Range, nowMilli int64) error {
	if err := workers.check(c.Settings.Layout); err != nil {
		return err
	}
	var resized Settings
	err := update(ctx, c.store, c.key, func(stored *Settings, exists bool) (bool, error) {
		defer func() { resized = *stored }()
		if !exists {
			return false, fmt.Errorf("%w at %s", ErrAbsent, c.Location())
		}
		if c.Settings = *stored; stored.Workers == workers {
			return false, nil
		}
		if err := c.checkResize(ctx, workers, nowMilli); err != nil {
			return false, fmt.Errorf("cluster %q keeps its worker IDs %v: %w", c.Name, stored.Workers, err)
		}
		former := slices.DeleteFunc(slices.Clone(stored.Former), func(r Range) bool { return r == workers })
		stored.Former = append(former[max(len(former)+1-maxFormer, 0):], stored.Workers)
		stored.Workers, stored.ResizedAt = workers, max(nowMilli, stored.ResizedAt+1)
		return true, nil
	})
	if err == nil {
		c.Settings = resized
	}
	return err
}

func (c *Cluster) checkResize(ctx context.Context, workers Range, nowMilli int64) error {
	if c.Settings.NotBefore > nowMilli {
		return fmt.Errorf("it is fenced until %s, and no node can move before then", FormatMilli(c.Settings.NotBefore))
	}
	held, err := c.workerRecords(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(held, func(_ int, record lease.Record) bool { return record.Token == "" || record.FreeAt(nowMilli) })
	released := describe(held, func(_ int, record lease.Record) bool { return record.Placement == "" })
	pinned := describe(held, func(worker int, record lease.Record) bool {
		return record.Placement == placedByPin && !workers.Contains(worker)
	})
	switch {
	case released != "":
		return fmt.Errorf("nodes of the first release would stop after a resize; upgrade them, or wait for the reservations of dead ones to end: %s", released)
	case pinned != "":
		return fmt.Errorf("pinned nodes outside %v cannot move; restart them with no pin, or with one inside both ranges: %s", workers, pinned)
	case len(held) > workers.Size():
		return fmt.Errorf("%d worker IDs are in use or reserved, and %v has only %d", len(held), workers, workers.Size())
	}
	return nil
}

// OverlapsAdded names the other clusters and Leaf trees that use worker IDs which a resize to workers would add.
func (c *Cluster) OverlapsAdded(ctx context.Context, workers Range) (found []string, err error) {
	if workers.check(c.Settings.Layout) != nil {
		return nil, nil // Resize says what is wrong with it
	}
	for _, added := range workers.Outside(c.Settings.Workers) {
		others, searchErr := c.overlaps(ctx, added, neighbour.Neighbours)
		found, err = append(found, others...), errors.Join(err, searchErr)
	}
	slices.Sort(found)
	return slices.Compact(found), err
}

// GaveUpWorkers reports whether an earlier range had worker IDs that the cluster no longer has.
func (s Settings) GaveUpWorkers() bool {
	return slices.ContainsFunc(s.Former, func(former Range) bool { return len(former.Outside(s.Workers)) > 0 })
}

// Vacancy is how far the worker IDs outside the range are from being free for another cluster.
type Vacancy struct {
	// Holders names the nodes that still have time reserved there, or is empty.
	Holders string
	// UnusedFromMilli is later than every ID issued there, and than the resize. Holders may yet raise it.
	UnusedFromMilli int64
}

// Vacancy reads the cluster's record again, and every worker record.
func (c *Cluster) Vacancy(ctx context.Context, nowMilli int64) (Vacancy, error) {
	before := c.Settings.Workers
	records, err := c.workerRecords(ctx)
	if err == nil {
		err = c.Read(ctx, Expectation{})
	}
	if err != nil {
		return Vacancy{}, err
	}
	if c.Settings.Workers != before {
		return Vacancy{}, fmt.Errorf("the worker IDs of cluster %q have changed from %v to %v meanwhile", c.Name, before, c.Settings.Workers)
	}
	maps.DeleteFunc(records, func(worker int, _ lease.Record) bool { return before.Contains(worker) })
	vacancy := Vacancy{
		Holders: describe(records, func(_ int, record lease.Record) bool { return record.Token != "" && !record.FreeAt(nowMilli) }),
		// A fence stands for the reservations that the store has forgotten.
		UnusedFromMilli: max(c.Settings.ResizedAt, c.Settings.NotBefore),
	}
	for _, record := range records {
		vacancy.UnusedFromMilli = max(vacancy.UnusedFromMilli, record.Until)
	}
	// The last tick that began inside a span ends after it.
	vacancy.UnusedFromMilli += c.Settings.Layout.Unit.Milliseconds()
	return vacancy, nil
}

// describe names the owners of the records that match, or returns "".
func describe(records map[int]lease.Record, matches func(worker int, record lease.Record) bool) string {
	var owners []string
	for _, worker := range slices.Sorted(maps.Keys(records)) {
		if record := records[worker]; matches(worker, record) {
			owners = append(owners, fmt.Sprintf("%q at %q (worker ID %d, reserved until %s)", record.Name, record.Address, worker, FormatMilli(record.Until)))
		}
	}
	if more := len(owners) - maxNamed; more > 0 {
		owners = append(owners[:maxNamed], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(owners, ", ")
}
