package daemon_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// balancer is callers behind a load balancer. It keeps the first failed call or repeated ID.
type balancer struct {
	mu      sync.Mutex
	targets map[string][]daemon // by route
	seen    map[string]bool
	rounds  int
	err     error
}

func (b *balancer) run(ctx context.Context) {
	for ctx.Err() == nil {
		b.mu.Lock()
		for route, daemons := range b.targets {
			for _, d := range daemons {
				if b.err == nil {
					b.err = b.call(d.url, route)
				}
			}
		}
		b.rounds++
		b.mu.Unlock()
		time.Sleep(10 * time.Millisecond)
	}
}

func (b *balancer) call(url, route string) error {
	reply, err := (&http.Client{Timeout: fixture.Patience}).Get(url + route)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(reply.Body)
	var batch struct{ IDs []string }
	if err := errors.Join(err, reply.Body.Close(), json.Unmarshal(body, &batch)); err != nil || len(batch.IDs) == 0 {
		return errors.Join(fmt.Errorf("%s answers %s", route, body), err)
	}
	for _, id := range batch.IDs {
		if b.seen[route+id] {
			return fmt.Errorf("%s gave %s twice", route, id)
		}
		b.seen[route+id] = true
	}
	return nil
}

// send points route at daemons, and returns once they have served it for a while.
func (b *balancer) send(t *testing.T, route string, daemons ...daemon) {
	t.Helper()
	b.mu.Lock()
	b.targets[route] = daemons
	enough := b.rounds + 10
	b.mu.Unlock()
	fixture.Eventually(t, func() error {
		b.mu.Lock()
		defer b.mu.Unlock()
		require.NoError(t, b.err)
		if b.rounds < enough {
			return errors.New("too few calls")
		}
		return nil
	})
}

// TestTheRunbookMovesAClusterUnderLoad follows docs/how-to/moving-a-cluster.md.
func TestTheRunbookMovesAClusterUnderLoad(t *testing.T) {
	t.Parallel()
	t.Run("to another ensemble", func(t *testing.T) {
		t.Parallel()
		ensemble := fixture.ZooKeeper(t, testbed.ZKConfig{}).Addr() + "/ids"
		moveCluster(t, newShell(t).with("SFNODE_ZK="+ensemble), "zk://"+ensemble)
	})
	t.Run("to etcd", func(t *testing.T) {
		t.Parallel()
		url := fixture.Etcd(t, testbed.ServerConfig{}).URL()
		moveCluster(t, newShell(t).with("SFNODE_STORE="+url), url)
	})
}

func moveCluster(t *testing.T, to shell, target string) {
	const snowflakes, orders = "/v1/ids?count=600", "/v1/segment/orders?count=5"
	from := newZooKeeperShell(t)
	from.ok("cluster", "init", "--workers", "0-3")
	from.ok("segment", "create", "orders")
	from.ok("segment", "step", "orders", "--to", "1000000")
	old := from.serve("--no-create")
	callers := &balancer{targets: map[string][]daemon{}, seen: map[string]bool{}}
	var calling sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	calling.Go(func() { callers.run(ctx) })
	defer calling.Wait()
	defer stop()
	callers.send(t, snowflakes, old)
	callers.send(t, orders, old)

	from.ok("cluster", "resize", "--workers", "0-1", noSkew)
	to.ok("cluster", "init", "--workers", "2-3")
	fresh := []daemon{to.serve("--no-create"), to.serve("--no-create")}
	callers.send(t, snowflakes, append(fresh, old)...)

	from.ok("segment", "move", "orders", "--to", target)
	callers.send(t, orders, append(fresh, old)...)
	callers.send(t, orders, fresh...)
	callers.send(t, snowflakes, fresh...)
	old.stop()

	from.ok("cluster", "resize", "--workers", "0", noSkew)
	to.ok("cluster", "resize", "--workers", "1-3")
	last := to.serve("--no-create")
	require.Equal(t, 1, workerOf(t, last.id()))
	callers.send(t, snowflakes, append(fresh, last)...)
	callers.send(t, orders, append(fresh, last)...)
}
