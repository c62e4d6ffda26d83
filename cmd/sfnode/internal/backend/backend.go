// Package backend opens the stores, in one way for every command.
package backend

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/leaf"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/cmd/sfnode/storeurl"
	"github.com/sfnode/sfnode/coordinator"
	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/store/file"
)

// Parts says what a command needs. Nothing else is opened.
type Parts struct {
	Leases, Segments, Sequences, Leaf bool
	// LeafTrees is Leaf for a command that only reports.
	LeafTrees bool
	// Inspect is for a command that must change nothing. It gets Counters in place of Segments,
	// and is shown the settings of each kind of TLS connection before their first use.
	Inspect func(location string, settings *tls.Config)
}

// Server is the server behind one URL, and what is kept there.
type Server struct {
	storeurl.Server
	HasCluster, HasCounters bool
}

// Backend holds one client for each store. ZooKeeper has two sessions: one for
// Leases, so that no caller can delay a heartbeat, and one for all the rest.
type Backend struct {
	Leases lease.Store
	// SharedLeases is the same store, on the session that the heartbeat does not use.
	SharedLeases lease.Store
	Segments     *service.Segments
	Sequences    *service.Sequences
	// Counters are the stores of the segment counters, for [Parts.Inspect].
	Counters []segment.Store
	// Servers has each open URL once.
	Servers []Server
	// Session is the one that the heartbeat does not use, and nil without ZooKeeper. Closing it does nothing.
	Session *zkclient.Client
	// Leaf is nil without a leaf.properties.
	Leaf *leaf.Guard
	// LeafTrees is Leaf's ensemble or else the cluster's, and nil with neither.
	LeafTrees *leaf.Ensemble
	// Directory is empty unless some part is kept on this host.
	Directory string

	config  Config
	parts   Parts
	log     hclog.Logger
	access  zkclient.Config
	byURL   map[string]storeurl.Stores
	closers []func() error
}

// Open checks config and reads the files that it names. It waits for no server.
func Open(config Config, parts Parts, log hclog.Logger) (*Backend, error) {
	b := &Backend{config: config, parts: parts, log: log, byURL: map[string]storeurl.Stores{}}
	err := config.validate(parts)
	openIf := func(wanted bool, open func() error) {
		if wanted && err == nil {
			err = open()
		}
	}
	openIf(config.UsesDirectory(parts), func() (err error) { b.Directory, err = config.directory(); return err })
	openIf(config.ZooKeeper.Given(), b.openZooKeeper)
	openIf(true, func() error { return b.openLeaf(parts) })
	inspects, hasStore := parts.Inspect != nil, !config.IsLocal() || exists(b.Directory) // opening a directory would create it
	openIf(parts.Leases && !inspects || inspects && hasStore, b.openLeases)
	openIf(parts.Segments && inspects && (hasStore || len(config.SegmentURLs) > 0), func() (err error) {
		b.Counters, err = b.openSegmentStores(config.SegmentURLs)
		return err
	})
	openIf(parts.Segments && !inspects, func() (err error) {
		b.Segments, err = b.openSegments(config.SegmentURLs, config.countersAreOutside())
		return err
	})
	openIf(parts.Sequences, b.openSequences)
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

func exists(directory string) bool {
	_, err := os.Stat(directory)
	return !errors.Is(err, fs.ErrNotExist)
}

// Close closes what was opened, in reverse order.
func (b *Backend) Close() (err error) {
	for _, closeOne := range slices.Backward(b.closers) {
		err = errors.Join(err, closeOne())
	}
	return err
}

func (b *Backend) openZooKeeper() (err error) {
	if b.access, err = b.config.ZooKeeper.load(b.config.Watcher, b.log); err != nil {
		return err
	}
	if b.parts.Inspect != nil && b.access.TLS != nil {
		b.parts.Inspect("ZooKeeper", b.access.TLS)
	}
	shared := b.access
	shared.MaxRequestBytes = zkclient.LargeRequestBytes
	if b.Session, err = b.openSession(shared); err != nil {
		return fmt.Errorf("--zk: %w", err)
	}
	return nil
}

// openSession returns a session that ends with the Backend.
func (b *Backend) openSession(access zkclient.Config) (*zkclient.Client, error) {
	session, err := zkclient.New(access)
	if err != nil {
		return nil, err
	}
	b.closers = append(b.closers, func() error { session.Close(); return nil })
	return session.Borrow(), nil
}

func (b *Backend) openURL(flag, url string) (storeurl.Stores, error) {
	if stores, open := b.byURL[url]; open {
		return stores, nil
	}
	stores, err := storeurl.Open(url, storeurl.Options{
		Logger: b.log, Watcher: b.config.Watcher, OnTLS: b.parts.Inspect,
		AcceptUnsafeRedis: b.config.AcceptUnsafeRedis || b.parts.Inspect != nil, // it is one finding, and must not hide the others
	})
	if err != nil {
		return stores, fmt.Errorf("%s: %w", flag, err)
	}
	b.byURL[url], b.closers = stores, append(b.closers, stores.Close)
	hasCounters := b.parts.Segments && (len(b.config.SegmentURLs) == 0 || slices.Contains(b.config.SegmentURLs, url))
	b.Servers = append(b.Servers, Server{Server: stores.Server, HasCluster: url == b.config.StoreURL, HasCounters: hasCounters})
	return stores, nil
}

func (b *Backend) openLeases() (err error) {
	switch {
	case b.config.ZooKeeper.Given():
		heartbeat, err := b.openSession(b.access)
		b.Leases, b.SharedLeases = coordinator.On(heartbeat), coordinator.On(b.Session)
		return err
	case b.config.IsLocal():
		b.Leases, err = file.Open(b.Directory)
	default:
		b.Leases, err = b.openWitness()
	}
	b.SharedLeases = b.Leases
	return err
}
