package sql

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"

	"github.com/sfnode/sfnode/segment"
)

// shapePrefix starts the tag of the row whose description is a
// counter's Shape; no counter's name starts with a space. A side table would not
// do: to a user with rights on leaf_alloc alone, MySQL answers alike whether it
// is absent or forbidden, and a shape that is overlooked means duplicates.
const shapePrefix = " sfnode-shape-"

// shapeTag is a digest because a counter's name may fill the column by itself.
func shapeTag(storedName string) string {
	return fmt.Sprintf("%s%x", shapePrefix, sha256.Sum256([]byte(storedName)))
}

// readShape names description only once it has seen a shape's row, since Leaf's tables may lack that column.
func (c *Counters) readShape(ctx context.Context, tx *sql.Tx, storedName string) (shape string, hasRow bool, err error) {
	read := func(column string) error {
		query := c.dialect.bind("SELECT " + column + " FROM " + c.quoted + " WHERE biz_tag = ?")
		return tx.QueryRowContext(ctx, query, shapeTag(storedName)).Scan(&shape)
	}
	if err = read("''"); err == nil {
		err = read("COALESCE(description, '')")
	}
	if errors.Is(err, sql.ErrNoRows) {
		return "", false, nil
	}
	return shape, true, err
}

func (c *Counters) addShapes(ctx context.Context, tx *sql.Tx, records []segment.Record) error {
	shapes := map[string]string{}
	err := c.each(ctx, tx, func(rows *sql.Rows) error {
		var tag, shape string
		err := rows.Scan(&tag, &shape)
		shapes[tag] = shape
		return err
	}, "SELECT biz_tag, COALESCE(description, '') FROM "+c.quoted+" WHERE biz_tag LIKE ?", shapePrefix+"%")
	for i, record := range records {
		if record.Damage == nil {
			records[i].Shape = shapes[shapeTag(record.Name)]
		}
	}
	return err
}

// writeShape is no upsert, whose gap locks would make neighbours deadlock on InnoDB.
func (c *Counters) writeShape(ctx context.Context, tx *sql.Tx, storedName, shape string) error {
	_, hasRow, err := c.readShape(ctx, tx, storedName)
	if err != nil {
		return err
	}
	statement := "INSERT INTO " + c.quoted + " (description, biz_tag, max_id, step) VALUES (?, ?, 0, 0)"
	if hasRow {
		statement = "UPDATE " + c.quoted + " SET description = ? WHERE biz_tag = ?"
	}
	if _, err := c.exec(ctx, tx, statement, shape, shapeTag(storedName)); isMissingColumn(err) {
		return fmt.Errorf("%w: %v has no column in which to keep a note about counter %q; add it with: ALTER TABLE %s ADD description VARCHAR(256)",
			segment.ErrRefused, c, storedName, c.quoted)
	} else if err != nil {
		return err
	}
	written, _, err := c.readShape(ctx, tx, storedName)
	if err == nil && written != shape {
		err = c.errAltered(storedName)
	}
	return err
}
