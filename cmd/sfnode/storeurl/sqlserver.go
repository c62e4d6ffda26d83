package storeurl

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/segment"
	sqlstore "github.com/sfnode/sfnode/store/sql"
)

type sqlServer struct {
	*sqlstore.Store
	location
	db       *sql.DB
	dialect  sqlstore.Dialect
	table    string
	counters segment.Store
}

func (s sqlServer) choose(mysql, postgres string) string {
	if s.dialect == sqlstore.Postgres {
		return postgres
	}
	return mysql
}

func (s sqlServer) Version(ctx context.Context) (version string, err error) {
	err = s.db.QueryRowContext(ctx, s.choose("SELECT VERSION()", "SHOW server_version")).Scan(&version)
	if number, _, isMariaDB := strings.Cut(version, "-MariaDB"); isMariaDB {
		return "MariaDB " + number, err
	}
	return s.choose("MySQL ", "PostgreSQL ") + version, err
}

func (s sqlServer) CheckRights(ctx context.Context, use Use) error {
	var readOnly bool
	err := s.db.QueryRowContext(ctx, s.choose("SELECT CAST(@@global.read_only AS CHAR) NOT IN ('0', 'OFF')",
		"SELECT current_setting('transaction_read_only') = 'on'")).Scan(&readOnly)
	if err == nil && readOnly {
		return fmt.Errorf("%w: the server is read-only, as a replica is", lease.ErrRefused)
	}
	if err == nil && use.Records != "" {
		err = s.plan(ctx, "UPDATE sfnode_records SET version = version + 1, value = '' WHERE name = ''",
			"INSERT INTO sfnode_records (name, version, value) VALUES ('', 1, '')", "DELETE FROM sfnode_records WHERE name = ''")
		if lacksTable(err) {
			err = s.mayCreateRecords(ctx)
		}
	}
	if err == nil && use.Counters {
		// NewCounters has vetted the name. A daemon never creates this table.
		quoted := s.choose("`"+s.table+"`", `"`+strings.ToLower(s.table)+`"`)
		if err = s.plan(ctx, "UPDATE "+quoted+" SET max_id = max_id + step WHERE biz_tag = ''"); lacksTable(err) {
			err = nil
		}
	}
	if errorCode(err) != "" {
		return fmt.Errorf("%w: %w", lease.ErrRefused, err)
	}
	return err
}

// plan has the server check the rights and the columns of statements, and run none of them.
func (s sqlServer) plan(ctx context.Context, statements ...string) (err error) {
	for _, statement := range statements {
		if s.dialect == sqlstore.Postgres {
			_, err = s.db.ExecContext(ctx, "EXPLAIN "+statement)
		} else if prepared, failed := s.db.PrepareContext(ctx, statement); failed == nil {
			err = prepared.Close()
		} else {
			err = failed
		}
		if err != nil {
			break
		}
	}
	return err
}

func (s sqlServer) mayCreateRecords(ctx context.Context) (err error) {
	if s.dialect == sqlstore.MySQL {
		return s.plan(ctx, "CREATE TABLE sfnode_records (name INT)")
	}
	var allowed bool
	err = s.db.QueryRowContext(ctx, "SELECT COALESCE(has_schema_privilege(current_schema(), 'CREATE'), false)").Scan(&allowed)
	if err == nil && !allowed {
		err = fmt.Errorf("%w: table sfnode_records is missing, and this user may not create it", lease.ErrRefused)
	}
	return err
}

func (s sqlServer) Durability(ctx context.Context, use Use) (risks []string, err error) {
	if use.Records != "" {
		err = tryWrite(ctx, s.Store, use.Records)
	}
	if err == nil && use.Counters {
		// No counter has this name or this shape.
		if _, err = s.counters.Reshape(ctx, "sfnode-probe", "none", "none"); errors.Is(err, segment.ErrNotFound) {
			err = nil
		}
	}
	if err != nil {
		return nil, err
	}
	if s.dialect == sqlstore.Postgres {
		var fsync string
		if err = s.db.QueryRowContext(ctx, "SHOW fsync").Scan(&fsync); err == nil && fsync != "on" {
			risks = append(risks, "fsync is off, want on")
		}
		return risks, err
	}
	var flush, syncBinlog int
	var hasBinlog bool
	if err = s.db.QueryRowContext(ctx, "SELECT @@innodb_flush_log_at_trx_commit, @@log_bin, @@sync_binlog").Scan(&flush, &hasBinlog, &syncBinlog); err != nil {
		return nil, err
	}
	if flush == 0 { // the store's own check sees this only once a table exists
		return nil, fmt.Errorf("%w: innodb_flush_log_at_trx_commit is 0; want 1", lease.ErrRefused)
	}
	if flush == 2 {
		risks = append(risks, "innodb_flush_log_at_trx_commit is 2, want 1")
	}
	if hasBinlog && syncBinlog != 1 {
		risks = append(risks, fmt.Sprintf("sync_binlog is %d, want 1", syncBinlog))
	}
	return risks, nil
}

// errorCode is empty unless err is a server's answer.
func errorCode(err error) string {
	if ofMySQL, is := errors.AsType[*mysql.MySQLError](err); is {
		return fmt.Sprint(ofMySQL.Number)
	}
	if ofPostgres, is := errors.AsType[*pgconn.PgError](err); is {
		return ofPostgres.Code
	}
	return ""
}

func lacksTable(err error) bool { return errorCode(err) == "1146" || errorCode(err) == "42P01" }
