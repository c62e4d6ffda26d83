package sql

import (
	"database/sql"
	"strconv"
	"strings"
)

// Dialect is the kind of server behind a *sql.DB.
type Dialect string

const (
	// MySQL is MySQL or MariaDB, through github.com/go-sql-driver/mysql.
	MySQL Dialect = "mysql"
	// Postgres is PostgreSQL, through a driver whose errors have a SQLState method, as pgx's do.
	Postgres Dialect = "postgres"
)

// The checks return what is wrong with a table, or the empty string.
const (
	// MySQL lets a user with the SUPER right write to a read-only server, where the write would be lost.
	mysqlCheck = `SELECT CASE
	WHEN CAST(@@global.read_only AS CHAR) NOT IN ('0', 'OFF') THEN 'read-only'
	WHEN COALESCE(engine, '') <> 'InnoDB' THEN CONCAT('its engine is ', COALESCE(engine, 'unknown'), '; want InnoDB')
	WHEN @@innodb_flush_log_at_trx_commit = 0 THEN 'innodb_flush_log_at_trx_commit is 0; want 1'
	ELSE '' END
FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ?`

	// For this transaction alone, it also makes the commit wait for the disk and
	// for a synchronous standby, and limits how long a frozen client keeps its locks.
	postgresCheck = `SELECT CASE
	WHEN relkind NOT IN ('r', 'p') THEN 'it is not a plain table'
	WHEN relpersistence <> 'p' THEN 'it is unlogged or temporary; want a logged table'
	ELSE '' END
FROM pg_catalog.pg_class,
	set_config('idle_in_transaction_session_timeout', '10s', true) AS idle,
	set_config('synchronous_commit', CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true) AS sync
WHERE oid = to_regclass($1) AND idle <> '' AND sync <> ''`
)

func (d Dialect) choose(mysql, postgres string) string {
	if d == Postgres {
		return postgres
	}
	return mysql
}

// isolation is the level at which a writer waits for a row and then sees its
// latest state. InnoDB does so at every level, and rejects READ COMMITTED under a
// statement-based binary log. PostgreSQL fails the writer at the higher levels.
func (d Dialect) isolation() sql.IsolationLevel {
	if d == Postgres {
		return sql.LevelReadCommitted
	}
	return sql.LevelDefault
}

// bind numbers the question marks of a statement where the server wants that.
func (d Dialect) bind(statement string) string {
	for number := 1; d == Postgres && strings.Contains(statement, "?"); number++ {
		statement = strings.Replace(statement, "?", "$"+strconv.Itoa(number), 1)
	}
	return statement
}
