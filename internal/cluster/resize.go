package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/sfnode/sfnode/internal/abridge"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/lease"
)

// maxFormer is how many earlier ranges the cluster's record keeps.
const maxFormer = 8

// errNoResize is an answer, so it is not tried again.
var errNoResize = failure.Permanent("cannot resize")

// amend is update on the cluster's record, through an outage. A lost reply leads to a new read, so change must be harmless to repeat.
func (c *Cluster) amend(ctx context.Context, change func(stored *Settings) (changed bool, err error)) error {
	return failure.Retry(ctx, failure.Unavailable, func(ctx context.Context) error {
		return update(ctx, c.store, c.key, func(stored *Settings, exists bool) (bool, error) {
			if !exists {
				return false, fmt.Errorf("%w: %w at %s", errNoResize, ErrAbsent, c.Location())
			}
			return change(stored)
		})
	})
}

// Resize changes the worker range, unless a node could not follow.
// With the range that the cluster has, it changes nothing.
func (c *Cluster) Resize(ctx context.Context, workers Range, nowMilli int64) error {
	if err := workers.Check(c.Settings.Layout); err != nil {
		return err
	}
	var resized Settings
	err := c.amend(ctx, func(stored *Settings) (bool, error) {
		defer func() { resized = *stored }()
		if stored.Workers == workers {
			return false, nil
		}
		if stored.Workers != c.Settings.Workers {
			return false, c.resizedMeanwhile(stored.Workers)
		}
		if err := c.checkResize(ctx, workers, nowMilli); err != nil {
			return false, fmt.Errorf("cluster %q keeps its worker IDs %v: %w", c.Name, stored.Workers, err)
		}
		former := slices.DeleteFunc(slices.Clone(stored.Former), func(r Range) bool { return r == workers })
		former = append(former, stored.Workers)
		stored.Former = former[max(len(former)-maxFormer, 0):]
		stored.Leaving, stored.Adding = leaving(append(stored.Leaving, stored.Workers), workers), nil
		stored.Workers, stored.ResizedAt = workers, max(nowMilli, stored.ResizedAt+1)
		return true, nil
	})
	if err == nil {
		c.Settings = resized
	}
	return err
}

func (c *Cluster) resizedMeanwhile(to Range) error {
	return fmt.Errorf("%w: another command has just resized cluster %q to %v", errNoResize, c.Name, to)
}

// Announce shows other clusters the range that a resize wants, or withdraws it if no
// resize follows. Of two that announce and then search, at least one sees the other.
func (c *Cluster) Announce(ctx context.Context, workers Range, wanted bool) error {
	return c.amend(ctx, func(stored *Settings) (bool, error) {
		stored.Adding = slices.DeleteFunc(stored.Adding, func(r Range) bool { return r == workers })
		if wanted {
			stored.Adding = append(stored.Adding[max(len(stored.Adding)+1-maxFormer, 0):], workers)
		}
		return true, nil
	})
}

// leaving returns at most one range on each side of kept. They cover all of used that lies outside it.
func leaving(used []Range, kept Range) (covers []Range) {
	for _, r := range used {
		for _, part := range r.Outside(kept) {
			sameSide := slices.IndexFunc(covers, func(cover Range) bool { return cover.Last < kept.First == (part.Last < kept.First) })
			if sameSide < 0 {
				covers = append(covers, part)
			} else {
				covers[sameSide] = Range{min(covers[sameSide].First, part.First), max(covers[sameSide].Last, part.Last)}
			}
		}
	}
	return covers
}

func (c *Cluster) checkResize(ctx context.Context, workers Range, nowMilli int64) error {
	held, err := c.workerRecords(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(held, func(_ int, record lease.Record) bool { return record.Token == "" || record.FreeAt(nowMilli) })
	pinned := describe(held, func(worker int, record lease.Record) bool {
		return record.Placement == placedByPin && !workers.Contains(worker)
	})
	switch {
	case pinned != "":
		return fmt.Errorf("%w: pinned nodes outside %v cannot move; restart them with no pin, or with one inside both ranges: %s", errNoResize, workers, pinned)
	case len(held) > workers.Size():
		return fmt.Errorf("%w: %d worker IDs are in use or reserved, and %v has only %d", errNoResize, len(held), workers, workers.Size())
	}
	return nil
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
	records, err := c.workerRecords(ctx)
	if err != nil {
		return Vacancy{}, err
	}
	stored, err := c.load(ctx)
	if err != nil {
		return Vacancy{}, err
	}
	if stored.Pool() != c.Settings.Pool() {
		return Vacancy{}, c.resizedMeanwhile(stored.Workers)
	}
	maps.DeleteFunc(records, func(worker int, _ lease.Record) bool { return stored.Workers.Contains(worker) })
	vacancy := Vacancy{
		Holders: describe(records, func(_ int, record lease.Record) bool { return record.Token != "" && !record.FreeAt(nowMilli) }),
		// A fence stands for the reservations that the store has forgotten.
		UnusedFromMilli: max(stored.ResizedAt, stored.NotBefore),
	}
	for _, record := range records {
		vacancy.UnusedFromMilli = max(vacancy.UnusedFromMilli, record.Until)
	}
	// The last tick that began inside a span ends after it.
	vacancy.UnusedFromMilli += c.Settings.Layout.Unit.Milliseconds()
	return vacancy, nil
}

// MarkVacated lets other clusters see that the worker IDs given up are free, unless there was another resize meanwhile.
func (c *Cluster) MarkVacated(ctx context.Context) error {
	return c.amend(ctx, func(stored *Settings) (bool, error) {
		pending := len(stored.Leaving)+len(stored.Adding) > 0 && stored.ResizedAt == c.Settings.ResizedAt
		stored.Leaving, stored.Adding = nil, nil
		return pending, nil
	})
}

// describe names the owners of the records that match, or returns "".
func describe(records map[int]lease.Record, matches func(worker int, record lease.Record) bool) string {
	var owners []string
	for _, worker := range slices.Sorted(maps.Keys(records)) {
		if record := records[worker]; matches(worker, record) {
			owners = append(owners, fmt.Sprintf("%q at %q (worker ID %d, reserved until %s)", record.Name, record.Address, worker, FormatMilli(record.Until)))
		}
	}
	return abridge.List(owners)
}
