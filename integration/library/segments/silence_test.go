package segments

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/store/file"
	"github.com/sfnode/sfnode/store/zk"
)

func silentServer(t *testing.T, server *testbed.ZooKeeper) {
	proxies := []*testbed.Proxy{fixture.Proxy(t, server.Addr()), fixture.Proxy(t, server.Addr())}
	create(t, 10, server.Addr()+"/silent")
	counter := open(t, []string{proxies[0].Addr() + "," + proxies[1].Addr() + "/silent"}, segment.WithStrict())
	draw(t, counter, 1)
	if proxies[0].Connections() == 0 {
		proxies = proxies[1:]
	}
	proxies[0].Blackhole()
	_, err := counter.Next(t.Context()) // with no deadline, the counter's own wait counts
	require.NoError(t, err)
}

// A leader that has lost its quorum still answers reads, though the others may have made a counter since.
func deposedLeader(t *testing.T, ensemble *testbed.Ensemble) {
	leader, err := ensemble.Leader(fixture.Context(t))
	require.NoError(t, err)
	address := leader.Addr() + "/deposed"
	initCluster(t, address, zk.Config{})
	ledgers, err := file.Open(t.TempDir())
	require.NoError(t, err)
	elsewhere, err := file.OpenCounters(t.TempDir(), clusterName)
	require.NoError(t, err)
	creator, err := segment.New([]segment.Store{elsewhere}, segment.WithWitness(ledgers, clusterName))
	require.NoError(t, err)
	require.NoError(t, creator.Create(t.Context(), orders, 1, 10))
	require.NoError(t, creator.Close())

	source := newSource(t, []string{address}, segment.WithWitness(ledgers, clusterName))
	_, err = source.Counter(fixture.Context(t), orders)
	require.ErrorIs(t, err, segment.ErrRewound, "with a quorum, the counter is known to be gone")
	for _, server := range ensemble.Servers() {
		if server != leader {
			require.NoError(t, server.Freeze(t.Context()))
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	_, err = source.Counter(ctx, orders)
	require.ErrorIs(t, err, segment.ErrUnavailable)
}
