package zkfacts

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/coordinator"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/node"
)

var (
	openACL = zk.WorldACL(zk.PermAll)
	shared  = fixture.SharedZooKeeper{Config: testbed.ZKConfig{Seed: append(seededCluster("ceiling", 8),
		testbed.Znode{Path: "/sfnode/ceiling/members", Counter: math.MaxInt32 - 1},
		testbed.Znode{Path: "/sfnode/versions/highest", Version: math.MaxInt32},
		testbed.Znode{Path: "/sfnode/versions/set", Version: -1},
		testbed.Znode{Path: "/sfnode/versions/deleted", Version: -1},
		testbed.Znode{Path: "/last", Version: -1},
	)}}
)

func TestMain(m *testing.M) {
	fixture.SideBySide(6)
	os.Exit(shared.Run(m))
}

// server returns the address of the server that the tests share.
func server(t *testing.T) string {
	t.Helper()
	return shared.Server(t).Addr()
}

func seededCluster(name string, workers int) []testbed.Znode {
	settings := fmt.Appendf(nil, `{"format":1,"layout":"twitter","workers":{"first":0,"last":%d}}`, workers-1)
	root := "/sfnode/" + name
	return []testbed.Znode{{Path: root, Data: settings}, {Path: root + "/members"}, {Path: root + "/workers"}, {Path: root + "/nodes"}}
}

func tryJoin(t *testing.T, addr, cluster string, options ...node.Option) (*node.Node, error) {
	n, err := node.JoinContext(fixture.Context(t), []string{addr}, append(options, node.WithAllowOverlap(), node.WithCluster(cluster), node.WithName(rand.Text()))...)
	if err == nil {
		t.Cleanup(func() { _ = n.Close() })
	}
	return n, err
}

func join(t *testing.T, addr, cluster string, options ...node.Option) *node.Node {
	t.Helper()
	n, err := tryJoin(t, addr, cluster, options...)
	require.NoError(t, err)
	return n
}

func openStore(t *testing.T, config coordinator.Config, addrs ...string) *coordinator.Store {
	t.Helper()
	store, err := coordinator.Open(addrs, config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

// newRecord stores "old" under a new key, at version 1.
func newRecord(t *testing.T, store *coordinator.Store) (key string) {
	t.Helper()
	cluster := rand.Text()
	key = cluster + "/workers/0"
	require.Zero(t, awaitGet(t, store, key).Version)
	require.NoError(t, store.Swap(t.Context(), cluster, 0, []byte("{}")))
	require.NoError(t, store.Swap(t.Context(), key, 0, []byte("old")))
	return key
}

// awaitGet reads through a connection that may have just been broken.
func awaitGet(t *testing.T, store *coordinator.Store, key string) (entry lease.Entry) {
	t.Helper()
	fixture.Eventually(t, func() (err error) {
		entry, err = store.Get(t.Context(), key)
		return err
	})
	return entry
}

func children(t *testing.T, conn *zk.Conn, path string) []string {
	t.Helper()
	names, _, err := conn.Children(path)
	require.NoError(t, err)
	return names
}

func awaitMembers(t *testing.T, conn *zk.Conn, cluster string, want int) {
	t.Helper()
	fixture.Eventually(t, func() error {
		names, _, err := conn.Children("/sfnode/" + cluster + "/members")
		if err == nil && len(names) != want {
			err = fmt.Errorf("the members are %q, want %d", names, want)
		}
		return err
	})
}

// awaitRecordOf waits until the stored record of n's worker ID is n's own.
func awaitRecordOf(t *testing.T, conn *zk.Conn, n *node.Node) (record lease.Record) {
	t.Helper()
	status := n.Status()
	fixture.Eventually(t, func() error {
		data, _, err := conn.Get(fmt.Sprintf("/sfnode/%s/workers/%d", status.Cluster, status.WorkerID))
		if err == nil {
			err = json.Unmarshal(data, &record)
		}
		if err == nil && record.Name != status.Name {
			err = fmt.Errorf("the record is %s", data)
		}
		return err
	})
	return record
}
