package leaf

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/lease"
)

const watchInterval = time.Second

// Guard keeps a daemon's worker IDs apart from those of live Leaf nodes.
type Guard struct {
	Tree *Tree
	Log  hclog.Logger
}

// Vet returns the worker range to join with, or refuses the settings. They are
// stored if the cluster exists, and rangeChosen if stored or given by the user.
func (g *Guard) Vet(ctx context.Context, settings cluster.Settings, stored, rangeChosen bool) (cluster.Range, error) {
	if err := CheckLayout(settings.Layout); err != nil {
		return cluster.Range{}, fmt.Errorf("%w: %w", lease.ErrRefused, err)
	}
	ofLeaf, err := g.Tree.Workers(ctx)
	if err != nil {
		return cluster.Range{}, err
	}
	suggested, found := ofLeaf.Suggest()
	if len(ofLeaf) == 0 {
		if !rangeChosen { // the first Leaf node to start would be worker 0
			settings.Workers = suggested
		}
		g.Log.Warn("no Leaf node has registered; if Leaf is running, check leaf.name and its ZooKeeper address",
			"path", hclog.Quote(g.Tree.Path()), "workers", settings.Workers.String())
	}
	shared := ofLeaf.Within(settings.Workers)
	if len(shared) == 0 {
		return settings.Workers, nil
	}
	advice := fmt.Sprintf("use --workers %v", suggested)
	if !found {
		advice = "Leaf has used every worker ID, so stop it for good first, and then leave out --leaf-config"
	} else if stored {
		advice = fmt.Sprintf("a cluster's range is fixed, so stop its nodes and start a new --cluster with --workers %v", suggested)
	}
	return cluster.Range{}, fmt.Errorf("%w: worker range %v overlaps Leaf's worker IDs %v at %s; %s",
		lease.ErrRefused, settings.Workers, shared, g.Tree.Path(), advice)
}

// Watch reads the tree when it changes, and every second, until ctx ends. It
// returns an error once Leaf has this node's worker ID, since Leaf will not give way.
func (g *Guard) Watch(ctx context.Context, workers cluster.Range, ownWorker func() int) error {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	var changed <-chan zk.Event
	for reported := 0; ; {
		if changed == nil {
			changed = g.Tree.nextChange(ctx)
		}
		// An outage stops no issuing: no new Leaf node can register during one.
		ofLeaf, _ := g.Tree.Workers(ctx)
		shared := ofLeaf.Within(workers)
		if worker := ownWorker(); slices.Contains(shared, worker) {
			return fmt.Errorf("a Leaf node has registered at %s with this node's worker ID, %d; stopping, as both would issue the same IDs", g.Tree.Path(), worker)
		}
		if len(shared) > reported {
			g.Log.Error("Leaf has grown into this cluster's worker range; no new node can join, and one that shares a worker ID with Leaf stops",
				"range", workers.String(), "leaf", shared.String())
			reported = len(shared)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
			changed = nil
		case <-ticker.C:
		}
	}
}
