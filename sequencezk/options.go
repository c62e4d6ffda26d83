package sequencezk

import (
	"crypto/tls"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/zkclient"
)

// Option changes a setting of [Open], [Create] or [Connect].
type Option func(*config)

type config struct {
	zooKeeper zkclient.Config
	journal   counterstore.JournalConfig
	progress  func(left int64)
}

// WithStateDir keeps the journal in directory, and not in $XDG_STATE_HOME/sfnode or
// ~/.local/state/sfnode. By the journal, the next process notices that ZooKeeper came back older.
func WithStateDir(directory string) Option { return func(c *config) { c.journal.StateDir = directory } }

// WithoutJournal keeps no journal, and reads none.
func WithoutJournal() Option { return func(c *config) { c.journal.Off = true } }

// WithRaiseProgress has a raise call report after each write, with the numbers that it had still to use up.
func WithRaiseProgress(report func(left int64)) Option {
	return func(c *config) { c.progress = report }
}

// WithLogger sets the logger, which hears when IDs run low. Without it nothing is logged.
func WithLogger(logger hclog.Logger) Option { return func(c *config) { c.zooKeeper.Logger = logger } }

// WithZKAuth gives ZooKeeper credentials as digest:user:password, or as
// sasl:user:password for DIGEST-MD5. Only that user can then draw from the
// sequences it creates. A sequence within a cluster gets the cluster's ACL.
func WithZKAuth(credentials string) Option { return func(c *config) { c.zooKeeper.Auth = credentials } }

// WithZKKerberos logs in to ZooKeeper with a login from kerberos.New.
func WithZKKerberos(login zkclient.Kerberos) Option {
	return func(c *config) { c.zooKeeper.Kerberos = login }
}

// WithZKTLS connects to ZooKeeper over TLS; set Certificates for mutual TLS.
func WithZKTLS(tlsConfig *tls.Config) Option { return func(c *config) { c.zooKeeper.TLS = tlsConfig } }

// WithZKSessionTimeout sets how long the children of a crashed client stay,
// 10 s unless set. Uniqueness does not depend on it.
func WithZKSessionTimeout(timeout time.Duration) Option {
	return func(c *config) { c.zooKeeper.SessionTimeout = timeout }
}

func newConfig(zkAddrs []string, options []Option) config {
	c := config{zooKeeper: zkclient.Config{Addresses: zkAddrs, MaxRequestBytes: zkclient.LargeRequestBytes}}
	for _, option := range options {
		if option != nil {
			option(&c)
		}
	}
	return c
}
