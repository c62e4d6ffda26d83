package stores_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/idcheck"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/snowflake"
)

func TestEtcdMemberKilledUnderLoad(t *testing.T) {
	if testbed.Chosen("etcd") == "" {
		t.Skip("scripts/versions.sh runs this, on three members")
	}
	t.Parallel()
	place := etcdSystem.private(t, testbed.ServerConfig{Password: password})
	members, err := place.etcd(t).MemberList(fixture.Context(t))
	require.NoError(t, err)
	require.Len(t, members.Members, 3)
	require.NoError(t, place.counters(t).Create(fixture.Context(t), "orders", 1, 10))

	checker := idcheck.New(snowflake.Twitter())
	var dense denseIDs
	var loads []*load
	var nodes []*node.Node
	addNode := func() {
		name := fmt.Sprint("node", len(nodes))
		n := join(t, place.leases(t), node.WithName(name), node.WithWorkers(0, 3), node.WithOutageBudget(time.Hour))
		counter := openCounter(t, []segment.Store{place.counters(t)}, segment.WithStrict())
		nodes = append(nodes, n)
		loads = append(loads, snowflakeLoad(t, n, checker.Stream(name)), counterLoad(t, counter, &dense))
	}
	addNode()
	progress(t, loads...)

	// Each member dies in its turn, so one of them dies as the leader.
	for member := range members.Members {
		require.NoError(t, place.server.KillMember(fixture.Context(t), member))
		killed := time.Now()
		progress(t, loads...)
		for _, n := range nodes {
			reserved := n.Status().ReservedUntil
			fixture.Eventually(t, func() error {
				if status := n.Status(); !status.ReservedUntil.After(reserved) {
					return fmt.Errorf("no renewal in %v with two members: %+v", time.Since(killed), status)
				}
				return nil
			})
		}
		addNode()
		progress(t, loads...)
		require.NoError(t, place.server.Start(fixture.Context(t)))
	}
	for _, l := range loads {
		l.stop()
	}
	require.NoError(t, checker.Report().Err(10_000))
}
