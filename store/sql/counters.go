package sql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/segment"
)

const (
	// DefaultCounterTable is Leaf's.
	DefaultCounterTable = "leaf_alloc"

	leafColumns = "CREATE TABLE IF NOT EXISTS leaf_alloc (biz_tag VARCHAR(128) NOT NULL DEFAULT '' PRIMARY KEY, " +
		"max_id BIGINT NOT NULL DEFAULT 1, step INT NOT NULL, description VARCHAR(256), " +
		"update_time TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP"
	mysqlLeaf    = leafColumns + " ON UPDATE CURRENT_TIMESTAMP) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin"
	postgresLeaf = leafColumns + ")"
)

var tableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,62}$`)

// WithCounterTable makes [NewCounters] use another table than leaf_alloc. The name has up
// to 63 ASCII letters, digits and underscores. PostgreSQL takes it in lower case.
// Give it to [NewStore] too, whose nodes tell that table of a loss of data.
func WithCounterTable(name string) Option {
	return func(t *table) {
		if t.name == DefaultCounterTable {
			t.name = t.dialect.choose(name, strings.ToLower(name))
			t.quoted = t.dialect.choose("`"+t.name+"`", `"`+t.name+`"`)
			t.definition = strings.Replace(t.definition, DefaultCounterTable, t.quoted, 1)
		}
	}
}

// Counters keeps segment counters in Meituan Leaf's table leaf_alloc, which a
// running Leaf may share. It is safe for concurrent use.
type Counters struct {
	*table
	counterstore.Updater
}

var _ segment.Store = (*Counters)(nil)

// NewCounters does no I/O. The caller closes db.
func NewCounters(db *sql.DB, dialect Dialect, options ...Option) (*Counters, error) {
	leaf, err := newTable(db, dialect, DefaultCounterTable, dialect.choose(mysqlLeaf, postgresLeaf), options)
	if err != nil {
		return nil, err
	}
	if !tableName.MatchString(leaf.name) {
		return nil, fmt.Errorf("%w: a table's name has 1 to 63 ASCII letters, digits and underscores, and starts with no digit", segment.ErrRefused)
	}
	c := &Counters{table: leaf}
	c.Updater = c.update
	return c, nil
}

// Create inserts the counter's row.
func (c *Counters) Create(ctx context.Context, name string, start, step int64) error {
	_, err := transact(ctx, c.table, creating, func(tx *sql.Tx) (segment.Record, error) {
		if _, err := c.exec(ctx, tx, "INSERT INTO "+c.quoted+" (biz_tag, max_id, step) VALUES (?, ?, ?)", name, start, step); err != nil {
			return segment.Record{}, err
		}
		stored, err := c.read(ctx, tx, name, "")
		if errors.Is(err, segment.ErrNotFound) || err == nil && (stored.Name != name || stored.Next != start) {
			return stored, c.errAltered(name)
		}
		if err == nil && stored.Shape != "" { // left by a counter that was deleted
			err = c.writeShape(ctx, tx, name, "")
		}
		return stored, err
	})
	if isDuplicate(err) {
		return segment.ErrExists
	}
	return err
}

// Read returns the counter.
func (c *Counters) Read(ctx context.Context, name string) (segment.Record, error) {
	return c.onCounter(ctx, reading, func(tx *sql.Tx) (segment.Record, error) { return c.read(ctx, tx, name, "") })
}

// update changes a counter under the lock of its row.
func (c *Counters) update(ctx context.Context, name string, apply counterstore.Change) (segment.Record, error) {
	return c.onCounter(ctx, writing, func(tx *sql.Tx) (segment.Record, error) {
		before, err := c.read(ctx, tx, name, " FOR UPDATE")
		if err != nil {
			return before, err
		}
		after := before
		if err := apply(&after); err != nil {
			return before, err
		}
		if after.Next != before.Next {
			return after, c.add(ctx, tx, name, before.Next, after.Next-before.Next)
		}
		// On Galera a lock holds on one node only. Two transactions conflict if both have changed a row.
		for _, step := range []int64{1 + before.Step&1, after.Step} {
			if _, err := c.exec(ctx, tx, "UPDATE "+c.quoted+" SET step = ? WHERE biz_tag = ?", step, name); err != nil {
				return before, err
			}
		}
		if after.Shape != before.Shape {
			err = c.writeShape(ctx, tx, before.Name, after.Shape)
		}
		return after, err
	})
}

// add is Leaf's transaction: it adds amount to max_id and reads the row back.
func (c *Counters) add(ctx context.Context, tx *sql.Tx, name string, found, amount int64) error {
	stamp, err := c.stamp(ctx, tx)
	if err != nil {
		return err
	}
	if _, err := c.exec(ctx, tx, "UPDATE "+c.quoted+" SET max_id = max_id + ?"+stamp+" WHERE biz_tag = ?", amount, name); err != nil {
		return err
	}
	after, err := c.readRow(ctx, tx, name, "")
	if err == nil && after.Next != found+amount {
		err = c.errAltered(name)
	}
	return err
}

// Remove is for the counter of an old period.
func (c *Counters) Remove(ctx context.Context, name string) error {
	_, err := transact(ctx, c.table, writing, func(tx *sql.Tx) (int64, error) {
		return c.exec(ctx, tx, "DELETE FROM "+c.quoted+" WHERE biz_tag IN (?, ?)", name, shapeTag(name))
	})
	return err
}

// List returns every counter, Leaf's own too.
func (c *Counters) List(ctx context.Context) ([]segment.Record, error) {
	records, err := transact(ctx, c.table, reading, func(tx *sql.Tx) (records []segment.Record, err error) {
		all, err := c.rows(ctx, tx, " WHERE biz_tag IS NOT NULL")
		records = slices.DeleteFunc(all, func(record segment.Record) bool { return strings.HasPrefix(record.Name, shapePrefix) })
		if err == nil && len(records) < len(all) {
			err = c.addShapes(ctx, tx, records)
		}
		return records, err
	})
	if isMissingTable(err) {
		return nil, nil
	}
	return records, err
}

func (c *Counters) onCounter(ctx context.Context, mode access, work func(*sql.Tx) (segment.Record, error)) (segment.Record, error) {
	record, err := transact(ctx, c.table, mode, work)
	if isMissingTable(err) {
		err = fmt.Errorf("%w: there is no table %s", segment.ErrNotFound, c.name)
	}
	return record, err
}

func (c *Counters) read(ctx context.Context, tx *sql.Tx, name, locking string) (segment.Record, error) {
	record, err := c.readRow(ctx, tx, name, locking)
	if err == nil {
		record.Shape, _, err = c.readShape(ctx, tx, record.Name)
	}
	return record, err
}

// readRow reads only the three columns that Leaf needs.
func (c *Counters) readRow(ctx context.Context, tx *sql.Tx, name, locking string) (segment.Record, error) {
	records, err := c.rows(ctx, tx, " WHERE biz_tag = ?"+locking, name)
	switch {
	case err != nil && !isForeignText(err):
		return segment.Record{}, err
	// A collation that ignores some characters could lead a name to a shape's row.
	case len(records) == 0 || strings.HasPrefix(records[0].Name, shapePrefix):
		return segment.Record{}, segment.ErrNotFound
	case len(records) > 1:
		return segment.Record{}, fmt.Errorf("%w: %v has %d rows for it; keep the one with the highest max_id, and make biz_tag unique", segment.ErrRefused, c, len(records))
	}
	return records[0], records[0].Damage
}

// rows scans text, since max_id may be unsigned, a decimal or NULL.
func (c *Counters) rows(ctx context.Context, tx *sql.Tx, condition string, args ...any) (records []segment.Record, err error) {
	err = c.each(ctx, tx, func(rows *sql.Rows) error {
		var name string
		var maxID, step sql.NullString
		if err := rows.Scan(&name, &maxID, &step); err != nil {
			return err
		}
		record := segment.Record{Name: name}
		if damage := cmp.Or(parseNumber("max_id", maxID, &record.Next), parseNumber("step", step, &record.Step)); damage != nil {
			record = segment.Record{Name: name, Damage: damage}
		}
		records = append(records, record)
		return nil
	}, "SELECT biz_tag, max_id, step FROM "+c.quoted+condition, args...)
	return records, err
}

func parseNumber(column string, stored sql.NullString, number *int64) (err error) {
	if !stored.Valid {
		return fmt.Errorf("%w: its %s is NULL; want a number", segment.ErrRefused, column)
	}
	whole, fraction, _ := strings.Cut(stored.String, ".")
	if *number, err = strconv.ParseInt(whole, 10, 64); err != nil || strings.Trim(fraction, "0") != "" {
		return fmt.Errorf("%w: its %s is %.40q; want a whole number below 2^63", segment.ErrRefused, column, stored.String)
	}
	return nil
}

// stamp returns the assignment that keeps update_time current where the table does not, if it has the column.
func (c *Counters) stamp(ctx context.Context, tx *sql.Tx) (assignment string, err error) {
	if c.dialect == Postgres {
		err = tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(', update_time = CURRENT_TIMESTAMP'::text), '') FROM pg_catalog.pg_attribute
WHERE attrelid = to_regclass($1) AND attname = 'update_time' AND atttypid IN ('timestamp'::regtype, 'timestamptz'::regtype)`, c.name).Scan(&assignment)
	}
	return assignment, err
}

// errAltered is for MySQL outside strict mode, which clips a value in silence.
func (c *Counters) errAltered(name string) error {
	return fmt.Errorf("%w: %v did not store counter %q as it was written; compare the table with: %s", segment.ErrRefused, c, name, c.definition)
}
