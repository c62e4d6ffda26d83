package sql

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/sfnode/sfnode/segment"
)

const (
	leafColumns = "CREATE TABLE IF NOT EXISTS leaf_alloc (biz_tag VARCHAR(128) NOT NULL DEFAULT '' PRIMARY KEY, " +
		"max_id BIGINT NOT NULL DEFAULT 1, step INT NOT NULL, description VARCHAR(256), " +
		"update_time TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP"
	mysqlLeaf    = leafColumns + " ON UPDATE CURRENT_TIMESTAMP) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin"
	postgresLeaf = leafColumns + ")"

	// shapePrefix starts the tag of the row whose description is a
	// counter's Shape; no counter's name starts with a space. A side table would not
	// do: to a user with rights on leaf_alloc alone, MySQL answers alike whether it
	// is absent or forbidden, and a shape that is overlooked means duplicates.
	shapePrefix = " sfnode-shape-"
)

// Counters keeps segment counters in Meituan Leaf's table leaf_alloc, which a
// running Leaf may share. It is safe for concurrent use.
type Counters struct{ table *table }

var _ segment.Store = (*Counters)(nil)

// NewCounters does no I/O. The caller closes db.
func NewCounters(db *sql.DB, dialect Dialect, options ...Option) (*Counters, error) {
	leaf, err := newTable(db, dialect, "leaf_alloc", dialect.choose(mysqlLeaf, postgresLeaf), options)
	if err != nil {
		return nil, err
	}
	return &Counters{table: leaf}, nil
}

// String names the database and the table.
func (c *Counters) String() string { return c.table.String() }

