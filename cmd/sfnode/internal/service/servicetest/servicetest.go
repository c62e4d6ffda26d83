// Package servicetest makes a real service on the file store, for tests of its protocols.
package servicetest

import (
	"context"
	"io"
	"sync"
	"testing"

	"github.com/hashicorp/go-hclog"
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
	source := Unjoined(t, directory, "api-1", options...)
	require.NoError(t, source.Join(t.Context()))
	counters, err := file.OpenCounters(directory, source.Cluster)
	require.NoError(t, err)
	segments, err := segment.New([]segment.Store{counters})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, segments.Close()) })
	require.NoError(t, segments.Create(t.Context(), "orders", 1, segment.DefaultStep))
	config := service.Config{Snowflake: source, Segments: service.Segments{Source: segments, Stores: []segment.Store{counters}}, Version: "v0-test"}
	config.Numbers = map[string]*segment.Numbers{}
	for name, format := range map[string]string{"orders": "ORD-{n:3}", "ticket": "T-{key}-{n}"} {
		config.Numbers[name], err = segments.Numbers(format, nil)
		require.NoError(t, err)
	}
	if audit != nil {
		config.Audit = logwriter.New(audit)
		t.Cleanup(config.Audit.Close)
	}
	return Rig{Service: Watched(t, config), Snowflake: source, Segments: segments, Counters: config.Segments, Declared: config.Numbers}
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

// Unjoined returns a node of the cluster in directory, on which Join is yet to be called.
func Unjoined(t testing.TB, directory, name string, options ...node.Option) *service.Snowflake {
	t.Helper()
	store, err := file.Open(directory)
	require.NoError(t, err)
	source := &service.Snowflake{
		Store: store, Shared: store, Cluster: "default", Name: name, Log: hclog.NewNullLogger(),
		Options: func(context.Context) ([]node.Option, error) { return options, nil },
	}
	t.Cleanup(func() { require.NoError(t, source.Close()) })
	return source
}
