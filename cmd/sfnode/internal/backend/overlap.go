package backend

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sfnode/sfnode/coordinator"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/pathname"
	"github.com/sfnode/sfnode/internal/statefile"
)

// Overlaps names the other clusters and Leaf trees in the cluster's store that
// use worker IDs of any of ranges, or have not finished giving them up.
func (b *Backend) Overlaps(ctx context.Context, ranges ...cluster.Range) (others []string, err error) {
	own := cluster.Locate(b.Leases, b.config.Cluster)
	err = b.visitNeighbours(ctx, func(location string, first, last int) {
		theirs := cluster.Range{First: first, Last: last}
		if location != own && slices.ContainsFunc(ranges, theirs.Overlaps) {
			others = append(others, fmt.Sprintf("%s (%v)", location, theirs))
		}
	})
	return others, err
}

func (b *Backend) visitNeighbours(ctx context.Context, visit func(location string, first, last int)) error {
	if ensemble, is := b.Leases.(*coordinator.Store); is {
		return ensemble.Neighbours(ctx, visit)
	}
	keys, err := b.listKeys(ctx)
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		name, isCluster := pathname.Unescape(key)
		if !isCluster {
			continue
		}
		other, openErr := cluster.Open(ctx, b.Leases, name, cluster.Expectation{NoCreate: true})
		if openErr == nil {
			for _, used := range append(other.Settings.Leaving, other.Settings.Workers) {
				visit(other.Location(), used.First, used.Last)
			}
		} else if !errors.Is(openErr, cluster.ErrAbsent) {
			err = openErr
		}
	}
	return err
}

func (b *Backend) listKeys(ctx context.Context) ([]string, error) {
	if b.config.StoreURL != "" {
		return b.byURL[b.config.StoreURL].Server.Keys(ctx)
	}
	state, err := statefile.Open[json.RawMessage](b.Directory, "state")
	if err != nil {
		return nil, err
	}
	records, err := state.Read(ctx)
	return slices.Collect(maps.Keys(records)), err
}
