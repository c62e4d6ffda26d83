package leaf

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/neighbours"
	"github.com/sfnode/sfnode/lease"
)

const watchInterval = time.Second

// Vet returns the worker range to join with, or refuses the settings. They are
// stored if the cluster exists, and otherwise follow from expected.
// The warning is empty unless Leaf seems to be elsewhere.
func (e *Ensemble) Vet(ctx context.Context, settings cluster.Settings, stored bool, expected cluster.Expectation) (workers cluster.Range, warning string, err error) {
	if err := CheckLayout(settings.Layout); err != nil {
		return cluster.Range{}, "", fmt.Errorf("%w: %w", lease.ErrRefused, err)
	}
	trees, err := e.Trees(ctx)
	if err != nil {
		return cluster.Range{}, "", err
	}
	suggested, found := trees.Suggest()
	if chosen := stored || expected.Workers != nil || expected.Remembered != nil; len(trees) == 0 && !chosen { // the first Leaf node to start would be worker 0
		settings.Workers = suggested
	}
	if named := neighbours.LeafPath(e.Client, e.Name); !slices.ContainsFunc(trees, func(tree neighbours.LeafTree) bool { return tree.Path == named }) {
		warning = fmt.Sprintf("no Leaf node has registered at %q; if Leaf is running, check leaf.name and its ZooKeeper address", named)
	}
	var clash string
	switch standing := trees.Standing(settings.Workers); {
	case standing.Shared != "":
		clash = "overlaps Leaf's worker IDs " + standing.Shared
	case standing.Headroom > 0 || stored: // a running cluster must still be able to restart
		return settings.Workers, warning, nil
	case settings.Workers.Contains(standing.Next):
		clash = fmt.Sprintf("holds %d, the worker ID of the next Leaf node at %s", standing.Next, standing.Tree)
	default:
		clash = fmt.Sprintf("is not above the worker IDs that Leaf has handed out at %s, and a Leaf node keeps its own when its znode is deleted", standing.Tree)
	}
	advice := fmt.Sprintf("use --workers %v", suggested)
	if !found {
		advice = "Leaf has used nearly every worker ID, so stop it for good first, and then leave out --leaf-config"
	} else if stored {
		advice = fmt.Sprintf("move the cluster with `sfnode cluster resize --workers %v`", suggested)
	}
	return cluster.Range{}, "", fmt.Errorf("%w: worker range %v %s; %s", lease.ErrRefused, settings.Workers, clash, advice)
}

// Watch reads the trees when they change, and every second, until ctx ends. It
// returns an error once Leaf has this node's worker ID, since Leaf will not give way.
func (e *Ensemble) Watch(ctx context.Context, log hclog.Logger, ownRange func() cluster.Range, ownWorker func() int) error {
	var followers sync.WaitGroup
	defer followers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changed, followed := make(chan struct{}, 1), map[string]bool{}
	follow := func(znode string) {
		if !followed[znode] {
			followed[znode] = true
			followers.Go(func() { e.follow(ctx, znode, changed) })
		}
	}
	follow(neighbours.LeafPath(e.Client, e.Name))
	for reported := (Standing{Headroom: outOfReach}); ; {
		// An outage stops no issuing: no new Leaf node can register during one.
		if trees, err := e.Trees(ctx); err == nil {
			worker := ownWorker()
			if holder := trees.holderOf(worker); holder != "" {
				return fmt.Errorf("a Leaf node has registered at %s with this node's worker ID, %d; stopping, as both would issue the same IDs", holder, worker)
			}
			for _, tree := range trees {
				follow(tree.Path)
			}
			workers := ownRange()
			if standing := trees.Standing(workers); standing != reported {
				report(log, standing, workers)
				reported = standing
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		case <-time.After(watchInterval):
		}
	}
}

func report(log hclog.Logger, standing Standing, workers cluster.Range) {
	if standing.Shared != "" {
		log.Error("Leaf has grown into this cluster's worker range; no new node can join, and one that shares a worker ID with Leaf stops",
			"range", workers.String(), "leaf", hclog.Quote(standing.Shared))
	} else if standing.Headroom == 0 && workers.Contains(standing.Next) {
		log.Error("the next new Leaf node will get a worker ID of this cluster; start no Leaf node at a new address",
			"range", workers.String(), "next", standing.Next, "path", hclog.Quote(standing.Tree))
	} else if standing.Headroom == 0 {
		log.Error("Leaf has passed this cluster's worker IDs; a Leaf node whose znode was deleted may still use one of them",
			"range", workers.String(), "next", standing.Next, "path", hclog.Quote(standing.Tree))
	}
}
