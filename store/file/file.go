// Package file keeps a cluster's records in a local directory, for a host with
// no ZooKeeper. IDs are unique among the processes that share the directory,
// and nowhere else.
//
// The directory must be on a local file system that honours locks and fsync.
package file

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sfnode/sfnode/internal/statefile"
	"github.com/sfnode/sfnode/lease"
)

// Store is a state directory. Any number of goroutines and processes may share
// one. It holds nothing open between calls, so it has no Close.
type Store struct {
	records *statefile.File[record]
}

var _ lease.Store = (*Store)(nil)

type record struct {
	Version lease.Version   `json:"version"`
	Value   json.RawMessage `json:"value"`
}

// Open uses directory, creating it if need be.
func Open(directory string) (*Store, error) {
	records, err := statefile.Open[record](directory, "state")
	if err != nil {
		return nil, err
	}
	return &Store{records: records}, nil
}

// Locate names the state file and the key within it.
func (s *Store) Locate(key string) string { return fmt.Sprintf("%s[%s]", s.records.Path(), key) }

// Home says where the directory is: its host, path and inode. A node notices by
// it that the directory was copied, and does not take the original's worker ID.
func (s *Store) Home() string {
	host, _ := os.Hostname() // the path and the inode will do without it
	directory := filepath.Dir(s.records.Path())
	if resolved, err := filepath.EvalSymlinks(directory); err == nil {
		directory = resolved
	}
	return fmt.Sprintf("%s:%s#%d", host, strings.ToValidUTF8(directory, "?"), inode(directory))
}

// Get reads key.
func (s *Store) Get(ctx context.Context, key string) (lease.Entry, error) {
	records, err := s.records.Read(ctx)
	return records[key].entry(), err
}

// Swap writes key at version, and returns once that is on disk.
func (s *Store) Swap(ctx context.Context, key string, version lease.Version, value []byte) error {
	return s.records.Update(ctx, func(records map[string]record) error {
		if records[key].Version != version {
			return lease.ErrConflict
		}
		records[key] = record{Version: version + 1, Value: value}
		return nil
	})
}

// Delete removes key at version.
func (s *Store) Delete(ctx context.Context, key string, version lease.Version) error {
	return s.records.Update(ctx, func(records map[string]record) error {
		if version == 0 || records[key].Version != version {
			return lease.ErrConflict
		}
		delete(records, key)
		return nil
	})
}

// List reads the keys under directory.
func (s *Store) List(ctx context.Context, directory string) (map[string]lease.Entry, error) {
	records, err := s.records.Read(ctx)
	entries := map[string]lease.Entry{}
	for key, record := range records {
		if name, inside := strings.CutPrefix(key, directory+"/"); inside {
			entries[name] = record.entry()
		}
	}
	return entries, err
}

func (r record) entry() lease.Entry { return lease.Entry{Value: r.Value, Version: r.Version} }

// Keys lists the keys that have no slash, among which are those of all clusters.
func (s *Store) Keys(ctx context.Context) ([]string, error) {
	records, err := s.records.Read(ctx)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(records)), func(key string) bool { return strings.Contains(key, "/") }), err
}
