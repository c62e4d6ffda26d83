package zookeeper_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/node"
)

func TestNoNodeCreatesAClusterOnTheWorkerIDsOfANeighbour(t *testing.T) {
	t.Parallel()
	config := shared.Config
	config.Seed = []testbed.Znode{
		{Path: "/ids/sfnode/default", Data: []byte(`{"format":1,"layout":"twitter","workers":{"first":100,"last":199},` +
			`"leavingWorkers":[{"first":200,"last":209}],"addingWorkers":[{"first":210,"last":219}]}`)},
		{Path: "/snowflake/app/forever", Counter: 2},
		{Path: "/snowflake/app/forever/10.0.0.1:8080-0000000001"},
		{Path: "/team/cosid/shop/__counter", Data: []byte{0, 0, 0, 5}},
		{Path: "/team/cosid/shop.orders", Data: []byte{0, 0, 0, 0, 0, 0, 3, 0}},
	}
	server := fixture.ZooKeeper(t, config).Addr() // of its own, so that the search sees no other test
	inChroot := func(root string) tree { return tree{t, server, root} }

	typos := []struct {
		chroot, cluster string
		worker          int
		neighbour       string
	}{
		{"/ids", "defualt", 199, "/ids/sfnode/default (100-199)"},
		{"/idz", "default", 100, "/ids/sfnode/default (100-199)"},
		{"", "default", 205, "/ids/sfnode/default (200-209)"},
		{"/a/b/c/d", "default", 215, "/ids/sfnode/default (210-219)"},
		{"/idz", "default", 1, "/snowflake/app/forever (0-1)"},
		{"/idz", "default", 4, "/team/cosid/shop (0-4)"},
	}
	inParallel(t, len(typos), len(typos), func(i int) error {
		typo := typos[i]
		_, err := node.JoinContext(fixture.Context(t), inChroot(typo.chroot).addrs(), node.WithCluster(typo.cluster), node.WithWorkers(typo.worker, typo.worker))
		assert.ErrorIs(t, err, node.ErrRefused)
		for _, phrase := range []string{typo.neighbour, "cluster name", "--workers", "--allow-overlap"} {
			assert.ErrorContains(t, err, phrase)
		}
		return nil
	})
	assert.Empty(t, inChroot("/idz").dump(), "a refusal creates nothing")

	// A journal outlasts its cluster, whose worker IDs are another's by now.
	dir, deleted := node.WithStateDir(t.TempDir()), inChroot("/deleted")
	require.NoError(t, deleted.join(dir, node.WithWorkers(100, 100)).Close())
	deleted.wipe()
	_, err := node.JoinContext(fixture.Context(t), deleted.addrs(), dir)
	require.ErrorContains(t, err, "could issue the same IDs as /ids/sfnode/default (100-199)")

	apart, err := node.JoinContext(fixture.Context(t), inChroot("/apart").addrs(), node.WithWorkers(5, 99))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, apart.Close()) })

	log := &logBook{}
	inChroot("/allowed").join(log.option(), node.WithAllowOverlap(), node.WithWorkers(99, 100))
	assert.Contains(t, log.await(t, "created a new cluster"), `overlaps="/apart/sfnode/default (5-99), /ids/sfnode/default (100-199)"`)

	// The cluster has an overlap by now, and its node still puts it back.
	conn := fixture.Conn(t, server)
	fixture.Eventually(t, func() error { return testbed.DeleteAll(conn, "/apart") })
	fixture.Eventually(t, func() error {
		_, _, err := conn.Get("/apart/sfnode/default")
		return err
	})
}
