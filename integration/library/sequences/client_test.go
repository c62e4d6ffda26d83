package sequences

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/sequencezk"
)

func TestClientServesAndListsManySequencesOnOneConnection(t *testing.T) {
	t.Parallel()
	addr, directory := shared(t).Addr(), freshPath()
	proxy := fixture.Proxy(t, addr)
	client := connect(t, proxy.Addr())
	assert.Zero(t, proxy.Accepted(), "Connect did I/O")
	wantList(t, client, directory)

	fixture.Must(t, client.Create(t.Context(), directory+"/orders"))
	fixture.Must(t, client.Create(t.Context(), directory+"/invoices"))
	conn := fixture.Conn(t, addr)
	createZnode(t, conn, directory+"/by-hand", zk.FlagPersistent)
	createZnode(t, conn, directory+"/passing", zk.FlagEphemeral)
	orders, invoices := openOn(t, client, directory+"/orders"), openOn(t, client, directory+"/invoices")
	wantFill(t, orders, 1, 10)
	wantNext(t, invoices, 1)
	wantList(t, client, directory, info("by-hand", 1), info("invoices", 2), info("orders", 11))

	orders.Close()
	wantNoIDs(t.Context(), t, orders, sequencezk.ErrClosed)
	wantNext(t, invoices, 2)
	wantNext(t, openOn(t, client, directory+"/orders"), 11)
	got := proxy.Accepted()
	assert.EqualValues(t, 1, got)

	client.Close()
	wantNoIDs(t.Context(), t, invoices, sequencezk.ErrClosed)
	_, openErr := client.Open(t.Context(), directory+"/orders")
	_, listErr := client.List(t.Context(), directory)
	for _, err := range []error{openErr, listErr, client.Create(t.Context(), directory+"/late")} {
		require.ErrorIs(t, err, sequencezk.ErrClosed)
	}
}

func TestCreateNeverLeavesAClusterWithoutItsSettings(t *testing.T) {
	t.Parallel()
	addr, chroot := shared(t).Addr(), freshPath()
	client := connect(t, addr+chroot)
	const path = "/sfnode/shop/sequences/orders"
	require.ErrorIs(t, client.Create(t.Context(), path), sequencezk.ErrNotFound)
	require.ErrorIs(t, client.Create(t.Context(), "/sfnode/shop"), sequencezk.ErrRefused)

	member, err := node.Join([]string{addr + chroot}, node.WithCluster("shop"), node.WithAllowOverlap())
	fixture.Must(t, err)
	defer member.Close()
	fixture.Must(t, client.Create(t.Context(), path))
	wantNext(t, openOn(t, client, path), 1)
	wantNext(t, open(t, addr, chroot+path), 2)
}

func TestBadArgumentsAreRefused(t *testing.T) {
	t.Parallel()
	addr, good := created(t)
	ephemeral := createZnode(t, fixture.Conn(t, addr), freshPath(), zk.FlagEphemeral)
	for _, path := range []string{"", "/", "orders", good + "/", "/a//b", "/a/../b", "/a\nb"} {
		_, err := sequencezk.Open([]string{addr}, path)
		require.ErrorIs(t, err, sequencezk.ErrRefused)
		require.ErrorIs(t, sequencezk.Create([]string{addr}, path), sequencezk.ErrRefused)
	}
	_, noAddress := sequencezk.Open(nil, good)
	_, badTimeout := sequencezk.Open([]string{addr}, good, sequencezk.WithZKSessionTimeout(-time.Second))
	_, notPersistent := sequencezk.Open([]string{addr}, ephemeral)
	for _, err := range []error{
		noAddress, badTimeout, notPersistent,
		sequencezk.Create([]string{addr}, ephemeral+"/a"), sequencezk.Create([]string{addr}, ephemeral+"/a/b"),
	} {
		require.ErrorIs(t, err, sequencezk.ErrRefused)
	}
}

func TestOnlyTheCreatorsCredentialsDraw(t *testing.T) {
	t.Parallel()
	addr, path := shared(t).Addr(), freshPath()
	owner := sequencezk.WithZKAuth("digest:shop:right")
	fixture.Must(t, sequencezk.Create([]string{addr}, path, owner))
	wantNoIDs(t.Context(), t, open(t, addr, path), sequencezk.ErrRefused)
	_, err := open(t, addr, path, sequencezk.WithZKAuth("digest:shop:hunter2")).Next(t.Context())
	require.ErrorIs(t, err, sequencezk.ErrRefused)
	assert.NotContains(t, err.Error(), "hunter2")
	wantFill(t, open(t, addr, path, owner), 1, 5)
}

func TestMutualTLS(t *testing.T) {
	t.Parallel()
	fixture.NeedZooKeeperSince(t, "3.5", "TLS")
	server := fixture.ZooKeeper(t, testbed.ZKConfig{TLS: testbed.MutualTLS, Seed: []testbed.Znode{{Path: "/orders", Counter: 1}}})
	var sequence *sequencezk.Sequence
	fixture.Eventually(t, func() (err error) { // a JVM's first handshake is slow
		sequence, err = sequencezk.Open([]string{server.TLSAddr()}, "/orders", sequencezk.WithZKTLS(server.Certs().MutualConfig()))
		return err
	})
	defer sequence.Close()
	ids := make([]int64, 1000) // from 1, unless a slow JVM makes the client try again
	fixture.Eventually(t, func() error { return sequence.Fill(t.Context(), ids) })
	require.Positive(t, ids[0])
	require.IsIncreasing(t, ids)
	_, err := sequencezk.Open([]string{server.TLSAddr()}, "/orders", sequencezk.WithZKTLS(fixture.Certs(t).MutualConfig()))
	require.ErrorIs(t, err, sequencezk.ErrRefused)
}

func TestStoredFormatOpens(t *testing.T) {
	t.Parallel()
	stored, err := os.ReadFile("testdata/znodes.json")
	fixture.Must(t, err)
	var seed []testbed.Znode
	fixture.Must(t, json.Unmarshal(stored, &seed))
	client := connect(t, fixture.ZooKeeper(t, testbed.ZKConfig{Seed: seed}).Addr())

	const directory = "/sfnode/shop/sequences"
	// The counter of "used" is past 2^30, where Stat.Cversion turns negative.
	wantList(t, client, directory, info("new", 1), info("used", 1_500_000_001))
	wantNext(t, openOn(t, client, directory+"/new"), 1)
	wantNext(t, openOn(t, client, directory+"/used"), 1_500_000_001)
}

func info(name string, next int64) sequencezk.Info {
	return sequencezk.Info{Name: name, Next: next, Remaining: sequencezk.MaxID - next + 1}
}

func wantList(t *testing.T, client *sequencezk.Client, directory string, want ...sequencezk.Info) {
	t.Helper()
	got, err := client.List(t.Context(), directory)
	require.NoError(t, err)
	require.Equal(t, append([]sequencezk.Info{}, want...), got)
}
