package daemon_test

import (
	"database/sql"
	"net/http"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// The steps of docs/how-to/migrating-from-leaf.md, with the file and the table of an application that embeds Leaf.
func TestTheDocumentedMigrationFromLeaf(t *testing.T) {
	t.Parallel()
	server := fixture.MariaDB(t, testbed.ServerConfig{Password: password})
	db, err := sql.Open("mysql", "sfnode:"+password+"@tcp("+server.Addr()+")/sfnode?multiStatements=true")
	require.NoError(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), "CREATE TABLE leaf_alloc (biz_tag varchar(128) PRIMARY KEY, max_id bigint unsigned, step int, `desc` text);"+
		"INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES ('user', 101, 10), ('pay', 1, 10), ('pay.refund', 501, 10), ('blank', NULL, 10)")
	require.NoError(t, err)
	_, tree := besideLeaf(t)
	tree.register("leaf-0:8080")
	before := tree.stats("/snowflake")
	properties := saved(t, "leaf.name=com.example.leaf\nleaf.snowflake.enable=${SNOWFLAKE:true}\nleaf.snowflake.address=${ENSEMBLE}\n"+
		"leaf.segment.url=\"jdbc:mysql://"+server.Addr()+"/sfnode\"\nleaf.segment.username=sfnode\nleaf.segment.password=${DB_PASSWORD}\nleaf.segment.pool=5\n")
	bare := newShell(t)
	sh := bare.with("ENSEMBLE="+shared.Server(t).Addr()+tree.chroot, "DB_PASSWORD="+password)
	flags := []string{"--leaf-config", properties, "--workers", "512-1023", "--zk-auth-file", saved(t, "digest:sfnode:"+password)}

	beside := sh.serve(flags...)
	beside.awaitLog(`"leaf.segment.pool" is not a key`)
	require.GreaterOrEqual(t, workerOf(t, beside.id()), 512)
	require.Equal(t, "101", beside.body("/api/segment/get/user"))
	require.Equal(t, "102", beside.body("/api/segment/get/user.id"))
	beside.await("/api/segment/get/pay.refund", http.StatusInternalServerError, `\"pay\" and \"pay.refund\" both exist`)
	require.Equal(t, "501", beside.body("/api/segment/get/pay.refund/"))
	beside.await("/api/segment/get/blank", http.StatusInternalServerError, "max_id is NULL")
	require.Equal(t, before, tree.stats("/snowflake"))
	tree.register("leaf-1:8080") // our credentials have not locked Leaf out

	settings := sh.ok(append([]string{"leaf-settings"}, flags...)...)
	require.NotContains(t, settings, "leaf-config")
	require.Contains(t, settings, "leaf-keys: true")
	_, err = db.ExecContext(t.Context(), "DELETE FROM leaf_alloc WHERE biz_tag = 'pay.refund'")
	require.NoError(t, err)
	after := bare.serve("--config", saved(t, settings))
	require.Equal(t, 2, bare.status("--config", saved(t, settings)).Live)
	next, err := strconv.Atoi(after.body("/api/segment/get/user.id"))
	require.NoError(t, err)
	require.Greater(t, next, 110)
	status, refusal := after.get("/api/segment/get/pay.refund")
	require.Equal(t, http.StatusInternalServerError, status, refusal)
	require.Contains(t, refusal, "rewound", "pay must not stand in for a counter that vanished")

	sh.with("DB_PASSWORD="+password+" ").fails("ends with white space", "segment", "list", "--leaf-config", properties)
	sh.fails(`"leaf.jdbc.uri" is not a key`, "serve", "--leaf-config", saved(t, "leaf.jdbc.uri=jdbc:mysql://"+server.Addr()+"/sfnode"))
	sh.fails("names no ZooKeeper", "leaf-settings", "--leaf-config", saved(t, "leaf.segment.enable=false"))
}

func TestAKeyIsShortenedOnlyWhenAskedAndNeverAfterADeletion(t *testing.T) {
	t.Parallel()
	sh := newShell(t).with("SFNODE_DATA_DIR=" + t.TempDir())
	sh.ok("segment", "create", "pay", "--start", "1")
	sh.ok("segment", "create", "pay.item", "--start", "1")
	sh.ok("segment", "delete", "pay.item")
	for _, leafKeys := range []bool{false, true} {
		d := sh.serve("--leaf-keys=" + strconv.FormatBool(leafKeys))
		status, body := d.get("/api/segment/get/pay.item")
		require.Equal(t, http.StatusInternalServerError, status, body)
		require.Contains(t, body, "deleted")
		status, body = d.get("/api/segment/get/pay.itme")
		require.Equal(t, leafKeys, status == http.StatusOK, body)
		d.stop()
	}
}
