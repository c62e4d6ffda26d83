package coordinator

import (
	"context"

	"github.com/sfnode/sfnode/internal/neighbours"
)

// Neighbours visits the clusters and the trees of Leaf and CosId in the ensemble, with the worker IDs of each.
func (s *Store) Neighbours(ctx context.Context, visit func(location string, firstWorker, lastWorker int)) error {
	return neighbours.All(ctx, s.client, visit)
}

// LeafTrees is the part of [Store.Neighbours] that is cheap enough for every join.
func (s *Store) LeafTrees(ctx context.Context, visit func(location string, firstWorker, lastWorker int)) error {
	trees, err := neighbours.Leaf(ctx, s.client, "")
	for _, tree := range trees {
		visit(tree.Path, 0, tree.Last())
	}
	return err
}
