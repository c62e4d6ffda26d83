package backend

import (
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/credentials"
	"github.com/sfnode/sfnode/internal/journal"
	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/kerberos"
)

// Config says which cluster a command works on, and where all that it needs is kept.
type Config struct {
	Cluster string
	// NoCreate leaves creating the cluster to Init and Fence.
	NoCreate bool
	// AllowOverlap creates the cluster even beside others with its worker IDs.
	AllowOverlap bool
	ZooKeeper    ZooKeeper
	// StoreURL replaces ZooKeeper. With neither, the state is in DataDir.
	StoreURL, DataDir string
	AcceptUnsafeRedis bool
	// SegmentURLs is empty if segment counters are kept with the cluster.
	SegmentURLs    []string
	SegmentStrict  bool
	SegmentMaxStep int64
	// StrictCounters are strict even without SegmentStrict.
	StrictCounters []string
	// NoJournal keeps no journal in DataDir, and reads none.
	NoJournal bool
	// RaiseProgress hears how many numbers a raise of sequences has still to use up. It may be nil.
	RaiseProgress func(left int64)
	// NoWitness keeps the cluster's store from recording the ranges of SegmentURLs.
	NoWitness bool
	// LeafConfig is the path of a leaf.properties.
	LeafConfig string
	// Watcher keeps client certificates current. With nil, they are read once.
	Watcher *credentials.Watcher
}

// ZooKeeper says how to reach an ensemble.
type ZooKeeper struct {
	Addresses      []string
	Auth           credentials.Secret
	UseKerberos    bool
	Kerberos       kerberos.Config
	TLS            bool
	TLSFiles       credentials.TLS
	SessionTimeout time.Duration
}

// Given reports whether there is an ensemble.
func (z ZooKeeper) Given() bool { return len(z.Addresses) > 0 }

func (z ZooKeeper) wantsTLS() bool { return z.TLS || z.TLSFiles != credentials.TLS{} }

func (z ZooKeeper) wantsKerberos() bool { return z.UseKerberos || z.Kerberos != kerberos.Config{} }

func (z ZooKeeper) load(watcher *credentials.Watcher, log hclog.Logger) (access zkclient.Config, err error) {
	access = zkclient.Config{Addresses: z.Addresses, SessionTimeout: z.SessionTimeout, Logger: log}
	if access.Auth, err = z.Auth.Load("--zk-auth"); err == nil && z.wantsTLS() {
		access.TLS, err = watcher.TLS(z.TLSFiles, "--zk-tls")
	}
	if err == nil && z.wantsKerberos() {
		access.Kerberos, err = kerberos.New(z.Kerberos)
	}
	return access, err
}

// IsLocal reports whether the cluster is confined to this host.
func (c Config) IsLocal() bool { return !c.ZooKeeper.Given() && c.StoreURL == "" }

// UsesDirectory reports whether any of parts is kept on this host.
func (c Config) UsesDirectory(parts Parts) bool {
	return c.IsLocal() && (parts.Leases || parts.Segments && len(c.SegmentURLs) == 0)
}

func (c Config) validate(parts Parts) error {
	switch z := c.ZooKeeper; {
	case parts.Sequences && !z.Given():
		return errors.New("sequences live in ZooKeeper; give --zk, or use a segment counter")
	case !z.Given() && (z.Auth != credentials.Secret{} || z.wantsKerberos() || z.wantsTLS()):
		return errors.New("ZooKeeper credentials or TLS settings are given, but no --zk")
	case z.Given() && c.StoreURL != "":
		return errors.New("give --zk or --store, not both; to keep only segment counters elsewhere, use --segment-store")
	}
	return nil
}

func (c Config) directory() (directory string, err error) {
	if c.DataDir != "" {
		return c.DataDir, nil
	}
	if directory, err = journal.DefaultDir(); err != nil {
		return "", fmt.Errorf("no default state directory (%w); give --data-dir", err)
	}
	return directory, nil
}
