package daemon_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// leafTree stands for the nodes of a Leaf installation, under a chroot of its own.
type leafTree struct {
	t            *testing.T
	conn         *zk.Conn
	chroot, name string
}

// besideLeaf returns a shell whose commands have Leaf's properties, and nothing else.
func besideLeaf(t *testing.T) (shell, leafTree) {
	address := shared.Server(t).Addr()
	tree := leafTree{t, fixture.Conn(t, address), newChroot(), "com.example.leaf"}
	properties := "leaf.name=com.example.leaf\r\nleaf.segment.enable=false\r\nleaf.snowflake.enable=true\r\n" +
		"leaf.snowflake.zk.address=" + address + tree.chroot + "\r\nleaf.snowflake.port=2181\r\n"
	return newShell(t).with("SFNODE_LEAF_CONFIG=" + saved(t, properties)), tree
}

// register adds a node as Leaf does, so its worker ID is the number of those before it.
func (l leafTree) register(address string) {
	l.t.Helper()
	path := ""
	for _, part := range []string{l.chroot, "/snowflake", "/" + l.name, "/forever"} {
		path += part
		if _, err := l.conn.Create(path, nil, 0, zk.WorldACL(zk.PermAll)); err != nil {
			require.ErrorIs(l.t, err, zk.ErrNodeExists)
		}
	}
	_, err := l.conn.Create(path+"/"+address+"-", []byte(`{"timestamp":1}`), zk.FlagSequence, zk.WorldACL(zk.PermAll))
	require.NoError(l.t, err)
}

// named is the tree of another application in the same ensemble.
func (l leafTree) named(name string) leafTree {
	l.name = name
	return l
}

// prune registers count addresses and deletes them, as operators do with dead ones.
func (l leafTree) prune(count int) {
	l.t.Helper()
	dead := l.chroot + "/snowflake/" + l.name + "/forever/dead"
	pair := []any{&zk.CreateRequest{Path: dead, Acl: zk.WorldACL(zk.PermAll)}, &zk.DeleteRequest{Path: dead, Version: -1}}
	_, err := l.conn.Multi(slices.Repeat(pair, count)...)
	require.NoError(l.t, err)
}

// stats returns the versions of every znode from path down, which any write would change.
func (l leafTree) stats(path string) map[string]zk.Stat {
	l.t.Helper()
	children, stat, err := l.conn.Children(l.chroot + path)
	require.NoError(l.t, err)
	all := map[string]zk.Stat{path: *stat}
	for _, child := range children {
		for below, stat := range l.stats(path + "/" + child) {
			all[below] = stat
		}
	}
	return all
}

func TestARangeThatOverlapsLeafIsRefusedAndTheSuggestionWorks(t *testing.T) {
	t.Parallel()
	sh, tree := besideLeaf(t)
	for i := range 3 {
		tree.register(fmt.Sprint("leaf-", i, ":8080"))
	}
	before := tree.stats("/snowflake")

	sh.fails("overlaps Leaf's worker IDs [0, 1, 2]", "cluster", "init")
	sh.fails("overlaps Leaf's worker IDs [2]", "serve", "--workers", "2-9")
	sh.fails("other bits than Leaf", "serve", "--layout", "js53", "--workers", "64-127")
	suggestion := regexp.MustCompile(`use (--workers \S+)`).FindStringSubmatch(sh.fails("overlaps", "serve"))
	require.NotNil(t, suggestion)
	sh.fails("does not exist", "cluster", "status")

	d := sh.serve(strings.Fields(suggestion[1])...)
	id := d.body("/api/snowflake/get/orders")
	require.Contains(t, d.body("/decodeSnowflakeId?snowflakeId="+id), fmt.Sprintf(`"workerId":"%d"`, workerOf(t, d.id())))
	require.GreaterOrEqual(t, workerOf(t, d.id()), 512)
	d.await("/api/segment/get/orders", http.StatusInternalServerError, "turned off")
	d.stop()
	require.Equal(t, before, tree.stats("/snowflake"))
}

const leafHeadroom = "sfnode_leaf_headroom_worker_ids"

func TestTheCounterOfEveryLeafTreeDecidesTheRangeAndTheHeadroom(t *testing.T) {
	t.Parallel()
	sh, tree := besideLeaf(t)
	tree.register("leaf-0:8080")
	other := tree.named("billing")
	other.register("billing-0:8080")
	other.prune(599)

	sh.fails("holds 600, the worker ID of the next Leaf node at "+tree.chroot+"/snowflake/billing/forever; use --workers 812-1023",
		"cluster", "init", "--workers", "512-1023")
	sh.fails("is not above the worker IDs that Leaf has handed out", "cluster", "init", "--workers", "512-599")
	d := sh.serve("--workers", "812-1023")
	d.awaitMetric(leafHeadroom, 212)
	other.register("billing-1:8080")
	require.Contains(t, tree.stats("/snowflake/billing"), "/snowflake/billing/forever/billing-1:8080-0000000600")
	d.await("/", http.StatusOK, "headroom of 211 new addresses; its next worker ID is 601")
	d.awaitMetric(leafHeadroom, 211)
	require.Regexp(t, `\nLeaf: +headroom of 211 .*/snowflake/billing/forever\n`, sh.ok("cluster", "status"))
	require.Contains(t, sh.ok("cluster", "status", "--json"), `"leaf":{"headroom":211,`)

	other.prune(220)
	d.awaitMetric(leafHeadroom, 0)
	sh.serve().awaitLog("the next new Leaf node will get a worker ID of this cluster")
}

