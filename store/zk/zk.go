// Package zk keeps segment counters in ZooKeeper, each as JSON in the znode
// /sfnode/<cluster>/segments/<name>.
package zk

import (
	"crypto/tls"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/internal/zkcounters"
	"github.com/sfnode/sfnode/internal/zkpath"
	"github.com/sfnode/sfnode/segment"
)

// Config holds the optional settings of a connection. A coordinator.Config converts to it.
type Config struct {
	// Auth is digest:user:password, or sasl:user:password for DIGEST-MD5. A new znode gets the ACL of its cluster.
	Auth string
	// TLS turns TLS on; give it Certificates for mutual TLS.
	TLS *tls.Config
	// SessionTimeout is 10 s by default. No counter depends on a session.
	SessionTimeout time.Duration
	// Logger is silent by default.
	Logger hclog.Logger
	// Kerberos is a login from kerberos.New, or nil.
	Kerberos zkclient.Kerberos
}

// Counters is the counters of one cluster: a [segment.Store] and a [segment.StepSetter]. It is safe for concurrent use.
type Counters struct {
	*directory
	client *zkclient.Client
}

type directory = zkcounters.Counters

var _ segment.Store = (*Counters)(nil)

// OpenCounters checks its arguments, and connects on first use. Each address is
// host, host:port, or a comma-separated list of them that may end in /chroot.
func OpenCounters(zkAddrs []string, clusterName string, config Config) (*Counters, error) {
	client, err := zkclient.New(zkclient.Config{
		Addresses: zkAddrs, Auth: config.Auth, Kerberos: config.Kerberos, TLS: config.TLS,
		SessionTimeout: config.SessionTimeout, Logger: config.Logger,
	})
	if err != nil {
		return nil, err
	}
	return CountersOn(client, clusterName)
}

// CountersOn is [OpenCounters] on a session that the sfnode command has opened.
func CountersOn(session *zkclient.Client, clusterName string) (*Counters, error) {
	if err := cluster.CheckName("cluster name", clusterName); err != nil {
		return nil, err
	}
	return &Counters{client: session, directory: zkcounters.In(session, zkpath.In(clusterName, zkpath.Segments))}, nil
}

// Close ends the session.
func (c *Counters) Close() error {
	c.client.Close()
	return nil
}
