// Package servicetest makes a real service on the file store, for tests of its protocols.
package servicetest

import (
	"io"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/logwriter"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/store/file"
)

// Rig is a joined service with the segment counter "orders", which starts at 1, and the numbers "orders" and "ticket".
type Rig struct {
	*service.Service
	Snowflake *service.Snowflake
	Segments  *segment.Source
	Counters  service.Counters
	Declared  map[string]*segment.Numbers
}

// New returns a Rig that is closed when the test ends. audit may be nil.
func New(t testing.TB, audit io.Writer, options ...node.Option) Rig {
	t.Helper()
	directory := t.TempDir()
	source := Unjoined(t, directory)
	joined, err := node.New(t.Context(), source.Store, append(options, node.WithName("api-1"))...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, joined.Close()) })
	counters, err := file.OpenCounters(directory, source.Cluster)
	require.NoError(t, err)
	segments, err := segment.New([]segment.Store{counters})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, segments.Close()) })
	require.NoError(t, segments.Create(t.Context(), "orders", 1, segment.DefaultStep))
	config := service.Config{Snowflake: source, Segments: &service.Segments{Source: segments, Stores: []segment.Store{counters}}, Version: "v0-test"}
	config.Numbers = map[string]*segment.Numbers{}
	for name, format := range map[string]string{"orders": "ORD-{n:3}", "ticket": "T-{key}-{n}"} {
		config.Numbers[name], err = segments.Numbers(format, nil)
		require.NoError(t, err)
	}
	if audit != nil {
		config.Audit = logwriter.New(audit)
		t.Cleanup(config.Audit.Close)
	}
	issuer := Watched(t, config)
	issuer.Joined(joined)
	return Rig{Service: issuer, Snowflake: source, Segments: segments, Counters: config.Segments, Declared: config.Numbers}
}

// Watched returns a service that watches its stores until the test ends.
func Watched(t testing.TB, config service.Config) *service.Service {
	issuer := service.New(config)
	var watcher sync.WaitGroup
	ctx := t.Context() // a fuzz target may not ask for it from another goroutine
	watcher.Go(func() { issuer.Watch(ctx) })
	t.Cleanup(watcher.Wait)
	return issuer
}

// Unjoined returns a node that is still joining the cluster in directory.
func Unjoined(t testing.TB, directory string) *service.Snowflake {
	t.Helper()
	store, err := file.Open(directory)
	require.NoError(t, err)
	return &service.Snowflake{Store: store, Cluster: "default"}
}