func TestADaemonThatWasNotToldAboutLeafShowsIt(t *testing.T) {
	t.Parallel()
	_, tree := besideLeaf(t)
	sh := newShell(t).with("SFNODE_ZK=" + shared.Server(t).Addr() + tree.chroot)
	sh.ok("cluster", "init")
	require.NotContains(t, sh.ok("cluster", "status"), "Leaf")
	tree.register("leaf-0:8080")

	d := sh.serve("--no-create")
	d.awaitLog("Leaf has handed out worker IDs of this cluster")
	d.awaitMetric(leafHeadroom, 0)
	d.await("/", http.StatusOK, "worker IDs [0] at")
	require.Contains(t, sh.ok("cluster", "status"), "holds this cluster's worker IDs [0] at "+tree.chroot+"/snowflake/com.example.leaf/forever")
}

func TestBeforeAnyLeafNodeTheLowWorkerIDsAreLeftToIt(t *testing.T) {
	t.Parallel()
	sh, _ := besideLeaf(t)
	require.Contains(t, sh.ok("cluster", "init"), "worker IDs 512-1023")
	sh.serve().awaitLog("no Leaf node has registered")
}

func TestALeafNodeThatAppearsLaterStopsTheDaemonWhoseWorkerIDItTakes(t *testing.T) {
	t.Parallel()
	sh, tree := besideLeaf(t)
	displaced, spared := sh.serve("--workers", "1-9", "--worker-id", "1"), sh.serve("--worker-id", "9")
	tree = tree.named("started-later")
	tree.register("leaf-0:8080")
	displaced.awaitLog("the next new Leaf node will get a worker ID of this cluster")
	displaced.id()

	tree.register("leaf-1:8080")
	require.Equal(t, 1, fixture.ExitCode(t, displaced.Process))
	require.Contains(t, displaced.Stderr(), "with this node's worker ID, 1")
	spared.awaitLog("Leaf has grown into")
	spared.id()
	sh.fails("sfnode cluster resize --workers", "serve")
}

func TestLeafsJDBCSettingsLeadToItsTable(t *testing.T) {
	t.Parallel()
	server := fixture.MariaDB(t, testbed.ServerConfig{Password: password + `@/#%\`})
	connector, err := mysql.NewConnector(&mysql.Config{
		User: "sfnode", Passwd: password + `@/#%\`, Net: "tcp", Addr: server.Addr(), DBName: "sfnode", AllowNativePasswords: true,
	})
	require.NoError(t, err)
	db := sql.OpenDB(connector)
	defer db.Close()
	execute := func(statement string) {
		_, err := db.ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}
	execute(`CREATE TABLE leaf_alloc (biz_tag varchar(128) PRIMARY KEY, max_id bigint NOT NULL DEFAULT 1, step int NOT NULL,
		description varchar(256), update_time timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP)`)
	execute("INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES ('orders', 4001, 2000)")

	sh := newShell(t).with("SFNODE_LEAF_CONFIG=" + saved(t, "leaf.snowflake.enable=false\nleaf.segment.enable=true\n"+
		"leaf.jdbc.url=jdbc:mysql://"+server.Addr()+"/sfnode?useUnicode=true&characterEncoding=utf8&useSSL=false\n"+
		"leaf.jdbc.username=sfnode\nleaf.jdbc.password="+password+`@/#%\\`))
	d := sh.serve()
	require.Equal(t, "4001", d.body("/api/segment/get/orders"))
	require.Equal(t, "4002", d.body("/v1/segment/orders"))
	d.await("/api/snowflake/get/orders", http.StatusInternalServerError, "turned off")
	d.await("/api/segment/get/refunds", http.StatusInternalServerError, "not_found")
	execute("INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES ('refunds', 1, 10)")
	require.Equal(t, "1", d.body("/api/segment/get/refunds"))
	require.Regexp(t, `\norders +6001 +2000 `, sh.ok("segment", "list"))
	d.await("/cache", http.StatusOK, "refunds")

	const storeUp = `sfnode_segment_store_up{name="orders"}`
	d.awaitMetric(storeUp, 1)
	sh.fails("Access denied", "serve", "--segment-store", "mysql://sfnode:wrong@"+server.Addr()+"/sfnode")

	require.NoError(t, server.Kill(t.Context()))
	d.await("/db", http.StatusOK, "could not be read")
	d.awaitMetric(storeUp, 0) // the alert must not wait for the buffer to run low
	d.body("/readyz")
	require.Equal(t, "4003", d.body("/api/segment/get/orders"))
	require.NotContains(t, d.body("/")+d.Output(), password)
}
