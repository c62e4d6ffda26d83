package stores_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/segment"
	sqlstore "github.com/sfnode/sfnode/store/sql"
)

// leafTable is the table as a Leaf installation has it, in the server's default collation.
func leafTable(s *system) string {
	const columns = `CREATE TABLE leaf_alloc (biz_tag varchar(128) NOT NULL DEFAULT '', max_id bigint NOT NULL DEFAULT 1,
		step int NOT NULL, description varchar(256) DEFAULT NULL, update_time timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP`
	if s == postgres {
		return columns + ", PRIMARY KEY (biz_tag))"
	}
	return columns + " ON UPDATE CURRENT_TIMESTAMP, PRIMARY KEY (biz_tag)) ENGINE=InnoDB"
}

// leafRange runs Leaf's transaction. Leaf adds the stored step at first, and later one of its own.
func leafRange(ctx context.Context, db *sql.DB, ownStep int64) (from, to int64, err error) {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return 0, 0, err
	}
	defer func() { _ = tx.Rollback() }()
	added := "step"
	if ownStep != 0 {
		added = fmt.Sprint(ownStep)
	}
	if _, err := tx.ExecContext(ctx, "UPDATE leaf_alloc SET max_id = max_id + "+added+" WHERE biz_tag = 'orders'"); err != nil {
		return 0, 0, err
	}
	var tag string
	var step int64
	if err := tx.QueryRowContext(ctx, "SELECT biz_tag, max_id, step FROM leaf_alloc WHERE biz_tag = 'orders'").Scan(&tag, &to, &step); err != nil {
		return 0, 0, err
	}
	return to - max(step, ownStep), to, tx.Commit()
}

func TestSharesATableWithLeaf(t *testing.T) {
	each(t, databases, func(t *testing.T, s *system) {
		place, ctx := s.site(t), fixture.Context(t)
		db, store := place.db(t), place.counters(t)
		execute(t, db, leafTable(s), "INSERT INTO leaf_alloc (biz_tag, max_id, step, description) VALUES ('orders', 1, 20, 'Leaf''s')")
		var seen denseIDs
		var running sync.WaitGroup
		// Strict and buffered nodes of ours, and Leafs with the stored step and with their own.
		for _, options := range [][]segment.Option{{segment.WithStrict()}, {segment.WithMaxStep(1)}} {
			counter := openCounter(t, []segment.Store{store}, options...)
			running.Go(func() {
				for range 40 {
					ids := make([]int64, 17)
					seen.add(t, counter.Fill(ctx, ids), ids...)
				}
			})
		}
		for _, ownStep := range []int64{0, 40} {
			running.Go(func() {
				for range 40 {
					from, to, err := leafRange(ctx, db, ownStep)
					for id := from; id < to; id++ {
						seen.add(t, err, id)
					}
				}
			})
		}
		running.Wait()
		want := 40 * (17 + 17 + 20 + 40)
		assert.Equal(t, want, seen.count())
		var row string
		require.NoError(t, db.QueryRowContext(ctx, "SELECT CONCAT(COUNT(*), ' ', MAX(step), ' ', MAX(description)) FROM leaf_alloc WHERE biz_tag <> 'sfnode:store'").Scan(&row))
		assert.Equal(t, "1 20 Leaf's", row)
	})
}

func TestTableThatForgetsIsRefused(t *testing.T) {
	each(t, databases, func(t *testing.T, s *system) {
		place, ctx := s.site(t), fixture.Context(t)
		db, leases, counters := place.db(t), place.leases(t), place.counters(t)
		require.NoError(t, counters.Create(ctx, "orders", 1, 10))
		require.NoError(t, leases.Swap(ctx, "other", 0, []byte("{}")))
		change, cause := "ENGINE=MyISAM", "MyISAM"
		if s == postgres {
			change, cause = "SET UNLOGGED", "unlogged"
		} else {
			execute(t, db, "ALTER TABLE sfnode_records MODIFY name VARBINARY(500)") // MyISAM's keys are short
		}
		execute(t, db, "ALTER TABLE leaf_alloc "+change, "ALTER TABLE sfnode_records "+change)
		mustRefuse(t, errOf(counters.Advance(ctx, "orders", 1)), cause)
		mustRefuse(t, errOf(node.New(ctx, leases)), cause)
		expectCounter(t, counters, segment.Record{Name: "orders", Next: 1, Step: 10})
	})
}