// Create inserts the counter's row.
func (c *Counters) Create(ctx context.Context, name string, start, step int64) error {
	_, err := transact(ctx, c.table, creating, func(tx *sql.Tx) (segment.Record, error) {
		if _, err := c.table.exec(ctx, tx, "INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES (?, ?, ?)", name, start, step); err != nil {
			return segment.Record{}, err
		}
		stored, err := c.read(ctx, tx, name)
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
	return c.onCounter(ctx, reading, func(tx *sql.Tx) (segment.Record, error) { return c.read(ctx, tx, name) })
}

// Advance is Leaf's transaction: it adds amount to max_id and reads the row back.
func (c *Counters) Advance(ctx context.Context, name string, amount int64) (segment.Record, error) {
	return c.onCounter(ctx, writing, func(tx *sql.Tx) (segment.Record, error) {
		before, err := c.readRow(ctx, tx, name, " FOR UPDATE")
		if err != nil {
			return before, err
		}
		if before.Next > math.MaxInt64-amount {
			return before, segment.ErrExhausted
		}
		stamp := c.table.dialect.choose("", ", update_time = CURRENT_TIMESTAMP")
		if _, err := c.table.exec(ctx, tx, "UPDATE leaf_alloc SET max_id = max_id + ?"+stamp+" WHERE biz_tag = ?", amount, name); err != nil {
			return before, err
		}
		after, err := c.read(ctx, tx, name)
		if err == nil && after.Next != before.Next+amount {
			err = c.errAltered(name)
		}
		return after, err
	})
}

// Reshape sets the shape under the lock of the counter's row.
func (c *Counters) Reshape(ctx context.Context, name, old, shape string) (segment.Record, error) {
	return c.onCounter(ctx, writing, func(tx *sql.Tx) (segment.Record, error) {
		record, err := c.readRow(ctx, tx, name, " FOR UPDATE")
		if err != nil {
			return record, err
		}
		if record.Shape, _, err = c.readShape(ctx, tx, record.Name); err != nil || record.Shape != old {
			return record, err
		}
		record.Shape = shape
		return record, c.writeShape(ctx, tx, record.Name, shape)
	})
}

// SetStep changes the counter's step.
func (c *Counters) SetStep(ctx context.Context, name string, step int64) error {
	_, err := c.onCounter(ctx, writing, func(tx *sql.Tx) (segment.Record, error) {
		record, err := c.readRow(ctx, tx, name, " FOR UPDATE")
		if err == nil {
			_, err = c.table.exec(ctx, tx, "UPDATE leaf_alloc SET step = ? WHERE biz_tag = ?", step, name)
		}
		return record, err
	})
	return err
}

// List returns every counter, Leaf's own too.
func (c *Counters) List(ctx context.Context) ([]segment.Record, error) {
	records, err := transact(ctx, c.table, reading, func(tx *sql.Tx) (records []segment.Record, err error) {
		shapes := map[string]string{}
		err = c.table.each(ctx, tx, func(rows *sql.Rows) error {
			var record segment.Record
			var description sql.NullString
			err := rows.Scan(&record.Name, &record.Next, &record.Step, &description)
			if strings.HasPrefix(record.Name, shapePrefix) {
				shapes[record.Name] = description.String
			} else {
				records = append(records, record)
			}
			return err
		}, "SELECT biz_tag, COALESCE(max_id, -1), COALESCE(step, 0), description FROM leaf_alloc")
		for i := range records {
			records[i].Shape = shapes[shapeTag(records[i].Name)]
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
		err = fmt.Errorf("%w: there is no table leaf_alloc", segment.ErrNotFound)
	}
	return record, err
}

func (c *Counters) read(ctx context.Context, tx *sql.Tx, name string) (segment.Record, error) {
	record, err := c.readRow(ctx, tx, name, "")
	if err == nil {
		record.Shape, _, err = c.readShape(ctx, tx, record.Name)
	}
	return record, err
}

func (c *Counters) readRow(ctx context.Context, tx *sql.Tx, name, locking string) (segment.Record, error) {
	var record segment.Record
	query := c.table.dialect.bind("SELECT biz_tag, COALESCE(max_id, -1), COALESCE(step, 0) FROM leaf_alloc WHERE biz_tag = ?" + locking)
	err := tx.QueryRowContext(ctx, query, name).Scan(&record.Name, &record.Next, &record.Step)
	// A collation that ignores some characters could lead a name to a shape's row.
	if errors.Is(err, sql.ErrNoRows) || isForeignText(err) || strings.HasPrefix(record.Name, shapePrefix) {
		err = segment.ErrNotFound
	}
	return record, err
}

func (c *Counters) readShape(ctx context.Context, tx *sql.Tx, storedName string) (shape string, hasRow bool, err error) {
	query := c.table.dialect.bind("SELECT COALESCE(description, '') FROM leaf_alloc WHERE biz_tag = ?")
	if err = tx.QueryRowContext(ctx, query, shapeTag(storedName)).Scan(&shape); errors.Is(err, sql.ErrNoRows) {
		return "", false, nil
	}
	return shape, true, err
}

// writeShape is no upsert, whose gap locks would make neighbours deadlock on InnoDB.
func (c *Counters) writeShape(ctx context.Context, tx *sql.Tx, storedName, shape string) error {
	_, hasRow, err := c.readShape(ctx, tx, storedName)
	if err != nil {
		return err
	}
	statement := "INSERT INTO leaf_alloc (description, biz_tag, max_id, step) VALUES (?, ?, 0, 0)"
	if hasRow {
		statement = "UPDATE leaf_alloc SET description = ? WHERE biz_tag = ?"
	}
	if _, err := c.table.exec(ctx, tx, statement, shape, shapeTag(storedName)); err != nil {
		return err
	}
	written, _, err := c.readShape(ctx, tx, storedName)
	if err == nil && written != shape {
		err = c.errAltered(storedName)
	}
	return err
}

// errAltered is for MySQL outside strict mode, which clips a value in silence.
func (c *Counters) errAltered(name string) error {
	return fmt.Errorf("%w: %v did not store counter %q as it was written; compare the table with: %s", segment.ErrRefused, c, name, c.table.definition)
}

// shapeTag is a digest because a counter's name may fill the column by itself.
func shapeTag(storedName string) string {
	return fmt.Sprintf("%s%x", shapePrefix, sha256.Sum256([]byte(storedName)))
}
