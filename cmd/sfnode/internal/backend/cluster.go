package backend

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/snowflake"
)

// ClusterSettings are what a cluster stores when it is created, as the user wrote them.
type ClusterSettings struct{ Layout, Workers string }

// Parse leaves out of the expectation what is not given.
func (s ClusterSettings) Parse() (expected cluster.Expectation, err error) {
	var layoutErr, workersErr error
	if strings.TrimSpace(s.Layout) != "" {
		expected.Layout = new(snowflake.Layout)
		*expected.Layout, layoutErr = snowflake.ParseLayout(s.Layout)
	}
	if strings.TrimSpace(s.Workers) != "" {
		expected.Workers = new(cluster.Range)
		*expected.Workers, workersErr = cluster.ParseRange(s.Workers)
	}
	return expected, errors.Join(layoutErr, workersErr)
}

// Cluster opens the cluster, and creates it if expected allows.
func (b *Backend) Cluster(ctx context.Context, expected cluster.Expectation) (*cluster.Cluster, error) {
	expected.Log, expected.AllowOverlap = b.log, expected.AllowOverlap || b.config.AllowOverlap
	return cluster.Open(ctx, b.Leases, b.config.Cluster, b.recollect(expected))
}

// LastMemory returns what this host's journal says of the cluster, or nil.
func (b *Backend) LastMemory(expected cluster.Expectation) *cluster.Memory {
	if b.config.NoJournal {
		return nil
	}
	return cluster.At(b.Leases, b.config.Cluster).LastMemory(b.config.DataDir, expected)
}

// recollect makes a cluster that the store has lost come back with its settings.
func (b *Backend) recollect(expected cluster.Expectation) cluster.Expectation {
	if memory := b.LastMemory(expected); memory != nil {
		expected.Remembered = &memory.Settings
	}
	return expected
}

// Preview returns the settings that the cluster has or would get, and writes
// nothing. Beside Leaf it vets the worker range.
func (b *Backend) Preview(ctx context.Context, expected cluster.Expectation) (cluster.Settings, error) {
	expected = b.recollect(expected)
	settings, stored, err := cluster.Preview(ctx, b.Leases, b.config.Cluster, expected)
	if err != nil || !b.BesideLeaf {
		return settings, err
	}
	var warning string
	if settings.Workers, warning, err = b.Leaf.Vet(ctx, settings, stored, expected); warning != "" {
		b.log.Warn(warning, "workers", settings.Workers.String())
	}
	return settings, err
}

// Init creates the cluster, or checks that it has these settings. It is asked for by name, so it only warns of an overlap.
func (b *Backend) Init(ctx context.Context, settings ClusterSettings) (*cluster.Cluster, error) {
	expected, err := settings.Parse()
	if expected.Exact, expected.AllowOverlap = true, true; err == nil && expected.Layout != nil {
		_, err = expected.Layout.MinID(time.Now())
	}
	if err == nil && b.BesideLeaf {
		var vetted cluster.Settings
		vetted, err = b.Preview(ctx, expected)
		expected.Workers = &vetted.Workers
	}
	if err != nil {
		return nil, err
	}
	return b.Cluster(ctx, expected)
}

// Fence bars joining for budget and skew, and returns the Unix millisecond at which that ends.
func (b *Backend) Fence(ctx context.Context, settings ClusterSettings, budget, skew time.Duration, replace bool) (*cluster.Cluster, int64, error) {
	expected, err := settings.Parse()
	if err := errors.Join(err, cluster.CheckTiming(budget, skew)); err != nil {
		return nil, 0, err
	}
	length := time.Duration(cluster.At(b.Leases, b.config.Cluster).Protocol(0, budget, skew).FenceLength()) * time.Millisecond
	expected.Exact, expected.NotBefore = true, time.Now().Add(length).UnixMilli()
	// Defaults could give a lost cluster the wrong settings for good, or fence a mistyped one.
	expected.NoCreate = expected.Layout == nil || expected.Workers == nil
	opened, err := b.Cluster(ctx, expected)
	if errors.Is(err, cluster.ErrAbsent) {
		err = fmt.Errorf("%w, with the --layout and --workers that it had", err)
	}
	if err != nil {
		return nil, 0, err
	}
	notBefore, err := opened.Fence(ctx, time.Now(), length, replace)
	return opened, notBefore, err
}

// CreateClusterFor comes before the counter called name is created. In ZooKeeper
// that lies below the cluster, so an absent cluster is created, and returned. With
// NoCreate it is an error in every store, which may have been wiped or mistyped.
func (b *Backend) CreateClusterFor(ctx context.Context, name string, settings ClusterSettings) (*cluster.Cluster, error) {
	withCluster := b.parts.Sequences || len(b.config.SegmentURLs) == 0
	if !withCluster || !b.config.NoCreate && !b.config.ZooKeeper.Given() {
		return nil, nil
	}
	expected, err := settings.Parse()
	if err := errors.Join(err, segment.CheckName(name)); err != nil {
		return nil, err
	}
	_, err = b.Cluster(ctx, cluster.Expectation{NoCreate: true})
	if errors.Is(err, cluster.ErrAbsent) && !b.config.NoCreate && b.config.LeafConfig == "" { // beside Leaf, serve and cluster init vet the range
		return b.Cluster(ctx, expected)
	}
	return nil, err
}
