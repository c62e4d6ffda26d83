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
	overlaps, err := c.overlaps(ctx, created.Workers)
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

func (c *Cluster) overlaps(ctx context.Context, workers Range) (found []string, err error) {
	if c.extras.neighbour == nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, WithinDeadline(ctx, maxNeighbourSearch))
	defer cancel()
	err = c.extras.neighbour.Neighbours(ctx, func(location string, first, last int) {
		if location != c.Location() && first <= workers.Last && workers.First <= last {
			found = append(found, fmt.Sprintf("%s (%v)", location, Range{first, last}))
		}
	})
	return found, err
}
