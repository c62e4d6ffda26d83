package backend

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/leaf"
	"github.com/sfnode/sfnode/internal/abridge"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/failure"
)

const (
	vacancyPoll    = 500 * time.Millisecond
	vacancyTimeout = 30 * time.Second
	// maxLeadMilli is how far ahead the last IDs of a node that has moved may lie and still be waited for.
	maxLeadMilli = 10_000
)

// Resize changes the cluster's range. Unless overlap is allowed, it adds no worker ID that others are known to use.
func (b *Backend) Resize(ctx context.Context, opened *cluster.Cluster, workers cluster.Range, allowOverlap bool) (err error) {
	if err := workers.Check(opened.Settings.Layout); err != nil {
		return err
	}
	if added := workers.Outside(opened.Settings.Workers); len(added) > 0 && !allowOverlap {
		if err := opened.Announce(ctx, workers, true); err != nil {
			return err
		}
		defer func() {
			if err != nil {
				err = errors.Join(err, opened.Announce(ctx, workers, false))
			}
		}()
		if err := b.refuseOverlap(ctx, opened, added); err != nil {
			return fmt.Errorf("cluster %q keeps its worker IDs %v: %w", opened.Name, opened.Settings.Workers, err)
		}
	}
	nowMilli, err := clusterTime(ctx, opened)
	if err != nil {
		return err
	}
	return opened.Resize(ctx, workers, nowMilli)
}

func (b *Backend) refuseOverlap(ctx context.Context, opened *cluster.Cluster, added []cluster.Range) error {
	others, err := opened.Overlaps(ctx, added...)
	if b.BesideLeaf && err == nil && len(others) == 0 {
		var trees leaf.Trees
		trees, err = b.Leaf.Trees(ctx)
		if standing := trees.Standing(added[0]); standing.Headroom == 0 {
			others = append(others, "Leaf at "+standing.Tree)
		}
	}
	switch {
	case len(others) > 0:
		return fmt.Errorf("others use the worker IDs to be added, or have not finished giving them up: %s. Both could issue the same IDs. "+
			"If they are gone for good, or their IDs never meet this cluster's, add --allow-overlap", abridge.List(others))
	case err != nil:
		return fmt.Errorf("the search for others who use the worker IDs to be added did not finish: %w. If you know that there are none, add --allow-overlap", err)
	}
	return nil
}

// AwaitVacancy returns once another cluster, whose clocks may be skew behind, may use the worker IDs outside
// the range. The limit is for the nodes to move.
func AwaitVacancy(ctx context.Context, opened *cluster.Cluster, skew, limit time.Duration) error {
	for deadline := time.Now().Add(limit); ; {
		vacancy, nowMilli, err := readVacancy(ctx, opened)
		freeFrom := vacancy.UnusedFromMilli + opened.Protocol(0, 0, skew).Skew()
		switch late := time.Now().After(deadline); {
		case err != nil && (late || !failure.IsOutage(err)):
			return fmt.Errorf("cannot tell whether the worker IDs given up are free; run this command again: %w", err)
		case err == nil && vacancy.Holders == "" && nowMilli >= freeFrom:
			return markVacated(ctx, opened)
		case late && vacancy.Holders == "" && vacancy.UnusedFromMilli > nowMilli+maxLeadMilli:
			return fmt.Errorf("the worker IDs outside %v are not free yet; run this command again after %s", opened.Settings.Workers, cluster.FormatMilli(freeFrom))
		case late && vacancy.Holders != "":
			return fmt.Errorf("the worker IDs outside %v are not free yet, since these nodes have not moved: %s; if they are dead, run this command again after %s",
				opened.Settings.Workers, vacancy.Holders, cluster.FormatMilli(freeFrom))
		case !failure.Sleep(ctx, vacancyPoll):
			return ctx.Err()
		}
	}
}

func markVacated(ctx context.Context, opened *cluster.Cluster) error {
	ctx, cancel := context.WithTimeout(ctx, vacancyTimeout)
	defer cancel()
	return opened.MarkVacated(ctx)
}

func readVacancy(ctx context.Context, opened *cluster.Cluster) (vacancy cluster.Vacancy, nowMilli int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, vacancyTimeout)
	defer cancel()
	if nowMilli, err = clusterTime(ctx, opened); err == nil {
		vacancy, err = opened.Vacancy(ctx, nowMilli)
	}
	return vacancy, nowMilli, err
}

// clusterTime prefers the store's clock. On ZooKeeper reading it is a write, so the reads after it are fresh.
func clusterTime(ctx context.Context, opened *cluster.Cluster) (unixMilli int64, err error) {
	var now time.Time
	err = failure.Retry(ctx, failure.Unavailable, func(ctx context.Context) (err error) {
		now, err = opened.StoreTime(ctx)
		return err
	})
	if now.IsZero() {
		now = time.Now()
	}
	return now.UnixMilli(), err
}
