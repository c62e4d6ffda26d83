package daemon_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// examinedTree is a chroot on the shared server.
type examinedTree struct {
	t      *testing.T
	conn   *zk.Conn
	chroot string
}

func newExaminedTree(t *testing.T) (shell, examinedTree) {
	address := shared.Server(t).Addr()
	tree := examinedTree{t, fixture.Conn(t, address), newChroot()}
	return newShell(t).with("SFNODE_ZK=" + address + tree.chroot), tree
}

// snapshot holds each znode's Stat, which changes with its data, its ACL and its children.
func (e examinedTree) snapshot() string {
	var text strings.Builder
	for queue := []string{e.chroot}; len(queue) > 0; queue = queue[1:] {
		names, stat, err := e.conn.Children(queue[0])
		if errors.Is(err, zk.ErrNoNode) {
			continue
		}
		require.NoError(e.t, err)
		fmt.Fprintf(&text, "%s %+v\n", queue[0], *stat)
		for _, name := range slices.Sorted(slices.Values(names)) {
			queue = append(queue, queue[0]+"/"+name)
		}
	}
	return text.String()
}

func (e examinedTree) put(path, data string) {
	_, err := e.conn.Create(e.chroot+path, []byte(data), 0, zk.WorldACL(zk.PermAll))
	if errors.Is(err, zk.ErrNodeExists) {
		_, err = e.conn.Set(e.chroot+path, []byte(data), -1)
	}
	require.NoError(e.t, err)
}

func TestDoctorOnZooKeeper(t *testing.T) {
	t.Parallel()
	sh, tree := newExaminedTree(t)
	first := sh.doctorLeaving(tree.snapshot).passes().has("warning", "cluster", "would create").
		has("warning", "acls", "no credentials").all("unknown", "durability", "clock")
	if testbed.ZKBefore("3.5.5") {
		first.has("warning", "version", "ZOOKEEPER-3127")
	} else {
		first.has("ok", "version", "standalone")
	}

	sh.ok("cluster", "init", "--workers", "0-4")
	sh.ok("segment", "create", "orders")
	sh.ok("sequence", "create", "invoices")
	sh.doctorLeaving(tree.snapshot).passes().all("ok", "store", "credentials", "cluster", "fence", "pool", "counters", "sequences").
		has("warning", "acls", tree.chroot+"/sfnode/default").has("unknown", "clock", "no running node")
	sh.doctor("--layout", "sonyflake").has("failure", "cluster", "layout given")

	inAnHour := time.Now().Add(time.Hour).UnixMilli()
	reserve := func(worker int) {
		tree.put(fmt.Sprint("/sfnode/default/workers/", worker), fmt.Sprintf(`{"token":"x","name":"dead","until":%d}`, inAnHour))
	}
	for worker := range 4 {
		reserve(worker)
	}
	sh.doctor().passes().has("warning", "pool", "1 of 5")
	sh.doctor("--worker-id", "4").has("ok", "pool", "4 is free")
	sh.doctor("--worker-id", "3").has("failure", "pool", `reserved by "dead"`)
	sh.doctor("--worker-id", "5").has("failure", "pool", "outside")

	reserve(4)
	sh.ok("cluster", "fence")
	tree.put("/sfnode/default/nodes/hasty", fmt.Sprintf(`{"timestamp":%d}`, inAnHour))
	tree.put("/sfnode/default/sequences/invoices/sfnode-mark", `{"format":1,"rewound":77}`)
	tree.put("/sfnode/default/segments/orders", "{")
	sh.doctorLeaving(tree.snapshot, "--name", "hasty").has("failure", "pool", "0 of 5").has("failure", "fence", "no node may join").
		has("failure", "clock", "has already been at").has("failure", "sequences", "invoices: it went backwards after it had reached 77").
		has("failure", "counters", "orders: ")

	down := fixture.Proxy(t, shared.Server(t).Addr())
	down.Cut()
	sh.doctor("--zk", down.Addr()+","+shared.Server(t).Addr()+newChroot()).passes().has("warning", "version", down.Addr())
}

func TestDoctorOnZooKeeperCredentials(t *testing.T) {
	t.Parallel()
	sh, tree := newExaminedTree(t)
	sh.ok("cluster", "init", "--zk-auth", "digest:ids:"+doctorSecret)
	sh.doctorLeaving(tree.snapshot, "--zk-auth", "digest:ids:"+doctorSecret).passes().all("ok", "credentials", "acls")
	sh.doctorLeaving(tree.snapshot, "--zk-auth", "digest:ids:not-"+doctorSecret).has("failure", "credentials", "probably wrong")
	sh.doctorLeaving(tree.snapshot).has("failure", "credentials", "no credentials")
	sh.doctorLeaving(tree.snapshot, "--cluster", "new").has("failure", "credentials", tree.chroot+"/sfnode: ")
}

func TestDoctorOnLeafAndOtherClusters(t *testing.T) {
	t.Parallel()
	sh, leaf := besideLeaf(t)
	tree := examinedTree{t, leaf.conn, leaf.chroot}
	sh.doctorLeaving(tree.snapshot).passes().has("warning", "leaf", "no Leaf node has registered")
	leaf.register("10.0.0.1:2181")
	sh.doctorLeaving(tree.snapshot).has("failure", "leaf", "overlaps Leaf's worker IDs")
	sh.doctorLeaving(tree.snapshot, "--workers", "512-1023").passes().has("ok", "leaf", "headroom of 511")

	unaware := newShell(t).with("SFNODE_ZK=" + shared.Server(t).Addr() + leaf.chroot)
	unaware.doctor().passes().has("warning", "leaf", "Leaf has reached")
	// Other tests' clusters share the server, but none has worker IDs this high.
	unaware = unaware.with("SFNODE_LAYOUT=sonyflake", "SFNODE_WORKERS=60000-60009")
	unaware.ok("cluster", "init")
	unaware.doctor("--cluster", "typo").passes().has("warning", "overlap", leaf.chroot+"/sfnode/default (60000-60009)")
}

func TestDoctorOnAClusterThatOnlyTheJournalRemembers(t *testing.T) {
	t.Parallel()
	sh, tree := newExaminedTree(t)
	sh = sh.with("SFNODE_DATA_DIR=" + t.TempDir())
	d := sh.serve()
	d.await("/readyz", http.StatusOK, "")
	d.stop()
	require.NoError(t, testbed.DeleteAll(tree.conn, tree.chroot+"/sfnode"))
	sh.doctorLeaving(tree.snapshot).has("failure", "cluster", "the store has lost data")
}
