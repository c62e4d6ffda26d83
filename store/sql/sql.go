// Package sql keeps worker IDs ([Store]) and segment counters ([Counters]) in
// MySQL, MariaDB or PostgreSQL, on the caller's *sql.DB. It imports no driver.
//
// The first write creates its table if that is missing; nothing else needs the
// right to create. A table that a crash can empty or tear is refused.
//
// The *sql.DB must lead to the primary. On MySQL and MariaDB give its sessions a
// short wait_timeout, which frees a row that a frozen process has locked.
package sql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/store/internal/remote"
)

// Option changes a default of [NewStore] or [NewCounters].
type Option func(*table)

// WithLocation names the database in errors, reports and journals, since a *sql.DB
// does not tell where it leads. It must hold no secret. A journal is kept only
// for a URL, such as postgres://db:5432/ids.
func WithLocation(location string) Option { return func(t *table) { t.location = location } }

// table is one of our tables in one database.
type table struct {
	db         *sql.DB
	dialect    Dialect
	name       string
	quoted     string // the name as a statement spells it
	definition string
	location   string
	galera     atomic.Pointer[bool] // nil until the server has been asked
}

func newTable(db *sql.DB, dialect Dialect, name, definition string, options []Option) (*table, error) {
	if db == nil {
		return nil, fmt.Errorf("%w: the *sql.DB is nil", lease.ErrRefused)
	}
	if dialect != MySQL && dialect != Postgres {
		return nil, fmt.Errorf("%w: the dialect is %q; want %q or %q", lease.ErrRefused, dialect, MySQL, Postgres)
	}
	t := &table{db: db, dialect: dialect, name: name, quoted: name, definition: definition, location: string(dialect)}
	for _, option := range options {
		if option != nil {
			option(t)
		}
	}
	return t, nil
}

// String names the database and the table.
func (t *table) String() string { return t.location + " " + t.name }

// Address tells this store from others in a journal. It is empty without [WithLocation].
func (t *table) Address() string {
	location, err := url.Parse(t.location)
	if err != nil || location.Host == "" {
		return ""
	}
	location.Scheme, location.User, location.Host = string(t.dialect), nil, strings.ToLower(location.Host)
	return location.String() + " " + t.name
}

// querier is a connection or a transaction.
type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// access is what a transaction may do.
type access int

const (
	reading access = iota
	writing
	creating // writing, to a table that is made first if it is missing
)

// transact returns work's result once it is committed. The transaction is
// explicit because a session may have autocommit off, and because database/sql
// repeats a lone statement on a connection that it takes for bad.
func transact[Result any](ctx context.Context, t *table, mode access, work func(*sql.Tx) (Result, error)) (Result, error) {
	result, err := remote.Call(ctx, func() (result Result, err error) {
		attempt := func() error {
			return t.insist(ctx, mode, func(tx *sql.Tx) (err error) {
				result, err = work(tx)
				return err
			})
		}
		if err = attempt(); mode != creating || !isMissingTable(err) {
			return result, err
		}
		// The loser of a race to create the table may get an error, and needs only the table.
		_, createErr := t.db.ExecContext(ctx, t.definition)
		if err = attempt(); createErr != nil && isMissingTable(err) {
			err = fmt.Errorf("table %s is missing and cannot be created: %w; have it made with: %s", t.name, createErr, t.definition)
		}
		return result, err
	})
	if err != nil {
		var none Result
		return none, explain(err)
	}
	return result, nil
}

// insist repeats a transaction that the server has undone: after a lost race, and
// on each pooled connection that a switchover has left on a read-only server.
func (t *table) insist(ctx context.Context, mode access, work func(*sql.Tx) error) error {
	for races, pooled := 0, t.db.Stats().OpenConnections; ; {
		switch err := t.commit(ctx, mode, work); {
		case isReadOnly(err) && pooled > 0:
			pooled--
		case lostRace(err) && failure.Sleep(ctx, failure.Pause(min(races, 3))):
			races++
		default:
			return err
		}
	}
}

func (t *table) commit(ctx context.Context, mode access, work func(*sql.Tx) error) (err error) {
	conn, err := t.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() {
		if isReadOnly(err) { // a new connection may lead to the new primary
			_ = conn.Raw(func(any) error { return driver.ErrBadConn })
		}
		_ = conn.Close()
	}()
	if err := t.catchUp(ctx, conn); err != nil {
		return err
	}
	// On MySQL the check comes before the transaction, whose snapshot must not predate its row lock.
	if mode != reading && t.dialect == MySQL {
		if err := t.checkDurable(ctx, conn, mysqlCheck); err != nil {
			_, _ = conn.ExecContext(ctx, "ROLLBACK") // with autocommit off, the check has opened a transaction
			return err
		}
	}
	tx, err := conn.BeginTx(ctx, &sql.TxOptions{Isolation: t.dialect.isolation()})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // fails harmlessly after Commit
	if mode != reading && t.dialect == Postgres {
		if err := t.checkDurable(ctx, tx, postgresCheck); err != nil {
			return err
		}
	}
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// catchUp makes a Galera node apply the writes of the others before a transaction begins.
func (t *table) catchUp(ctx context.Context, conn *sql.Conn) (err error) {
	if t.dialect != MySQL {
		return nil
	}
	if t.galera.Load() == nil {
		var value string
		if err := conn.QueryRowContext(ctx, "SHOW VARIABLES LIKE 'wsrep_on'").Scan(new(string), &value); err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		t.galera.Store(new(value == "ON"))
	}
	if *t.galera.Load() {
		_, err = conn.ExecContext(ctx, "SET wsrep_sync_wait = @@wsrep_sync_wait | 1")
	}
	return err
}

// checkDurable runs before every write, as a restart or a failover may bring other settings.
func (t *table) checkDurable(ctx context.Context, on querier, check string) error {
	var flaw string
	err := on.QueryRowContext(ctx, check, t.name).Scan(&flaw)
	if errors.Is(err, sql.ErrNoRows) {
		// The catalogue also hides a table that is forbidden. Reading it tells which.
		if err = on.QueryRowContext(ctx, "SELECT 1 FROM "+t.quoted+" WHERE 1 = 0").Scan(new(int)); errors.Is(err, sql.ErrNoRows) {
			err = on.QueryRowContext(ctx, check, t.name).Scan(&flaw) // it has just been created
		}
	}
	if flaw == "read-only" {
		return errReadOnly
	}
	if err == nil && flaw != "" {
		return fmt.Errorf("%w: %v can lose or mix up writes, and so repeat IDs: %s", lease.ErrRefused, t, flaw)
	}
	return err
}

// exec returns how many rows a statement changed.
func (t *table) exec(ctx context.Context, tx *sql.Tx, statement string, args ...any) (int64, error) {
	result, err := tx.ExecContext(ctx, t.dialect.bind(statement), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// each calls scan for every row of a query.
func (t *table) each(ctx context.Context, tx *sql.Tx, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := tx.QueryContext(ctx, t.dialect.bind(query), args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
