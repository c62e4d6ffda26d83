package redis

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/store/internal/roster"
)

// swapScript sets field ARGV[1] to ARGV[3], or deletes it if that is empty,
// provided that it is at version ARGV[2]. It returns nothing on a conflict.
const swapScript = `
local stored = redis.call('HGET', KEYS[1], ARGV[1])
local version = '0'
if stored then version = string.match(stored, '^[1-9]%d*') end
if version ~= ARGV[2] then return {} end
if ARGV[3] ~= '' then
	redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
elseif redis.call('HDEL', KEYS[1], ARGV[1]) == 0 then
	return {}
end` + addToIndex + `
return {'done'}`

// Store keeps each cluster in one hash, so that a cluster is never lost in part
// by the loss of a key. A field holds a version, a space and the value. Store
// offers the server's clock and a list of live members, and is safe for concurrent use.
type Store struct {
	roster.Roster
	*server
}

var _ interface {
	lease.Store
	lease.Clock
	lease.Roster
} = (*Store)(nil)

// NewStore does no I/O. The caller closes client, after the nodes that use it.
func NewStore(client *redis.Client, options ...Option) (*Store, error) {
	server, err := newServer(client, options)
	if err != nil {
		return nil, err
	}
	s := &Store{server: server}
	s.Roster = roster.In(s)
	return s, nil
}

// Locate names the server, the hash and the field.
func (s *Store) Locate(key string) string {
	return fmt.Sprintf("%v %s[%s]", s.server, s.hash(key), key)
}

// Get reads key.
func (s *Store) Get(ctx context.Context, key string) (lease.Entry, error) {
	reply, err := do(ctx, s.server, redis.NewStringCmd(ctx, "hget", s.hash(key), key))
	if err != nil || reply.Err() != nil { // what do leaves of errors is "absent"
		return lease.Entry{}, err
	}
	return s.parse(key, reply.Val())
}

// Swap writes key at version.
func (s *Store) Swap(ctx context.Context, key string, version lease.Version, value []byte) error {
	return s.swap(ctx, key, version, fmt.Sprintf("%d %s", version+1, value))
}

// Delete removes key at version.
func (s *Store) Delete(ctx context.Context, key string, version lease.Version) error {
	return s.swap(ctx, key, version, "")
}

func (s *Store) swap(ctx context.Context, key string, version lease.Version, field string) error {
	done, err := s.eval(ctx, swapScript, []string{s.hash(key), s.index()}, key, strconv.FormatInt(int64(version), 10), field)
	if err == nil && len(done) == 0 {
		return lease.ErrConflict
	}
	return err
}

// List reads the keys under directory.
func (s *Store) List(ctx context.Context, directory string) (map[string]lease.Entry, error) {
	pairs, _, err := s.scan(ctx, directory+"/", "hscan", s.hash(directory))
	if err != nil {
		return nil, err
	}
	entries := map[string]lease.Entry{}
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		if entries[strings.TrimPrefix(pairs[0], directory+"/")], err = s.parse(pairs[0], pairs[1]); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// Keys lists the keys that lie in no directory. The clusters are among them.
func (s *Store) Keys(ctx context.Context) ([]string, error) { return s.names(ctx, s.hash("")) }

// Now returns the server's time.
func (s *server) Now(ctx context.Context, _ string) (time.Time, error) {
	reply, err := do(ctx, s, redis.NewTimeCmd(ctx, "time"))
	if err != nil {
		return time.Time{}, err
	}
	return reply.Val(), nil
}

func (s *Store) hash(key string) string {
	cluster, _, _ := strings.Cut(key, "/")
	return s.prefix + "cluster:" + cluster
}

func (s *Store) parse(key, field string) (lease.Entry, error) {
	digits, value, _ := strings.Cut(field, " ")
	version, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || version < 1 || strconv.FormatInt(version, 10) != digits {
		return lease.Entry{}, fmt.Errorf("%w: %s is damaged: it does not start with a version", lease.ErrRefused, s.Locate(key))
	}
	return lease.Entry{Value: []byte(value), Version: lease.Version(version)}, nil
}

// ReportLoss tells the counters under the same prefix that the store lacks a write made at lostWriteMilli.
func (s *Store) ReportLoss(ctx context.Context, _ string, lostWriteMilli, nowMilli int64) error {
	return counterstore.ReportLoss(ctx, &Counters{server: s.server}, lostWriteMilli, nowMilli)
}
