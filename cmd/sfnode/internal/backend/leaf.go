package backend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/leaf"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/neighbours"
	"github.com/sfnode/sfnode/internal/zkclient"
)

// leafReportTimeout is how long Leaf's ensemble may hold up a report on the cluster.
const leafReportTimeout = 5 * time.Second

func (b *Backend) openLeaf() (err error) {
	var ofLeaf leaf.Config
	told, wanted := b.config.LeafConfig != "", b.parts.Leaf || b.parts.LeafTrees
	if told {
		if ofLeaf, err = leaf.Read(b.config.LeafConfig); err != nil {
			return fmt.Errorf("--leaf-config: %w", err)
		}
		ofLeaf.Warn(b.log)
	}
	switch reachable := ofLeaf.ZooKeeper != "" || b.config.ZooKeeper.Given(); {
	case told && b.parts.Leaf && !reachable:
		return errors.New("--leaf-config: leaf.snowflake.zk.address is missing, as is leaf.snowflake.address, so Leaf's worker IDs cannot be read; " +
			"add one, or turn Snowflake IDs off with leaf.snowflake.enable=false")
	case !wanted || !reachable:
		return nil
	}
	session, err := b.leafSession(ofLeaf.ZooKeeper)
	if err != nil {
		return fmt.Errorf("--leaf-config: %w", err)
	}
	if err := zkclient.CheckPath(neighbours.LeafRoot + "/" + ofLeaf.Name); told && err != nil {
		return fmt.Errorf("--leaf-config: leaf.name: %w", err)
	}
	b.Leaf, b.BesideLeaf = &leaf.Ensemble{Client: session, Name: ofLeaf.Name}, told
	return nil
}

// leafSession sends our credentials to our own ensemble only. Leaf has none, so its trees need none.
func (b *Backend) leafSession(address string) (*zkclient.Client, error) {
	if theirs := []string{address}; address != "" && !slices.Equal(theirs, b.access.Addresses) {
		return b.openSession(zkclient.Config{Addresses: theirs, Logger: b.log})
	}
	return b.Session, nil
}

// LeafStanding returns nil if Leaf has no tree, or after warning that its trees cannot be read.
func (b *Backend) LeafStanding(ctx context.Context, workers cluster.Range) *leaf.Standing {
	if b.Leaf == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, leafReportTimeout)
	defer cancel()
	trees, err := b.Leaf.Trees(ctx)
	if err != nil {
		b.log.Warn("Leaf's headroom is unknown", "error", err)
	}
	if len(trees) == 0 {
		return nil
	}
	return new(trees.Standing(workers))
}
