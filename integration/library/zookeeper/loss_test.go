package zookeeper_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/node"
)

// joinThroughProxy returns a node with the only worker ID and a short budget, and the means to cut it off.
func (z tree) joinThroughProxy(name string, options ...node.Option) (n *node.Node, proxy *testbed.Proxy) {
	z.t.Helper()
	proxy = fixture.Proxy(z.t, z.server)
	z.server = proxy.Addr()
	fixture.Eventually(z.t, func() (err error) {
		n, err = node.Join(z.addrs(), append(options, node.WithName(name), node.WithWorkers(0, 0), node.WithAllowOverlap(),
			node.WithOutageBudget(2*time.Second), node.WithZKSessionTimeout(time.Second))...)
		return err
	})
	z.t.Cleanup(func() { _ = errors.Join(proxy.Heal(), n.Close()) })
	return n, proxy
}

func (z tree) fence() {
	z.t.Helper()
	opened, err := cluster.Open(z.t.Context(), z.store(), "default", cluster.Expectation{NoCreate: true})
	fixture.Must(z.t, err)
	_, err = opened.Fence(z.t.Context(), time.Now(), time.Hour, false)
	fixture.Must(z.t, err)
}

func TestANodeWhoseSuccessorTheStoreHasLostDoesNotRenew(t *testing.T) {
	t.Parallel()
	const path = "/sfnode/default/workers/0"
	for name, scene := range map[string]struct{ restored, fenced, frozen bool }{
		"wiped and fenced":            {fenced: true},
		"restored and fenced":         {restored: true, fenced: true},
		"wiped, and not yet fenced":   {},
		"frozen, restored and fenced": {frozen: true, restored: true, fenced: true},
		"frozen and wiped":            {frozen: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			z := newTree(t)
			var options []node.Option
			if scene.frozen {
				options = append(options, node.WithClock(stoppedClock(time.Now().UnixMilli())), node.WithMaxClockSkew(time.Hour))
			}
			former, formerLink := z.joinThroughProxy("former", options...)
			backup := z.dump()[path]
			formerLink.Cut()
			successor, successorLink := z.joinThroughProxy("successor")
			successorBegan := successor.Status().Time
			successorLink.Cut()

			conn := fixture.Conn(t, z.server)
			if scene.restored {
				_, err := conn.Set(z.root+path, []byte(backup), -1)
				fixture.Must(t, err)
			} else {
				fixture.Must(t, conn.Delete(z.root+path, -1))
			}
			if scene.fenced {
				z.fence()
			}
			fixture.Must(t, formerLink.Heal())
			fixture.Eventually(t, func() error {
				status := former.Status()
				require.False(t, status.ReservedUntil.After(successorBegan), "it has reserved until %v, and its successor was issuing at %v", status.ReservedUntil, successorBegan)
				if errors.Is(status.Err, node.ErrFenced) {
					return nil
				}
				return fmt.Errorf("it is not fenced: %+v", status)
			})
		})
	}
}

func TestAFenceSparesARenewingNodeWhoseWallClockIsWrong(t *testing.T) {
	t.Parallel()
	z, clock := newTree(t), clockOffBy(0)
	n := z.join(node.WithName("api"), node.WithClock(clock))
	clock.offset.Store(int64(time.Hour))
	z.fence()
	z.awaitRecord("api", z.awaitRecord("api", time.Now().UnixMilli()))
	next(t, n)
}

func TestNewRefusesTheOptionsThatItWouldIgnore(t *testing.T) {
	t.Parallel()
	_, err := node.New(t.Context(), newTree(t).store(), node.WithZKAuth("digest:app:secret"))
	require.ErrorIs(t, err, node.ErrRefused)
	require.ErrorIs(t, err, node.ErrInvalid)
}
