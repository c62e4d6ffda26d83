package segments

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/coordinator"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/store/zk"
)

const (
	clusterName = "default"
	orders      = "orders"
)

func initCluster(t *testing.T, address string, config zk.Config) {
	t.Helper()
	store, err := coordinator.Open([]string{address}, coordinator.Config(config))
	fixture.Must(t, err)
	defer store.Close()
	fixture.Eventually(t, func() error {
		_, err := cluster.Open(fixture.Context(t), store, clusterName, cluster.Expectation{AllowOverlap: true})
		return err
	})
}

func openStore(t *testing.T, address string, config zk.Config) *zk.Counters {
	t.Helper()
	store, err := zk.OpenCounters([]string{address}, clusterName, config)
	fixture.Must(t, err)
	t.Cleanup(func() { fixture.Must(t, store.Close()) })
	return store
}

func newSource(t *testing.T, addresses []string, options ...segment.Option) *segment.Source {
	t.Helper()
	var stores []segment.Store
	for _, address := range addresses {
		stores = append(stores, openStore(t, address, zk.Config{}))
	}
	source, err := segment.New(stores, options...)
	fixture.Must(t, err)
	t.Cleanup(func() { fixture.Must(t, source.Close()) })
	return source
}

// create makes the cluster at each address, and the counter orders over them all.
func create(t *testing.T, step int64, addresses ...string) {
	t.Helper()
	for _, address := range addresses {
		initCluster(t, address, zk.Config{})
	}
	fixture.Must(t, newSource(t, addresses).Create(fixture.Context(t), orders, 1, step))
}

func open(t *testing.T, addresses []string, options ...segment.Option) *segment.Counter {
	t.Helper()
	counter, err := newSource(t, addresses, options...).Counter(fixture.Context(t), orders)
	fixture.Must(t, err)
	return counter
}

func draw(t *testing.T, counter *segment.Counter, count int) []int64 {
	t.Helper()
	ctx, ids := fixture.Context(t), make([]int64, count)
	for i := range ids {
		var err error
		ids[i], err = counter.Next(ctx)
		fixture.Must(t, err)
	}
	return ids
}

func wantUnique(t *testing.T, batches ...[]int64) {
	t.Helper()
	ids := slices.Concat(batches...)
	slices.Sort(ids)
	require.NotEmpty(t, ids)
	require.Positive(t, ids[0])
	for i := 1; i < len(ids); i++ {
		require.NotEqual(t, ids[i-1], ids[i], "an ID was issued twice")
	}
}
