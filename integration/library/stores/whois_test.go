package stores_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/idcheck"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/snowflake"
)

// Nodes choose worker IDs in three ways: beside a list of members, by ZooKeeper's sequence, and with neither.
func TestWhoisTracesEveryIDThroughRestarts(t *testing.T) {
	each(t, []*system{postgres}, func(t *testing.T, s *system) { traceThroughRestarts(t, "--store", s.site(t).String()) })
	t.Run("zookeeper", func(t *testing.T) {
		t.Parallel()
		traceThroughRestarts(t, "--zk", fixture.ZooKeeper(t, testbed.ZKConfig{}).Addr())
	})
	t.Run("file", func(t *testing.T) {
		t.Parallel()
		traceThroughRestarts(t, "--data-dir", t.TempDir())
	})
}

const tracedBatch = 200

// issuer is a daemon, with the first and the last ID of each batch that it gave.
type issuer struct {
	daemon
	name    string
	samples []snowflake.ID
	// drain ends the load, as a load balancer does before a restart.
	drain func()
}

func (i *issuer) note(t *testing.T, checker *idcheck.Checker, body string) {
	var reply struct{ IDs []snowflake.ID }
	if assert.NoError(t, json.Unmarshal([]byte(body), &reply)) && assert.Len(t, reply.IDs, tracedBatch) {
		checker.Add(reply.IDs...)
		i.samples = append(i.samples, reply.IDs[0], reply.IDs[tracedBatch-1])
	}
}

// load returns once the daemon has answered a few calls. None may fail.
func (i *issuer) load(t *testing.T, checker *idcheck.Checker, path string) {
	var calls atomic.Int64
	var drained atomic.Bool
	var caller sync.WaitGroup
	caller.Go(func() {
		for ; !drained.Load(); time.Sleep(25 * time.Millisecond) {
			if body, err := i.Get(fixture.Context(t), path); assert.NoError(t, err, i.name) {
				i.note(t, checker, body)
			}
			calls.Add(1)
		}
	})
	i.drain = func() {
		drained.Store(true)
		caller.Wait()
	}
	t.Cleanup(i.drain)
	fixture.Eventually(t, func() error {
		if calls.Load() < 3 {
			return fmt.Errorf("%s has answered %d calls", i.name, calls.Load())
		}
		return nil
	})
}

// traceThroughRestarts passes two worker IDs among seven daemons, one of which crashes.
func traceThroughRestarts(t *testing.T, store ...string) {
	checker, path := idcheck.New(snowflake.Twitter()), fmt.Sprint("/v1/ids?count=", tracedBatch)
	var all, running []*issuer
	start := func(flags ...string) *issuer {
		i := &issuer{name: fmt.Sprint("api-", len(all))}
		i.daemon = serve(t, append(append(flags, "--name", i.name, "--workers", "6-7"), store...)...)
		i.note(t, checker, fixture.Await(t, i.Daemon, path))
		all = append(all, i)
		return i
	}
	for round := range 6 {
		if len(running) == 2 {
			running[0].drain()
			running[0].stop(t)
			running = running[1:]
		}
		if round == 3 {
			start("--outage-budget=3s", "--zk-session-timeout=2s").Kill()
		}
		next := start()
		next.load(t, checker, path)
		running = append(running, next)
	}
	var ids []snowflake.ID
	var issuers []*issuer
	for _, i := range all {
		if i.drain != nil {
			i.drain()
		}
		for _, id := range i.samples {
			ids, issuers = append(ids, id), append(issuers, i)
		}
	}
	require.NoError(t, checker.Report().Err(25*tracedBatch))
	for n, traced := range fixture.Whois(t, ids, store...) {
		require.Equal(t, ids[n], traced.ID)
		require.Equal(t, issuers[n].name, traced.Node.Name, "%+v", traced)
		require.Equal(t, strings.TrimPrefix(issuers[n].URL, "http://"), traced.Node.Address)
		require.True(t, traced.Node.From <= traced.Time && traced.Time < traced.Node.Until, "%+v", traced)
	}
	t.Logf("traced %d of %d IDs to %d daemons", len(ids), checker.Report().IDs, len(all))
}