func TestPostgresCommitsWaitForTheDisk(t *testing.T) {
	t.Parallel()
	place, ctx := postgres.site(t), fixture.Context(t)
	db := place.db(t, "synchronous_commit=off")
	execute(t, db, leafTable(postgres), "ALTER TABLE leaf_alloc ADD CHECK (current_setting('synchronous_commit') = 'on')")
	_, err := db.ExecContext(ctx, "INSERT INTO leaf_alloc (biz_tag, step) VALUES ('orders', 1)")
	require.Error(t, err, "the check let an asynchronous commit through")
	counters, err := sqlstore.NewCounters(db, sqlstore.Postgres)
	require.NoError(t, err)
	require.NoError(t, counters.Create(ctx, "orders", 1, 10))
	require.NoError(t, errOf(counters.Advance(ctx, "orders", 1)))
}

func TestMariaDBThatClipsValuesIsRefused(t *testing.T) {
	t.Parallel()
	place, ctx := mariaDB.site(t), fixture.Context(t)
	db := place.db(t, "sql_mode=''")
	execute(t, db, leafTable(mariaDB), "ALTER TABLE leaf_alloc MODIFY max_id INT NOT NULL, MODIFY biz_tag VARCHAR(6), MODIFY description VARCHAR(3)")
	counters, err := sqlstore.NewCounters(db, sqlstore.MySQL)
	require.NoError(t, err)
	require.NoError(t, counters.Create(ctx, "orders", 1<<31-10, 10))
	mustRefuse(t, errOf(counters.Advance(ctx, "orders", 20)), "as it was written")
	mustRefuse(t, errOf(counters.Reshape(ctx, "orders", "", "shape")), "as it was written")
	mustRefuse(t, counters.Create(ctx, "too-long", 1, 10), "as it was written")
	records, err := counters.List(ctx)
	require.NoError(t, err)
	require.Len(t, records, 1)
	require.EqualValues(t, 1<<31-10, records[0].Next)
}

func TestMariaDBThatDelaysItsLogIsRefused(t *testing.T) {
	t.Parallel()
	place := mariaDB.private(t, testbed.ServerConfig{Settings: []string{"innodb-flush-log-at-trx-commit=0"}})
	refuses(t, place, "innodb_flush_log_at_trx_commit")
}

func TestManyNodesCreateTheTablesAtOnce(t *testing.T) {
	each(t, databases, func(t *testing.T, s *system) {
		place, ctx := s.site(t), fixture.Context(t)
		var failures [6]error
		var running sync.WaitGroup
		for i := range failures {
			leases, counters := place.leases(t), place.counters(t)
			running.Go(func() {
				failures[i] = errors.Join(leases.Swap(ctx, fmt.Sprint(i), 0, []byte("{}")), counters.Create(ctx, fmt.Sprint(i), 1, 10))
			})
		}
		running.Wait()
		require.NoError(t, errors.Join(failures[:]...))
	})
}

func TestSilentClientLosesItsRowLock(t *testing.T) {
	each(t, databases, func(t *testing.T, s *system) {
		place, ctx := s.site(t), fixture.Context(t)
		db, counters := place.db(t), place.counters(t)
		require.NoError(t, counters.Create(ctx, "orders", 1, 10))
		blocker, err := db.BeginTx(ctx, nil)
		require.NoError(t, err)
		require.NoError(t, errOf(blocker.ExecContext(ctx, "UPDATE leaf_alloc SET description = 'held'")))

		// The client falls silent while it is first in the queue for the row.
		behindProxy, proxy := place.proxied(t)
		silent := behindProxy.counters(t)
		go func() { _, _ = silent.Advance(ctx, "orders", 100) }()
		waiting := "SELECT 1 FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE '%FOR UPDATE' AND time_ms > 100"
		if testbed.Chosen("mysql") != "" {
			waiting = strings.Replace(waiting, "time_ms > 100", "time > 0", 1)
		}
		if s == postgres {
			waiting = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
		}
		fixture.Eventually(t, func() error { return db.QueryRowContext(ctx, waiting).Scan(new(int)) })
		proxy.Blackhole()
		defer proxy.Cut()
		require.NoError(t, blocker.Rollback())

		record, err := counters.Advance(ctx, "orders", 1)
		require.NoError(t, err)
		require.EqualValues(t, 2, record.Next)
	})
}

func TestReadSeesNewWritesWithAutocommitOff(t *testing.T) {
	t.Parallel()
	seesNewWritesWithAutocommitOff(t, mariaDB.site(t))
}

func seesNewWritesWithAutocommitOff(t *testing.T, place site) {
	ctx, writer, db := fixture.Context(t), place.leases(t), place.db(t, "autocommit=0")
	db.SetMaxOpenConns(1)
	reader, err := sqlstore.NewStore(db, sqlstore.MySQL)
	require.NoError(t, err)
	for version := range lease.Version(3) {
		require.NoError(t, writer.Swap(ctx, "c", version, []byte("{}")))
		entry, err := reader.Get(ctx, "c")
		require.NoError(t, err)
		require.Equal(t, version+1, entry.Version)
	}
}
