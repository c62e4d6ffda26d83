// Package backend opens the stores, in one way for every command.
package backend

import (
	"cmp"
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
	"github.com/sfnode/sfnode/store/file"
)

// Parts says what a command needs.
type Parts struct {
	Leases, Segments, Sequences, Leaf bool
	// LeafTrees is Leaf for a command that only reports.
	LeafTrees bool
	// Inspect is for a command that must change nothing. Its Segments cannot write,
	// and it is shown the settings of each kind of TLS connection before their first use.
	Inspect func(location string, settings *tls.Config)
}

// Server is the server behind one URL, and what is kept there.
type Server struct {
	storeurl.Server
	HasCluster, HasCounters bool
}

// Backend holds one client for each store. Each connects at its first use.
type Backend struct {
	// Leases is the cluster's store. It is nil for a state directory that no part needs.
	Leases lease.Store
	// Heartbeat is the same store for a node. In ZooKeeper it has a session of its own, which no caller can delay.
	Heartbeat lease.Store
	Segments  *service.Segments
	Sequences *service.Sequences
	// Servers has each open URL once.
	Servers []Server
	// Session is the one that the heartbeat does not use, and nil without ZooKeeper. Closing it does nothing.
	Session *zkclient.Client
	// Leaf is the ensemble of a leaf.properties, with BesideLeaf, or else the cluster's. It is nil with neither.
	Leaf       *leaf.Ensemble
	BesideLeaf bool
	// Directory is empty unless some part is kept on this host.
	Directory string
	// Absent marks a Directory that does not exist, which [Parts.Inspect] must not create.
	Absent bool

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
	openIf(config.UsesDirectory(parts), b.openDirectory)
	openIf(config.ZooKeeper.Given(), b.openZooKeeper)
	openIf(config.StoreURL != "", b.openStore)
	openIf(true, b.openLeaf)
	openIf(parts.Segments, func() (err error) {
		b.Segments, err = b.openSegments(config.SegmentURLs, config.countersAreOutside())
		return err
	})
	openIf(parts.Sequences, b.openSequences)
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	b.Heartbeat = cmp.Or(b.Heartbeat, b.Leases)
	return b, nil
}

// Close closes what was opened, in reverse order.
func (b *Backend) Close() (err error) {
	for _, closeOne := range slices.Backward(b.closers) {
		err = errors.Join(err, closeOne())
	}
	return err
}

func (b *Backend) openDirectory() (err error) {
	if b.Directory, err = b.config.directory(); err != nil {
		return err
	}
	if _, err := os.Stat(b.Directory); b.parts.Inspect != nil && errors.Is(err, fs.ErrNotExist) {
		b.Leases, b.Absent = absent{b.Directory}, true
		return nil
	}
	b.Leases, err = file.Open(b.Directory)
	return err
}

func (b *Backend) openStore() error {
	stores, err := b.openURL("--store", b.config.StoreURL)
	b.Leases = stores.Leases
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
	heartbeat, err := b.openSession(b.access)
	b.Leases, b.Heartbeat = coordinator.On(b.Session), coordinator.On(heartbeat)
	return err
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
