// Package memstore is a lease.Store in memory, for the tests and examples of
// packages that must import nothing heavier. It forgets everything on exit, so
// IDs from it are not unique across runs.
package memstore

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/sfnode/sfnode/lease"
)

// Store is safe for concurrent use.
type Store struct {
	mu      sync.Mutex
	entries map[string]lease.Entry
}

// New returns an empty store.
func New() *Store { return &Store{entries: map[string]lease.Entry{}} }

// Home marks the store as one host's own, so that a node listens for no others.
func (*Store) Home() string { return "memory" }

// Locate returns key.
func (*Store) Locate(key string) string { return key }

// Get reads key.
func (s *Store) Get(ctx context.Context, key string) (lease.Entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries[key], ctx.Err()
}

// Swap writes key at version.
func (s *Store) Swap(ctx context.Context, key string, version lease.Version, value []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.entries[key].Version != version {
		return lease.ErrConflict
	}
	s.entries[key] = lease.Entry{Value: slices.Clone(value), Version: version + 1}
	return nil
}

// Delete removes key at version.
func (s *Store) Delete(ctx context.Context, key string, version lease.Version) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if version == 0 || s.entries[key].Version != version {
		return lease.ErrConflict
	}
	delete(s.entries, key)
	return nil
}

// List reads the keys under directory.
func (s *Store) List(ctx context.Context, directory string) (map[string]lease.Entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	listed := map[string]lease.Entry{}
	for key, entry := range s.entries {
		if name, inside := strings.CutPrefix(key, directory+"/"); inside {
			listed[name] = entry
		}
	}
	return listed, ctx.Err()
}
