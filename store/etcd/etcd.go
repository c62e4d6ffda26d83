// Package etcd keeps worker IDs ([Store]) and segment counters ([Counters]) in
// etcd, through the caller's v3 client.
//
// Every heartbeat adds revisions, so the servers need automatic compaction.
package etcd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/sfnode/sfnode/lease"
)

// Option changes a default of [NewStore] or [NewCounters].
type Option func(*keyspace)

// WithPrefix sets what every key starts with, "/sfnode/" unless set.
func WithPrefix(prefix string) Option { return func(k *keyspace) { k.prefix = prefix } }

// keyspace is the keys under one prefix. A key's version is its mod revision.
type keyspace struct {
	client *clientv3.Client
	prefix string
}

func newKeyspace(client *clientv3.Client, options []Option) (*keyspace, error) {
	if client == nil {
		return nil, fmt.Errorf("%w: the etcd client is nil", lease.ErrRefused)
	}
	k := &keyspace{client: client, prefix: "/sfnode/"}
	for _, option := range options {
		if option != nil {
			option(k)
		}
	}
	return k, nil
}

func (k *keyspace) hosts() []string {
	hosts := k.client.Endpoints()
	for i, endpoint := range hosts {
		hosts[i] = strings.TrimPrefix(strings.TrimPrefix(endpoint, "http://"), "https://")
	}
	return hosts
}

func (k *keyspace) locate(key string) string {
	return "etcd://" + strings.Join(k.hosts(), ",") + " " + k.prefix + key
}

func (k *keyspace) address() string {
	return "etcd://" + strings.ToLower(strings.Join(slices.Sorted(slices.Values(k.hosts())), ",")) + " " + k.prefix
}

func (k *keyspace) get(ctx context.Context, key string) (lease.Entry, error) {
	entries, err := k.read(ctx, key)
	return entries[""], err
}

func (k *keyspace) list(ctx context.Context, directory string) (map[string]lease.Entry, error) {
	return k.read(ctx, directory+"/", clientv3.WithPrefix())
}

// read is linearizable. It returns entries by what follows key in their own.
func (k *keyspace) read(ctx context.Context, key string, options ...clientv3.OpOption) (map[string]lease.Entry, error) {
	reply, err := k.do(ctx, clientv3.OpGet(k.prefix+key, options...))
	if err != nil {
		return nil, err
	}
	entries := map[string]lease.Entry{}
	for _, pair := range reply.Get().Kvs {
		entries[strings.TrimPrefix(string(pair.Key), k.prefix+key)] = lease.Entry{Value: pair.Value, Version: lease.Version(pair.ModRevision)}
	}
	return entries, nil
}

func (k *keyspace) swap(ctx context.Context, key string, version lease.Version, value []byte) error {
	return k.at(ctx, key, version, clientv3.OpPut(k.prefix+key, string(value)))
}

// at makes a change if key is at version. An absent key's mod revision compares as 0.
func (k *keyspace) at(ctx context.Context, key string, version lease.Version, change clientv3.Op) error {
	_, err := ask(ctx, func(ctx context.Context) (*clientv3.TxnResponse, error) {
		reply, err := k.client.Txn(ctx).If(clientv3.Compare(clientv3.ModRevision(k.prefix+key), "=", int64(version))).Then(change).Commit()
		if err == nil && !reply.Succeeded {
			err = lease.ErrConflict
		}
		return reply, err
	})
	return err
}

func (k *keyspace) do(ctx context.Context, op clientv3.Op) (clientv3.OpResponse, error) {
	return ask(ctx, func(ctx context.Context) (clientv3.OpResponse, error) { return k.client.Do(ctx, op) })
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
