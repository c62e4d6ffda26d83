package backend

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/internal/cluster"
)

// The targets of a move that are not store URLs: the cluster's own store, and
// the cluster of the same name in another ensemble.
const (
	toCluster  = "cluster"
	toEnsemble = "zk://"
)

// MoveSegment takes a counter to targets, which are the URLs of stores or one of the above.
func (b *Backend) MoveSegment(ctx context.Context, name string, targets []string) (to *service.Segments, start int64, err error) {
	if to, err = b.openTarget(ctx, targets); err != nil {
		return nil, 0, fmt.Errorf("--to: %w", err)
	}
	start, err = b.Segments.Source.Move(ctx, name, to.Source)
	return to, start, err
}

func (b *Backend) openTarget(ctx context.Context, targets []string) (*service.Segments, error) {
	special := slices.IndexFunc(targets, func(target string) bool { return target == toCluster || strings.HasPrefix(target, toEnsemble) })
	switch {
	case special < 0:
		return b.openSegments(targets, !slices.Contains(targets, b.config.StoreURL))
	case len(targets) > 1:
		return nil, fmt.Errorf("%s and %s cannot be given with other stores", toCluster, toEnsemble)
	case targets[0] == toCluster:
		return b.openOwnSegments(ctx)
	}
	config := Config{Cluster: b.config.Cluster, ZooKeeper: b.config.ZooKeeper, NoWitness: b.config.NoWitness, DataDir: b.config.DataDir, NoJournal: b.config.NoJournal}
	config.ZooKeeper.Addresses = []string{strings.TrimPrefix(targets[0], toEnsemble)}
	other, err := Open(config, Parts{}, b.log)
	if err != nil {
		return nil, err
	}
	b.closers = append(b.closers, other.Close)
	return other.openOwnSegments(ctx)
}

func (b *Backend) openOwnSegments(ctx context.Context) (*service.Segments, error) {
	if b.config.ZooKeeper.Given() {
		// The counter will lie below the cluster. To find that missing later would leave it stopped.
		if _, err := b.Cluster(ctx, cluster.Expectation{NoCreate: true}); err != nil {
			return nil, err
		}
	}
	return b.openSegments(nil, false)
}
