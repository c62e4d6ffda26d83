package service

import (
	"context"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/leaf"
	"github.com/sfnode/sfnode/internal/cluster"
)

// readLeaf compares the Leaf trees in ZooKeeper with the cluster's worker IDs.
func (s *Service) readLeaf(ctx context.Context) (leaf.Standing, error) {
	source := s.config.Snowflake
	settings, _, err := cluster.Preview(ctx, source.Shared, source.Cluster, cluster.Expectation{NoCreate: true})
	if err != nil {
		return leaf.Standing{}, err
	}
	trees, err := s.config.Leaf.Trees(ctx)
	return trees.Standing(settings.Workers), err
}

func collectLeaf(out scrape, standing Reading[leaf.Standing]) {
	if standing.Err == nil {
		out.set("leaf_headroom_worker_ids", "New addresses that Leaf can register before one gets a worker ID of this cluster; 1024 if there is no Leaf.",
			float64(standing.Value.Headroom))
	}
}
