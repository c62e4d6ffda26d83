package segments

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	zookeeper "github.com/go-zookeeper/zk"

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
				if ends[i] = record.Next; err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		if slices.Sort(ends); !slices.Equal(ends, []int64{2, 3, 4, 5, 6, 7}) {
			t.Fatalf("six advances across the wrap ended at %v", ends)
		}
	}
}

func noCluster(t *testing.T, server *testbed.ZooKeeper) {
	ctx, address := fixture.Context(t), server.Addr()+"/nocluster"
	source := newSource(t, []string{address})
	wantError(t, source.Create(ctx, orders, 1, 10), segment.ErrRefused)
	_, err := source.Counter(ctx, orders)
	wantError(t, err, segment.ErrNotFound)
	if infos, err := source.List(ctx); err != nil || len(infos) != 0 {
		t.Errorf("List = %v, %v; want nothing", infos, err)
	}
	if exists, _, err := fixture.Conn(t, server.Addr()).Exists("/nocluster"); err != nil || exists {
		t.Fatalf("Exists = %t, %v; an empty cluster znode would keep nodes from joining", exists, err)
	}
}

func znodesByHand(t *testing.T, server *testbed.ZooKeeper) {
	const directory = "/hand/sfnode/default/segments/"
	ctx, address, conn := fixture.Context(t), server.Addr()+"/hand", fixture.Conn(t, server.Addr())
	create(t, 10, address)
	source := newSource(t, []string{address})
	_, err := source.Counter(ctx, "eu/b")
	wantError(t, err, segment.ErrNotFound)
	for _, child := range []string{"eu%2Fb", "not:escaped"} {
		_, err = conn.Create(directory+child, []byte(`{"format":1,"next":500}`), 0, zookeeper.WorldACL(zookeeper.PermAll))
		fixture.Must(t, err)
	}
	counter, err := source.Counter(ctx, "eu/b")
	fixture.Must(t, err)
	if id := draw(t, counter, 1)[0]; id != 500 {
		t.Errorf("the first ID is %d, want 500", id)
	}
	if data, _, err := conn.Get(directory + "eu%2Fb"); err != nil || string(data) != `{"format":1,"next":1500,"step":1000}` {
		t.Errorf("the znode holds %s, %v", data, err)
	}
	want := []segment.Info{{Name: "eu/b", Next: 1500, Step: 1000, Stores: 1}, {Name: orders, Next: 1, Step: 10, Stores: 1}}
	if infos, err := source.List(ctx); err != nil || !slices.Equal(infos, want) {
		t.Errorf("List = %v, %v; want %v", infos, err, want)
	}

	_, err = conn.Set(directory+"eu%2Fb", []byte(`{"format":1,"next":500}`), -1)
	fixture.Must(t, err)
	wantError(t, counter.Fill(ctx, make([]int64, 2000)), segment.ErrRewound)

	_, err = conn.Set(directory+"eu%2Fb", []byte("5"), -1)
	fixture.Must(t, err)
	infos, err := source.List(ctx)
	if err != nil || len(infos) != 2 || infos[1] != want[1] {
		t.Fatalf("with one znode damaged, List = %v, %v", infos, err)
	}
	wantError(t, infos[0].Damage, segment.ErrRefused)
}

func tlsAndCredentials(t *testing.T, server *testbed.ZooKeeper) {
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
		wantError(t, err, segment.ErrRefused)
		wantError(t, other.Create(ctx, "other", 1, 10), segment.ErrRefused)
	}
	if record, err := owner.Advance(ctx, orders, 10); err != nil || record.Next != 11 {
		t.Errorf("Advance = %+v, %v; want 11", record, err)
	}
}
