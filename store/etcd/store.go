package etcd

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/sfnode/sfnode/lease"
)

// seatSeconds is the time to live of a member's etcd lease. It outlasts two missed heartbeats.
const seatSeconds = 10

// Store keeps clusters in etcd, and lists their live members. Only a member's
// key has an etcd lease: worker records never expire. etcd tells no time, so
// nodes get no check of their clocks. Store is safe for concurrent use.
type Store struct{ keys *keyspace }

var _ interface {
	lease.Store
	lease.Roster
} = (*Store)(nil)

type seat struct {
	lease.Member
	Worker int `json:"worker"`
}

// NewStore does no I/O. The caller closes client, after the nodes that use it.
func NewStore(client *clientv3.Client, options ...Option) (*Store, error) {
	keys, err := newKeyspace(client, options)
	if err != nil {
		return nil, err
	}
	return &Store{keys: keys}, nil
}

// Locate names the servers and the key.
func (s *Store) Locate(key string) string { return s.keys.locate(key) }

// Address tells this store from others in a journal.
func (s *Store) Address() string { return s.keys.address() }

// Get reads key.
func (s *Store) Get(ctx context.Context, key string) (lease.Entry, error) {
	return s.keys.get(ctx, key)
}

// Swap writes key at version.
func (s *Store) Swap(ctx context.Context, key string, version lease.Version, value []byte) error {
	return s.keys.swap(ctx, key, version, value)
}

// Delete removes key at version.
func (s *Store) Delete(ctx context.Context, key string, version lease.Version) error {
	if version == 0 {
		return lease.ErrConflict
	}
	return s.keys.at(ctx, key, version, clientv3.OpDelete(s.keys.prefix+key))
}

// List reads the keys under directory.
func (s *Store) List(ctx context.Context, directory string) (map[string]lease.Entry, error) {
	return s.keys.list(ctx, directory)
}

// Keys lists the keys that lie in no directory. The clusters are among them.
func (s *Store) Keys(ctx context.Context) ([]string, error) {
	entries, err := s.keys.read(ctx, "", clientv3.WithPrefix(), clientv3.WithKeysOnly())
	return slices.DeleteFunc(slices.Collect(maps.Keys(entries)), func(key string) bool { return strings.Contains(key, "/") }), err
}

// Hold keeps the member's lease alive, or puts its key back under a new one. The
// keep-alive rides on the heartbeat, so a node that has stopped beating drops out.
func (s *Store) Hold(ctx context.Context, cluster string, member lease.Member, worker int) error {
	value, err := json.Marshal(seat{Member: member, Worker: worker})
	if err != nil {
		return err
	}
	client, key := s.keys.client, s.seatKey(cluster, member.Token)
	reply, err := s.keys.do(ctx, clientv3.OpGet(key))
	if err != nil {
		return err
	}
	if held := reply.Get().Kvs; len(held) == 1 && string(held[0].Value) == string(value) {
		_, err := ask(ctx, func(ctx context.Context) (*clientv3.LeaseKeepAliveResponse, error) {
			return client.KeepAliveOnce(ctx, clientv3.LeaseID(held[0].Lease))
		})
		if !errors.Is(err, rpctypes.ErrLeaseNotFound) {
			return err
		}
	}
	granted, err := ask(ctx, func(ctx context.Context) (*clientv3.LeaseGrantResponse, error) { return client.Grant(ctx, seatSeconds) })
	if err == nil {
		_, err = s.keys.do(ctx, clientv3.OpPut(key, string(value), clientv3.WithLease(granted.ID)))
	}
	return err
}

// Leave deletes the member's key. Its lease runs out by itself.
func (s *Store) Leave(ctx context.Context, cluster, token string) error {
	_, err := s.keys.do(ctx, clientv3.OpDelete(s.seatKey(cluster, token)))
	return err
}

// Seats lists the live members. It passes over keys that name no worker ID.
func (s *Store) Seats(ctx context.Context, cluster string) ([]lease.Seat, error) {
	entries, err := s.keys.list(ctx, cluster+"/members")
	var seats []lease.Seat
	for token, entry := range entries {
		if held := (seat{Worker: -1}); json.Unmarshal(entry.Value, &held) == nil && held.Worker >= 0 {
			seats = append(seats, lease.Seat{Token: token, Number: int64(held.Worker)})
		}
	}
	return seats, err
}

func (s *Store) seatKey(cluster, token string) string {
	return s.keys.prefix + cluster + "/members/" + token
}
