// Package coordinator keeps a cluster's records and live members in ZooKeeper,
// under /sfnode/<cluster>. It is the store behind node.Join, and implements
// the contracts of package lease.
package coordinator

import (
	"context"
	"crypto/tls"
	"errors"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/internal/zkpath"
	"github.com/sfnode/sfnode/lease"
)

// Config holds the optional settings of a connection.
type Config struct {
	// Auth is digest:user:password, or sasl:user:password for DIGEST-MD5. A new znode gets the ACL of its cluster.
	Auth string
	// TLS turns TLS on; give it Certificates for mutual TLS.
	TLS *tls.Config
	// SessionTimeout is how long a dead node stays listed: 10 s by default.
	SessionTimeout time.Duration
	// Logger is silent by default.
	Logger hclog.Logger
	// Kerberos is a login from kerberos.New, or nil.
	Kerberos zkclient.Kerberos
}

// Store is a ZooKeeper ensemble. It is safe for concurrent use.
type Store struct {
	client *zkclient.Client

	mu        sync.Mutex
	seatPaths map[string]string          // by token
	watches   map[string]<-chan zk.Event // by key
	acls      map[string]seenACL         // by cluster
}

var (
	_ lease.Store     = (*Store)(nil)
	_ lease.Clock     = (*Store)(nil)
	_ lease.Sequencer = (*Store)(nil)
)

// Open checks its arguments, and connects on first use. Each address is host,
// host:port, or a comma-separated list of them that may end in /chroot.
func Open(zkAddrs []string, config Config) (*Store, error) {
	client, err := zkclient.New(zkclient.Config{
		Addresses: zkAddrs, Auth: config.Auth, Kerberos: config.Kerberos, TLS: config.TLS,
		SessionTimeout: config.SessionTimeout, Logger: config.Logger,
	})
	if err != nil {
		return nil, err
	}
	return On(client), nil
}

// On returns a Store on a session that the sfnode command has opened. Other programs use [Open].
func On(session *zkclient.Client) *Store {
	return &Store{client: session, seatPaths: map[string]string{}, watches: map[string]<-chan zk.Event{}, acls: map[string]seenACL{}}
}

// Close ends the session, and with it the seats held through this Store.
func (s *Store) Close() error {
	s.client.Close()
	return nil
}

// Locate returns the path of key's znode.
func (s *Store) Locate(key string) string { return s.client.Path(zkpath.Key(key)) }

// Address names the ensemble and the chroot, which is how a journal knows its store.
func (s *Store) Address() string { return s.client.Address() }

// Now returns the leader's wall clock, as stamped on a write that stores nothing.
func (s *Store) Now(ctx context.Context, cluster string) (time.Time, error) {
	return zkclient.Call(ctx, s.client, func(conn *zk.Conn) (now time.Time, err error) {
		s.client.VouchAhead(conn, s.Locate(cluster)) // a node asks for the time before it sets a fence, and at each heartbeat behind one
		members := s.membersPath(cluster)
		err = s.inDirectory(conn, members, func() error {
			stat, err := conn.Set(members, nil, zkclient.AnyVersion)
			if err == nil {
				now = time.UnixMilli(stat.Mtime)
			}
			return err
		})
		return now, err
	})
}

// inDirectory runs write, creating directory first if that is what it lacks. It
// never creates the cluster's own znode, which must not exist without its data.
func (s *Store) inDirectory(conn *zk.Conn, directory string, write func() error) error {
	if err := write(); !errors.Is(err, zk.ErrNoNode) {
		return err
	}
	err := s.client.Create(conn, directory, nil)
	if errors.Is(err, zk.ErrNodeExists) {
		err = zkclient.Contradicts(conn, directory, nil)
	}
	if err != nil {
		return err
	}
	return write()
}

// children lists a directory, which is empty if absent.
func children(conn *zk.Conn, directory string) ([]string, error) {
	names, _, err := conn.Children(directory)
	if errors.Is(err, zk.ErrNoNode) {
		return nil, nil
	}
	return names, err
}
