package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/abridge"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/neighbours"
	"github.com/sfnode/sfnode/internal/protocol"
	"github.com/sfnode/sfnode/lease"
)

// maxNeighbourSearch bounds how long a search may hold up a join.
const maxNeighbourSearch = 3 * time.Second

// Overlaps names the others in the store that use worker IDs in any of ranges, or may yet do so.
func (c *Cluster) Overlaps(ctx context.Context, ranges ...Range) (others []string, err error) {
	visit := c.collect(&others, ranges...)
	if store := find[neighbour](c.store); store != nil {
		err = store.Neighbours(ctx, visit)
		return others, err
	}
	store := find[keyed](c.store)
	if store == nil {
		return nil, nil
	}
	keys, err := store.Keys(ctx)
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		entry, err := c.store.Get(ctx, key)
		if err != nil {
			return others, err
		}
		neighbours.InRecord(c.store.Locate(key), entry.Value, visit)
	}
	return others, err
}

func (c *Cluster) collect(others *[]string, ranges ...Range) neighbours.Visit {
	return func(location string, first, last int) {
		if theirs := (Range{first, last}); location != c.Location() && slices.ContainsFunc(ranges, theirs.Overlaps) {
			*others = append(*others, fmt.Sprintf("%s (%v)", location, theirs))
		}
	}
}

// Create writes the cluster's record. It returns lease.ErrConflict if there is one. A new
// cluster is often a mistyped name or chroot, so it refuses worker IDs that others use.
// That holds for known Settings too: a journal also remembers a cluster that was deleted on purpose.
func (c *Cluster) Create(ctx context.Context, expected Expectation) error {
	if c.Known() {
		expected.Remembered = &c.Settings
	}
	settings, err := expected.settings()
	if err != nil {
		return err
	}
	var others []string
	var incomplete error
	if expected.NotBefore == 0 { // a fence is for a lost cluster, and must not wait
		search, cancel := context.WithTimeout(ctx, WithinDeadline(ctx, maxNeighbourSearch))
		defer cancel()
		others, incomplete = c.Overlaps(search, settings.Workers)
		if !expected.AllowOverlap && len(others) > 0 {
			return c.refuseOverlap(ctx, settings.Workers, others)
		}
		if !expected.AllowOverlap && failure.IsOutage(incomplete) && search.Err() == nil {
			return fmt.Errorf("search for other clusters: %w", incomplete)
		}
	}
	if c.Known() {
		return c.PutBack(ctx, 0)
	}
	if err := write(ctx, c.store, c.key, 0, settings); err != nil || expected.Log == nil {
		return err
	}
	log := expected.Log.With("location", hclog.Quote(c.Location()), "layout", settings.Layout.String(), "workers", settings.Workers.String())
	if incomplete != nil {
		log = log.With("search_incomplete", incomplete)
	}
	if len(others) == 0 {
		log.Warn("created a new cluster; if you meant to join one that exists, check the address and the cluster name")
	} else {
		log.Warn("created a new cluster whose worker IDs others use too, so both can issue the same IDs; check the address and the cluster name",
			"overlaps", hclog.Quote(abridge.List(others)))
	}
	return nil
}

// refuseOverlap is a conflict if the cluster has appeared during the search.
func (c *Cluster) refuseOverlap(ctx context.Context, workers Range, others []string) error {
	stored, exists, err := read[Settings](ctx, c.store, c.key)
	if err != nil || exists && c.judge(stored) != protocol.Older {
		return cmp.Or(err, lease.ErrConflict)
	}
	lack := "there is no cluster at " + c.Location()
	if exists {
		lack = c.Location() + " lacks the range that this host's journal remembers"
	}
	return fmt.Errorf("%w: %s, and a new one with the worker IDs %v could issue the same IDs as %s. "+
		"Correct the address or the cluster name, or choose other worker IDs with --workers. "+
		"If their IDs never meet, add --allow-overlap (in Go: node.WithWorkers, node.WithAllowOverlap)",
		lease.ErrRefused, lack, workers, abridge.List(others))
}

// WarnOfLeaf names the trees of Meituan Leaf that have handed out worker IDs of this cluster.
func (c *Cluster) WarnOfLeaf(ctx context.Context, log hclog.Logger) {
	if find[neighbour](c.store) == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, WithinDeadline(ctx, maxNeighbourSearch))
	defer cancel()
	var trees []string
	if err := find[neighbour](c.store).LeafTrees(ctx, c.collect(&trees, c.Settings.Workers)); err != nil {
		log.Debug("could not look for Leaf", "error", err)
	}
	if len(trees) > 0 {
		log.Warn("Leaf has handed out worker IDs of this cluster, so both can issue the same IDs; "+
			"move to a range above Leaf's or, if Leaf is gone for good, delete its tree",
			"workers", c.Settings.Workers.String(), "leaf", hclog.Quote(abridge.List(trees)))
	}
}
