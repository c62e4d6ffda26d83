// Package etcd keeps worker IDs ([Store]) and segment counters ([Counters]) in
// etcd, through the caller's v3 client.
//
// Every heartbeat adds revisions, so the servers need automatic compaction.
package etcd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/sfnode/sfnode/lease"
)

// Option changes a default of [NewStore] or [NewCounters].
type Option func(*Store)

// DefaultPrefix starts every key.
const DefaultPrefix = "/sfnode/"

// WithPrefix replaces [DefaultPrefix].
func WithPrefix(prefix string) Option { return func(s *Store) { s.prefix = prefix } }

// Store keeps clusters in etcd, and lists their live members. Only a member's
// key has an etcd lease: worker records never expire. etcd tells no time, so
// nodes get no check of their clocks. A key's version is its mod revision.
// Store is safe for concurrent use.
type Store struct {
	client *clientv3.Client
	prefix string
}

var _ interface {
	lease.Store
	lease.Roster
} = (*Store)(nil)

// NewStore does no I/O. The caller closes client, after the nodes that use it.
func NewStore(client *clientv3.Client, options ...Option) (*Store, error) {
	if client == nil {
		return nil, fmt.Errorf("%w: the etcd client is nil", lease.ErrRefused)
	}
	s := &Store{client: client, prefix: DefaultPrefix}
	for _, option := range options {
		if option != nil {
			option(s)
		}
	}
	return s, nil
}

func (s *Store) hosts() []string {
	hosts := s.client.Endpoints()
	for i, endpoint := range hosts {
		hosts[i] = strings.TrimPrefix(strings.TrimPrefix(endpoint, "http://"), "https://")
	}
	return hosts
}

// Locate names the servers and the key.
func (s *Store) Locate(key string) string {
	return "etcd://" + strings.Join(s.hosts(), ",") + " " + s.prefix + key
}

// Address tells this store from others in a journal.
func (s *Store) Address() string {
	return "etcd://" + strings.ToLower(strings.Join(slices.Sorted(slices.Values(s.hosts())), ",")) + " " + s.prefix
}

// Get reads key.
func (s *Store) Get(ctx context.Context, key string) (lease.Entry, error) {
	entries, err := s.read(ctx, key)
	return entries[""], err
}

// List reads the keys under directory.
func (s *Store) List(ctx context.Context, directory string) (map[string]lease.Entry, error) {
	return s.read(ctx, directory+"/", clientv3.WithPrefix())
}

// Keys lists the keys that lie in no directory. The clusters are among them.
func (s *Store) Keys(ctx context.Context) ([]string, error) {
	entries, err := s.read(ctx, "", clientv3.WithPrefix(), clientv3.WithKeysOnly())
	return slices.DeleteFunc(slices.Collect(maps.Keys(entries)), func(key string) bool { return strings.Contains(key, "/") }), err
}

// read is linearizable. It returns entries by what follows key in their own.
func (s *Store) read(ctx context.Context, key string, options ...clientv3.OpOption) (map[string]lease.Entry, error) {
	reply, err := s.do(ctx, clientv3.OpGet(s.prefix+key, options...))
	if err != nil {
		return nil, err
	}
	entries := map[string]lease.Entry{}
	for _, pair := range reply.Get().Kvs {
		entries[strings.TrimPrefix(string(pair.Key), s.prefix+key)] = lease.Entry{Value: pair.Value, Version: lease.Version(pair.ModRevision)}
	}
	return entries, nil
}

// Swap writes key at version.
func (s *Store) Swap(ctx context.Context, key string, version lease.Version, value []byte) error {
	return s.at(ctx, key, version, clientv3.OpPut(s.prefix+key, string(value)))
}

// Delete removes key at version.
func (s *Store) Delete(ctx context.Context, key string, version lease.Version) error {
	if version == 0 {
		return lease.ErrConflict
	}
	return s.at(ctx, key, version, clientv3.OpDelete(s.prefix+key))
}

// at makes a change if key is at version. An absent key's mod revision compares as 0.
func (s *Store) at(ctx context.Context, key string, version lease.Version, change clientv3.Op) error {
	_, err := ask(ctx, s.client, func(ctx context.Context) (*clientv3.TxnResponse, error) {
		reply, err := s.client.Txn(ctx).If(clientv3.Compare(clientv3.ModRevision(s.prefix+key), "=", int64(version))).Then(change).Commit()
		if err == nil && !reply.Succeeded {
			err = lease.ErrConflict
		}
		return reply, err
	})
	return err
}

func (s *Store) do(ctx context.Context, op clientv3.Op) (clientv3.OpResponse, error) {
	return ask(ctx, s.client, func(ctx context.Context) (clientv3.OpResponse, error) { return s.client.Do(ctx, op) })
}

// explain tells a refusal from an outage.
func explain(err error) error {
	if err == nil {
		return nil
	}
	denials := []error{rpctypes.ErrAuthFailed, rpctypes.ErrUserEmpty, rpctypes.ErrUserNotFound, rpctypes.ErrPermissionDenied}
	// gRPC keeps only the text of a failed handshake.
	handshakes := []string{"tls: failed to verify certificate", "remote error: tls:", "does not look like a TLS handshake"}
	if slices.ContainsFunc(denials, func(denial error) bool { return errors.Is(err, denial) }) ||
		slices.ContainsFunc(handshakes, func(sign string) bool { return strings.Contains(err.Error(), sign) }) {
		return fmt.Errorf("%w: %w", lease.ErrRefused, err)
	}
	return err
}
