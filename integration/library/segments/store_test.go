package segments

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	zookeeper "github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/segment/segmenttest"
	"github.com/sfnode/sfnode/store/zk"
)

// wrapping is how many counters start with a data version just short of -1.
const wrapping = 12

func TestOneServer(t *testing.T) {
	t.Parallel()
	var seed []testbed.Znode
	for i := range wrapping {
		seed = append(seed, testbed.Znode{
			Path: fmt.Sprint("/wrap/sfnode/default/segments/", i), Data: []byte(`{"format":1,"next":1}`), Version: int32(-1 - i%2),
		})
	}
	server := fixture.ZooKeeper(t, testbed.ZKConfig{TLS: testbed.MutualTLS, Seed: seed})
	for name, test := range map[string]func(*testing.T, *testbed.ZooKeeper){
		"Suite":             suite,
		"VersionWrap":       versionWrap,
		"NoCluster":         noCluster,
		"ZnodesByHand":      znodesByHand,
		"TLSAndCredentials": tlsAndCredentials,
		"LostReply":         lostReply,
		"Outage":            outage,
		"SilentServer":      silentServer,
		"Interleaved":       interleaved,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, server)
		})
	}
}

func suite(t *testing.T, server *testbed.ZooKeeper) {
	initCluster(t, server.Addr(), zk.Config{})
	segmenttest.Run(t, func(t *testing.T) segment.Store { return openStore(t, server.Addr(), zk.Config{}) })
}

func versionWrap(t *testing.T, server *testbed.ZooKeeper) {
	ctx := fixture.Context(t)
	var stores [6]*zk.Counters
	for i := range stores {
		stores[i] = openStore(t, server.Addr()+"/wrap", zk.Config{})
		_, err := stores[i].List(ctx)
		fixture.Must(t, err)
	}
	for name := range wrapping {
		ends := make([]int64, len(stores))
		var writers sync.WaitGroup
		for i, store := range stores {
			writers.Go(func() {
				record, err := store.Advance(ctx, fmt.Sprint(name), 1)
				ends[i] = record.Next
				assert.NoError(t, err)
			})
		}
		writers.Wait()
		slices.Sort(ends)
		require.Equal(t, []int64{2, 3, 4, 5, 6, 7}, ends)
	}
}

func noCluster(t *testing.T, server *testbed.ZooKeeper) {
	ctx, address := fixture.Context(t), server.Addr()+"/nocluster"
	source := newSource(t, []string{address})
	require.ErrorIs(t, source.Create(ctx, orders, 1, 10), segment.ErrRefused)
	_, err := source.Counter(ctx, orders)
	require.ErrorIs(t, err, segment.ErrNotFound)
	infos, err := source.List(ctx)
	require.NoError(t, err)
	require.Empty(t, infos)
	exists, _, err := fixture.Conn(t, server.Addr()).Exists("/nocluster")
	require.NoError(t, err)
	require.False(t, exists)
}

func znodesByHand(t *testing.T, server *testbed.ZooKeeper) {
	const directory = "/hand/sfnode/default/segments/"
	ctx, address, conn := fixture.Context(t), server.Addr()+"/hand", fixture.Conn(t, server.Addr())
	create(t, 10, address)
	source := newSource(t, []string{address})
	_, err := source.Counter(ctx, "eu/b")
	require.ErrorIs(t, err, segment.ErrNotFound)
	for _, child := range []string{"eu%2Fb", "not:escaped"} {
		_, err = conn.Create(directory+child, []byte(`{"format":1,"next":500}`), 0, zookeeper.WorldACL(zookeeper.PermAll))
		fixture.Must(t, err)
	}
	counter, err := source.Counter(ctx, "eu/b")
	fixture.Must(t, err)
	id := draw(t, counter, 1)[0]
	assert.EqualValues(t, 500, id)
	data, _, err := conn.Get(directory + "eu%2Fb")
	require.NoError(t, err)
	require.Equal(t, `{"format":1,"next":1500,"step":1000}`, string(data))
	want := []segment.Info{{Name: "eu/b", Next: 1500, Step: 1000, Stores: 1}, {Name: orders, Next: 1, Step: 10, Stores: 1}}
	infos, err := source.List(ctx)
	require.NoError(t, err)
	require.Equal(t, want, infos)

	_, err = conn.Set(directory+"eu%2Fb", []byte(`{"format":1,"next":500}`), -1)
	fixture.Must(t, err)
	require.ErrorIs(t, counter.Fill(ctx, make([]int64, 2000)), segment.ErrRewound)

	_, err = conn.Set(directory+"eu%2Fb", []byte("5"), -1)
	fixture.Must(t, err)
	infos, err = source.List(ctx)
	require.NoError(t, err)
	require.Len(t, infos, 2)
	want[1].Rewound = 1 // a loss belongs to the whole store
	require.Equal(t, want[1], infos[1])
	require.ErrorIs(t, infos[0].Damage, segment.ErrRefused)
}

func tlsAndCredentials(t *testing.T, server *testbed.ZooKeeper) {
	fixture.NeedZooKeeperSince(t, "3.5", "TLS")
	ctx, config := fixture.Context(t), zk.Config{Auth: "digest:sfnode:secret", TLS: server.Certs().MutualConfig()}
	// The chroot is open to all, so that only the counter's own ACL can refuse.
	initCluster(t, server.Addr()+"/secure", zk.Config{})
	owner := openStore(t, server.TLSAddr()+"/secure", config)
	fixture.Eventually(t, func() error { // a JVM's first handshake can outlast the client's patience
		_, err := owner.List(ctx)
		return err
	})
	fixture.Must(t, owner.Create(ctx, orders, 1, 10))
	for _, auth := range []string{"", "digest:sfnode:mistyped"} {
		other := openStore(t, server.Addr()+"/secure", zk.Config{Auth: auth})
		_, err := other.Advance(ctx, orders, 1)
		require.ErrorIs(t, err, segment.ErrRefused)
		require.ErrorIs(t, other.Create(ctx, "other", 1, 10), segment.ErrRefused)
	}
	record, err := owner.Advance(ctx, orders, 10)
	require.NoError(t, err)
	require.EqualValues(t, 11, record.Next)
}
