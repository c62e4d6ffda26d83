package cluster

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
)

// maxNeighbourSearch bounds how long the warning may hold up a join.
const maxNeighbourSearch = 2 * time.Second

// warnOfCreation names the others that use the same worker IDs, since a new
// cluster is often the result of a mistyped chroot or name.
func (c *Cluster) warnOfCreation(ctx context.Context, created Settings, log hclog.Logger) {
	fields := []any{"location", hclog.Quote(c.Location()), "layout", created.Layout.String(), "workers", created.Workers.String()}
	overlaps, err := c.overlaps(ctx, created.Workers, neighbour.Neighbours)
	if err != nil {
		fields = append(fields, "search_incomplete", err)
	}
	if len(overlaps) == 0 {
		log.Warn("created a new cluster; if you meant to join one that exists, check the address and the cluster name", fields...)
		return
	}
	log.Warn("created a new cluster whose worker IDs others use too, so both can issue the same IDs; check the address and the cluster name",
		append(fields, "overlaps", hclog.Quote(strings.Join(overlaps, ", ")))...)
}

// WarnOfLeaf names the trees of Meituan Leaf that have handed out worker IDs of this cluster.
func (c *Cluster) WarnOfLeaf(ctx context.Context, log hclog.Logger) {
	overlaps, err := c.overlaps(ctx, c.Settings.Workers, neighbour.LeafTrees)
	if err != nil {
		log.Debug("could not look for Leaf", "error", err)
	}
	if len(overlaps) > 0 {
		log.Warn("Leaf has handed out worker IDs of this cluster, so both can issue the same IDs; "+
			"move to a range above Leaf's or, if Leaf is gone for good, delete its tree",
			"workers", c.Settings.Workers.String(), "leaf", hclog.Quote(strings.Join(overlaps, ", ")))
	}
}

type search func(in neighbour, ctx context.Context, visit func(location string, first, last int)) error

func (c *Cluster) overlaps(ctx context.Context, workers Range, find search) (found []string, err error) {
	if c.extras.neighbour == nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, WithinDeadline(ctx, maxNeighbourSearch))
	defer cancel()
	err = find(c.extras.neighbour, ctx, func(location string, first, last int) {
		if location != c.Location() && workers.Overlaps(Range{first, last}) {
			found = append(found, fmt.Sprintf("%s (%v)", location, Range{first, last}))
		}
	})
	return found, err
}
