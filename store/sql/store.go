package sql

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/store/internal/roster"
)

// Keys are bytes: a collation would fold letter case, pad with spaces, and
// order a directory's keys among others.
const (
	mysqlRecords = "CREATE TABLE IF NOT EXISTS sfnode_records (" +
		"name VARBINARY(1600) NOT NULL PRIMARY KEY, version BIGINT NOT NULL, value BLOB NOT NULL" +
		") ENGINE=InnoDB ROW_FORMAT=DYNAMIC"
	postgresRecords = "CREATE TABLE IF NOT EXISTS sfnode_records (" +
		`name TEXT COLLATE "C" PRIMARY KEY, version BIGINT NOT NULL, value TEXT NOT NULL)`
)

// Store keeps clusters in the table sfnode_records. It offers the server's clock
// and a list of live members, and is safe for concurrent use.
type Store struct {
	roster.Roster
	*table
	// counters are those beside it, which are told of a loss.
	counters *Counters
}

var _ interface {
	lease.Store
	lease.Clock
	lease.Roster
} = (*Store)(nil)

// NewStore does no I/O. The caller closes db, after the nodes that use it.
func NewStore(db *sql.DB, dialect Dialect, options ...Option) (*Store, error) {
	records, recordsErr := newTable(db, dialect, "sfnode_records", dialect.choose(mysqlRecords, postgresRecords), options)
	counters, err := NewCounters(db, dialect, options...)
	if err = cmp.Or(recordsErr, err); err != nil {
		return nil, err
	}
	s := &Store{table: records, counters: counters}
	s.Roster = roster.In(s)
	return s, nil
}

// Locate names the table and the row.
func (s *Store) Locate(key string) string { return fmt.Sprintf("%v[%s]", s.table, key) }

// Get reads key.
func (s *Store) Get(ctx context.Context, key string) (lease.Entry, error) {
	entries, err := s.read(ctx, "", "name = ?", key)
	return entries[key], err
}

// List reads the keys under directory.
func (s *Store) List(ctx context.Context, directory string) (map[string]lease.Entry, error) {
	// "0" follows "/", and a range has no wildcards to escape.
	return s.read(ctx, directory+"/", "name > ? AND name < ?", directory+"/", directory+"0")
}

// Keys lists the keys that lie in no directory. The clusters are among them.
func (s *Store) Keys(ctx context.Context) ([]string, error) {
	entries, err := s.read(ctx, "", "name NOT LIKE '%/%'")
	return slices.Collect(maps.Keys(entries)), err
}

func (s *Store) read(ctx context.Context, prefix, condition string, args ...any) (map[string]lease.Entry, error) {
	// Outside a transaction of its own, a read with autocommit off would open one, and see no later write.
	entries, err := transact(ctx, s.table, reading, func(tx *sql.Tx) (map[string]lease.Entry, error) {
		entries := map[string]lease.Entry{}
		return entries, s.each(ctx, tx, func(rows *sql.Rows) error {
			var key string
			var entry lease.Entry
			if err := rows.Scan(&key, &entry.Version, &entry.Value); err != nil {
				return err
			}
			name, exact := strings.CutPrefix(key, prefix)
			if !exact || len(args) == 1 && key != args[0] || entry.Version < 1 {
				return fmt.Errorf("%w: %s is damaged, or its table does not compare names byte by byte; want: %s",
					lease.ErrRefused, s.Locate(key), s.definition)
			}
			entries[name] = entry
			return nil
		}, "SELECT name, version, value FROM sfnode_records WHERE "+condition, args...)
	})
	if isMissingTable(err) {
		return map[string]lease.Entry{}, nil
	}
	return entries, err
}

// Swap writes key at version, and returns once that is committed.
func (s *Store) Swap(ctx context.Context, key string, version lease.Version, value []byte) error {
	if version == 0 {
		return s.changeRow(ctx, creating, "INSERT INTO sfnode_records (name, version, value) VALUES (?, 1, ?)", key, string(value))
	}
	return s.changeRow(ctx, writing, "UPDATE sfnode_records SET version = version + 1, value = ? WHERE name = ? AND version = ?",
		string(value), key, int64(version))
}

// Delete removes key at version.
func (s *Store) Delete(ctx context.Context, key string, version lease.Version) error {
	return s.changeRow(ctx, writing, "DELETE FROM sfnode_records WHERE name = ? AND version = ?", key, int64(version))
}

// changeRow takes statements that change every row that they match, so it makes
// no difference which of the two MySQL is asked to count.
func (s *Store) changeRow(ctx context.Context, mode access, statement string, args ...any) error {
	changed, err := transact(ctx, s.table, mode, func(tx *sql.Tx) (int64, error) {
		return s.exec(ctx, tx, statement, args...)
	})
	if err == nil && changed == 0 || isDuplicate(err) || mode == writing && isMissingTable(err) {
		return lease.ErrConflict
	}
	return err
}

// Now returns the server's time, whatever the session's time zone.
func (t *table) Now(ctx context.Context, _ string) (time.Time, error) {
	var micro int64
	err := t.db.QueryRowContext(ctx, t.dialect.choose(
		"SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6))",
		"SELECT CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT)",
	)).Scan(&micro)
	if err != nil {
		return time.Time{}, explain(err)
	}
	return time.UnixMicro(micro), nil
}

// ReportLoss tells the counters in the same database that the store lacks a write made at lostWriteMilli.
func (s *Store) ReportLoss(ctx context.Context, _ string, lostWriteMilli, nowMilli int64) error {
	return counterstore.ReportLoss(ctx, s.counters, lostWriteMilli, nowMilli)
}
