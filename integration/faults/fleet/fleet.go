// Package fleet runs real sfnode daemons, each behind a network of its own that
// can be broken, keeps them under load, and checks every ID that they return.
package fleet

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/sfnode/sfnode/integration/idcheck"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/snowflake"
)

// Config describes a cluster and its load.
type Config struct {
	Binary  string   // the sfnode command
	Servers []string // host:port of each server of the store
	// StoreURL names the store, given a daemon's own addresses for Servers. It is nil for ZooKeeper.
	StoreURL func(addrs string) string
	Cluster  string
	Workers  int // the size of the pool of worker IDs; 0 leaves the pool to each daemon's flags
	// Each daemon is asked for Batch IDs whenever the clock reaches a multiple of
	// Pace. Two that shared a worker ID would thus meet in the same millisecond.
	Batch int
	Pace  time.Duration
	// Numbers also asks each daemon for the number of [NumberFlag], which must be among its flags.
	Numbers bool
}

// Fleet is the daemons of one cluster.
type Fleet struct {
	config  Config
	checker *idcheck.Checker
	numbers *idcheck.Checker

	mu      sync.Mutex
	daemons []*Daemon
}

// New returns a fleet with no daemons.
func New(config Config) *Fleet {
	return &Fleet{config: config, checker: idcheck.New(snowflake.Twitter()), numbers: idcheck.New(snowflake.Twitter())}
}

// Add prepares a daemon and its network, for [Daemon.Start]. The flags go to
// sfnode serve, after the fleet's own.
func (f *Fleet) Add(ctx context.Context, name string, flags ...string) (*Daemon, error) {
	d := &Daemon{Name: name, Program: []string{f.config.Binary}, fleet: f, flags: flags}
	f.mu.Lock()
	f.daemons = append(f.daemons, d)
	f.mu.Unlock()
	for _, server := range f.config.Servers {
		link, err := testbed.StartProxy(ctx, server)
		if err != nil {
			return nil, fmt.Errorf("network of %s: %w", name, err)
		}
		d.Network = append(d.Network, link)
	}
	return d, nil
}

// Report covers all the IDs that any daemon has returned.
func (f *Fleet) Report() idcheck.Report { return f.checker.Report() }

// Close kills the daemons and closes their networks.
func (f *Fleet) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, d := range f.daemons {
		d.Kill()
		d.Network.each((*testbed.Proxy).Close)
	}
}
