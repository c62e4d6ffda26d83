package daemon_test

import (
	"database/sql"
	"fmt"
	"net/url"
	"strings"
	"testing"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// examineStore is what doctor must do on every server. Snapshot changes with every write.
func examineStore(t *testing.T, storeURL, product string, snapshot func() string) shell {
	t.Helper()
	sh := newShell(t).with("SFNODE_STORE=" + storeURL)
	sh.doctorLeaving(snapshot).passes().has("ok", "version", product).all("ok", "store", "credentials").has("warning", "cluster", "would create")
	empty := snapshot()
	sh.ok("cluster", "init", "--workers", "0-9")
	require.NotEqual(t, empty, snapshot(), "the snapshot must show a write")
	sh.ok("segment", "create", "orders")
	sh.ok("cluster", "init", "--cluster", "apart", "--workers", "10-19")
	sh.doctorLeaving(snapshot).passes().all("ok", "credentials", "cluster", "fence", "pool", "overlap").has("ok", "counters", "1 found")
	sh.doctor("--cluster", "typo").has("warning", "overlap", "(10-19)")
	sh.doctor("--cluster", "typo", "--allow-overlap=false").has("failure", "overlap", "(10-19)")
	sh.doctor("--workers", "0-4").has("failure", "cluster", "worker range given")
	sh.ok("cluster", "resize", "--workers", "0-8")
	sh.doctor("--workers", "0-9").passes().has("ok", "cluster", "worker IDs 0-8")
	sh.doctor("--store", strings.Replace(storeURL, doctorSecret, "not-"+doctorSecret, 1)).all("failure", "store").all("unknown", "durability", "cluster")
	return sh
}

// productOr is how doctor must begin to name the server: as chosen, if scripts/versions.sh has chosen that.
func productOr(chosen, usual string) string {
	if version := testbed.Chosen(strings.ToLower(chosen)); version != "" {
		return chosen + " " + version
	}
	return usual + " "
}

func asUser(t *testing.T, storeURL, user string) string {
	parsed, err := url.Parse(storeURL)
	require.NoError(t, err)
	parsed.User = url.UserPassword(user, doctorSecret)
	return parsed.String()
}

// examinedDatabase is an administrator's connection.
type examinedDatabase struct {
	t  *testing.T
	db *sql.DB
	// tables is the query that lists them.
	tables string
}

func openExaminedDatabase(t *testing.T, driver, source, tables string) examinedDatabase {
	db, err := sql.Open(driver, source)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return examinedDatabase{t, db, tables}
}

func (e examinedDatabase) run(statements ...string) {
	for _, statement := range statements {
		_, err := e.db.ExecContext(e.t.Context(), statement)
		require.NoError(e.t, err)
	}
}

func (e examinedDatabase) cells(query string) (cells []string) {
	rows, err := e.db.QueryContext(e.t.Context(), query)
	require.NoError(e.t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	require.NoError(e.t, err)
	for rows.Next() {
		row := make([]any, len(columns))
		for i := range row {
			row[i] = new(sql.NullString)
		}
		require.NoError(e.t, rows.Scan(row...))
		for _, cell := range row {
			cells = append(cells, cell.(*sql.NullString).String)
		}
	}
	require.NoError(e.t, rows.Err())
	return cells
}

func (e examinedDatabase) snapshot() (text string) {
	for _, table := range e.cells(e.tables) {
		text += fmt.Sprintln(table, e.cells("SELECT * FROM "+table+" ORDER BY 1"))
	}
	return text
}

func TestDoctorOnMariaDB(t *testing.T) {
	t.Parallel()
	server := fixture.MariaDB(t, testbed.ServerConfig{Password: doctorSecret})
	admin := openExaminedDatabase(t, "mysql", fmt.Sprintf("sfnode:%s@tcp(%s)/sfnode", doctorSecret, server.Addr()), "SHOW TABLES")
	admin.run("CREATE USER reader IDENTIFIED BY '"+doctorSecret+"'", "GRANT SELECT, INSERT, UPDATE, DELETE ON sfnode.* TO reader")
	reader := newShell(t).with("SFNODE_STORE=" + asUser(t, server.URL(), "reader"))
	reader.doctor().has("failure", "credentials", "CREATE command denied")
	admin.run("REVOKE INSERT, UPDATE, DELETE ON sfnode.* FROM reader")

	sh := examineStore(t, server.URL(), productOr("MySQL", "MariaDB"), admin.snapshot)
	sh.doctor().all("ok", "durability", "clock")
	reader.doctor().has("failure", "credentials", "UPDATE command denied").all("unknown", "durability")
	admin.run("GRANT INSERT, UPDATE, DELETE ON sfnode_records TO reader", "GRANT INSERT, UPDATE ON leaf_alloc TO reader")
	reader.doctor().passes().all("ok", "credentials", "durability")

	// This stops the clock for users without the SUPER right.
	admin.run("SET GLOBAL init_connect = 'SET timestamp = UNIX_TIMESTAMP() + 3600'")
	reader.doctor().has("failure", "clock", "behind the store's")
	reader.doctor("--max-clock-skew", "2h").passes().has("warning", "clock", "behind the store's")

	admin.run("SET GLOBAL innodb_flush_log_at_trx_commit = 2")
	sh.doctor().passes().has("warning", "durability", "innodb_flush_log_at_trx_commit is 2")
	admin.run("SET GLOBAL innodb_flush_log_at_trx_commit = 1", "ALTER TABLE leaf_alloc ENGINE = MyISAM")
	sh.doctor().has("failure", "durability", "its engine is MyISAM")
	admin.run("DROP TABLE leaf_alloc", "SET GLOBAL read_only = 1")
	sh.doctor().has("failure", "credentials", "read-only")
	admin.run("SET GLOBAL read_only = 0")

	t.Run("counters against their witness", func(t *testing.T) {
		sh, tree := newExaminedTree(t)
		sh = sh.with("SFNODE_SEGMENT_STORE=" + server.URL())
		both := func() string { return tree.snapshot() + admin.snapshot() }
		doctorUnderLoad(t, sh)
		for _, name := range []string{"restored", "lost", "deleted"} {
			sh.ok("segment", "create", name, "--start", "5000")
		}
		sh.ok("segment", "delete", "deleted")
		sh.doctorLeaving(both).passes().has("ok", "counters", "3 found")
		sh.doctor("--no-witness").passes().has("warning", "counters", "no witness")
		admin.run("INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES ('of-leaf', 1, 100)")
		sh.doctorLeaving(both).passes().has("unknown", "counters", "no record of 1 of 4")
		admin.run("UPDATE leaf_alloc SET max_id = 40 WHERE biz_tag = 'restored'", "DELETE FROM leaf_alloc WHERE biz_tag = 'lost'")
		sh.doctorLeaving(both).has("failure", "counters", "restored: it is at 40, but its witness saw it reach 5000").has("failure", "counters", "lost: it is gone")
	})
}

func TestDoctorOnPostgres(t *testing.T) {
	t.Parallel()
	server := fixture.Postgres(t, testbed.ServerConfig{Password: doctorSecret, Settings: []string{"fsync=off"}})
	admin := openExaminedDatabase(t, "pgx", server.URL(), "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")
	admin.run("CREATE USER reader PASSWORD '"+doctorSecret+"'", "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
	reader := newShell(t).with("SFNODE_STORE=" + asUser(t, server.URL(), "reader"))
	reader.doctor().has("failure", "credentials", "may not create it")

	sh := examineStore(t, server.URL(), "PostgreSQL ", admin.snapshot)
	sh.doctor().passes().all("ok", "clock").has("warning", "durability", "fsync is off")
	admin.run("GRANT SELECT ON sfnode_records, leaf_alloc TO reader")
	reader.doctor().has("failure", "credentials", "permission denied")
	admin.run("ALTER TABLE sfnode_records SET UNLOGGED")
	sh.doctor().has("failure", "durability", "unlogged")
}

func TestDoctorOnRedis(t *testing.T) {
	t.Parallel()
	server := fixture.Redis(t, testbed.ServerConfig{Password: doctorSecret})
	admin := redis.NewClient(&redis.Options{Addr: server.Addr(), Password: doctorSecret})
	defer admin.Close()
	changes := func() string {
		info := admin.InfoMap(t.Context(), "persistence")
		require.NoError(t, info.Err())
		return info.Item("Persistence", "rdb_changes_since_last_save")
	}
	sh := examineStore(t, server.URL(), productOr("Valkey", "Redis"), changes)
	sh.doctor().all("ok", "durability", "clock")

	// The rights of docs/reference/stores.md.
	rights := "on >" + doctorSecret + " ~sfnode:* +config|get +info +eval +time +select +scan +exists +get +set +del +incrby +hget +hmget +hset +hdel +hscan"
	require.NoError(t, admin.ACLSetUser(t.Context(), "limited", strings.Fields(rights)...).Err())
	limited := sh.with("SFNODE_STORE=" + asUser(t, server.URL(), "limited"))
	require.Equal(t, "ok", limited.doctor().Status)
	require.NoError(t, admin.ACLSetUser(t.Context(), "limited", "-hset", "-info").Err())
	limited.doctor().has("failure", "credentials", "HSET").all("unknown", "version")

	t.Run("interleaved counters", func(t *testing.T) {
		sh, tree := newExaminedTree(t)
		first, second := server.URL()+"/1", server.URL()+"/2"
		sh = sh.with("SFNODE_SEGMENT_STORE=" + first + " " + second)
		both := func() string { return tree.snapshot() + changes() }
		sh.ok("segment", "create", "pair", "--start", "5000")
		sh.doctorLeaving(both).passes().has("ok", "counters", "1 found")
		sh.doctorLeaving(both, "--segment-store", second, "--segment-store", first).has("failure", "counters", "same order")
		for _, store := range []string{first, second} {
			sh.ok("segment", "create", "unused", "--segment-store", store)
		}
		sh.doctorLeaving(both).passes().has("ok", "counters", "2 found") // a daemon would interleave it
	})

	mark := `{"format":2,"stores":1,"start":1,"step":1,"rewound":900}`
	require.NoError(t, admin.HSet(t.Context(), "sfnode:counter-info:orders", "shape", mark).Err())
	sh.doctorLeaving(changes).has("failure", "counters", "went backwards after it had reached 900")
	sh.ok("segment", "raise", "orders", "--to", "1000")

	require.NoError(t, admin.ConfigSet(t.Context(), "appendfsync", "everysec").Err())
	sh.doctor().has("failure", "durability", "everysec").all("ok", "cluster")
	sh.doctor("--accept-unsafe-redis").passes().has("warning", "durability", "everysec")
}

func TestDoctorOnEtcd(t *testing.T) {
	t.Parallel()
	server := fixture.Etcd(t, testbed.ServerConfig{Password: doctorSecret, TLS: testbed.ServerTLS})
	storeURL := server.URL() + "?tls-ca=" + server.Certs().CAFile
	admin, err := clientv3.New(clientv3.Config{Endpoints: []string{server.Addr()}, Username: "root", Password: doctorSecret, TLS: server.Certs().ClientConfig()})
	require.NoError(t, err)
	defer admin.Close()
	sh := examineStore(t, storeURL, "etcd 3.", func() string {
		reply, err := admin.Get(t.Context(), "any")
		require.NoError(t, err)
		return fmt.Sprint(reply.Header.Revision)
	})
	sh.doctor().all("unknown", "durability", "clock").has("ok", "certificate", "(server)").has("warning", "compaction", "has not compacted")
	latest, err := admin.Get(t.Context(), "any")
	require.NoError(t, err)
	_, err = admin.Compact(t.Context(), latest.Header.Revision)
	require.NoError(t, err)
	sh.doctor().all("ok", "compaction")

	_, err = admin.RoleAdd(t.Context(), "reader")
	require.NoError(t, err)
	_, err = admin.RoleGrantPermission(t.Context(), "reader", "/sfnode/", "/sfnode0", clientv3.PermissionType(clientv3.PermRead))
	require.NoError(t, err)
	_, err = admin.UserAdd(t.Context(), "reader", doctorSecret)
	require.NoError(t, err)
	_, err = admin.UserGrantRole(t.Context(), "reader", "reader")
	require.NoError(t, err)
	sh.doctor("--store", asUser(t, storeURL, "reader")).has("failure", "credentials", "permission denied")

	status, err := admin.Status(t.Context(), server.Addr())
	require.NoError(t, err)
	full := &etcdserverpb.AlarmRequest{Action: etcdserverpb.AlarmRequest_ACTIVATE, Alarm: etcdserverpb.AlarmType_NOSPACE, MemberID: status.Leader}
	_, err = etcdserverpb.NewMaintenanceClient(admin.ActiveConnection()).Alarm(t.Context(), full)
	require.NoError(t, err)
	sh.doctor().has("failure", "store", "NOSPACE")
}
