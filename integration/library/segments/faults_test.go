package segments

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/segment"
)

func lostReply(t *testing.T, server *testbed.ZooKeeper) {
	create(t, 10, server.Addr()+"/lost")
	proxy := fixture.Proxy(t, server.Addr())
	counter := open(t, []string{proxy.Addr() + "/lost"})
	trap := proxy.DropReply(testbed.OpSetData, orders)
	id := draw(t, counter, 1)[0]
	fixture.Must(t, trap.Wait(fixture.Context(t)))
	assert.Greater(t, id, int64(10), "the range whose reply was lost may be another node's")
}

func outage(t *testing.T, server *testbed.ZooKeeper) {
	create(t, 100, server.Addr()+"/outage")
	proxy := fixture.Proxy(t, server.Addr())
	counter := open(t, []string{proxy.Addr() + "/outage"})
	ids := draw(t, counter, 1)
	proxy.Cut()
	ids = append(ids, draw(t, counter, 99)...)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err := counter.Next(ctx)
	require.ErrorIs(t, err, segment.ErrUnavailable)
	fixture.Must(t, proxy.Heal())
	wantUnique(t, ids, draw(t, counter, 500))
}

func interleaved(t *testing.T, server *testbed.ZooKeeper) {
	proxies := []*testbed.Proxy{fixture.Proxy(t, server.Addr()), fixture.Proxy(t, server.Addr())}
	addresses := []string{proxies[0].Addr() + "/first", proxies[1].Addr() + "/second"}
	create(t, 10, addresses...)
	for _, wrong := range [][]string{addresses[:1], addresses[1:], {addresses[1], addresses[0]}} {
		_, err := newSource(t, wrong).Counter(fixture.Context(t), orders)
		require.ErrorIs(t, err, segment.ErrMismatch)
	}
	running := open(t, addresses, segment.WithMaxStep(1))
	batches := [][]int64{draw(t, running, 100)}
	for _, proxy := range proxies {
		proxy.Blackhole()
		batches = append(batches, draw(t, running, 200), draw(t, open(t, addresses), 200))
		fixture.Must(t, proxy.Heal())
	}
	wantUnique(t, batches...)
}

// client draws IDs through a proxy until it is stopped.
type client struct {
	proxy  *testbed.Proxy
	ids    []int64
	issued atomic.Int64
}

func (c *client) run(ctx context.Context, t *testing.T, counter *segment.Counter) {
	for ctx.Err() == nil {
		id, err := counter.Next(ctx)
		if err == nil {
			c.ids = append(c.ids, id)
			c.issued.Add(1)
		} else if !assert.ErrorIs(t, err, segment.ErrUnavailable) {
			return
		}
	}
}

func TestClientsOfAnEnsembleUnderFaults(t *testing.T) {
	t.Parallel()
	ensemble := fixture.Ensemble(t, testbed.ZKConfig{Backend: testbed.Local})
	create(t, 3, ensemble.Addrs()[0])
	running, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stop()
	var clients [4]client
	for i := range clients {
		c, mode := &clients[i], segment.WithMaxStep(1)
		if i == 0 {
			mode = segment.WithStrict()
		}
		c.proxy = fixture.Proxy(t, ensemble.Addrs()[i%3])
		counter := open(t, []string{c.proxy.Addr()}, mode)
		callers.Go(func() { c.run(running, t, counter) })
	}
	// More than any buffer holds, so every client must have reached the store.
	awaitProgress := func() {
		for i := range clients {
			goal := clients[i].issued.Load() + 10
			fixture.Eventually(t, func() error {
				if issued := clients[i].issued.Load(); issued < goal {
					return fmt.Errorf("client %d has issued %d IDs, not yet %d", i, issued, goal)
				}
				return nil
			})
		}
	}

	awaitProgress()
	for i := range clients {
		fixture.Must(t, clients[i].proxy.DropReply(testbed.OpSetData, orders).Wait(fixture.Context(t)))
	}
	awaitProgress()
	leader, err := ensemble.Leader(fixture.Context(t))
	fixture.Must(t, err)
	fixture.Must(t, leader.Kill(fixture.Context(t)))
	fixture.Must(t, leader.Start(fixture.Context(t)))
	awaitProgress()
	stop()
	callers.Wait()

	var batches [][]int64
	for i := range clients {
		batches = append(batches, clients[i].ids)
		assert.True(t, slices.IsSorted(clients[i].ids), "the IDs of client %d do not increase", i)
	}
	wantUnique(t, batches...)
	t.Run("DeposedLeader", func(t *testing.T) { deposedLeader(t, ensemble) })
}
