package doctor

import (
	"context"
	"fmt"

	"github.com/sfnode/sfnode/internal/abridge"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/failure"
)

func (e *exam) checkOverlap(ctx context.Context) findings {
	workers := e.settings.Workers
	if e.cluster == nil && e.stores.BesideLeaf {
		if vetted, _, err := e.stores.Leaf.Vet(ctx, e.settings, false, e.node.Expected); err == nil { // or else the check of Leaf says why
			workers = vetted
		}
	}
	others, err := cluster.At(e.stores.Leases, e.config.Backend.Cluster).Overlaps(ctx, workers)
	switch {
	case len(others) > 0 && e.cluster == nil && !e.config.Backend.AllowOverlap:
		return found(Failure, fmt.Sprintf("serve would refuse to create the cluster, since worker IDs in %v are used by %s", workers, abridge.List(others)),
			"correct the address or the cluster name, or choose other --workers; if their IDs never meet, add --allow-overlap")
	case len(others) > 0:
		return found(Warning, fmt.Sprintf("worker IDs in %v are also used by %s, so both can issue the same IDs", workers, abridge.List(others)),
			"if their IDs can meet in one table, join the same cluster, or part the ranges with `sfnode cluster resize`")
	case err != nil:
		return found(Unknown, "the search for other clusters did not finish: "+err.Error(), "compare the ranges with `sfnode cluster status`")
	}
	return passed("no other cluster that can be seen in this store uses worker IDs in %v", workers)
}

func (e *exam) checkLeaf(ctx context.Context) findings {
	ctx, cancel := context.WithTimeout(ctx, reachTime)
	defer cancel()
	workers, remark := e.settings.Workers, ""
	trees, err := e.stores.Leaf.Trees(ctx)
	if err == nil && e.stores.BesideLeaf {
		workers, remark, err = e.stores.Leaf.Vet(ctx, e.settings, e.cluster != nil, e.node.Expected)
	}
	const advice = `see "Leaf's worker IDs" in docs/how-to/migrating-from-leaf.md`
	switch standing := trees.Standing(workers); {
	case failure.IsOutage(err) && e.stores.BesideLeaf: // a daemon would wait for it
		return found(Failure, err.Error(), "check Leaf's ZooKeeper address, and that it runs")
	case err != nil:
		return unanswered(err, advice)
	case remark != "":
		return found(Warning, remark, advice)
	case len(trees) == 0:
		return passed("no Leaf node has registered in this ensemble")
	case standing.Headroom == 0:
		return found(Warning, fmt.Sprintf("Leaf has reached the worker IDs %v: %v", workers, standing),
			"start no new Leaf node, and move to a range above Leaf's; if Leaf is gone for good, delete its tree")
	default:
		return passed("Leaf has a %v", standing)
	}
}
