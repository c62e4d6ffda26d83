//go:build unix

package faults

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/node"
)

// nothingOutlivesClose embeds its nodes, since a process that exits hides its leaks.
func nothingOutlivesClose(s *scene) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // the collector would close a forgotten socket
	const proxies = "github.com/sfnode/sfnode/integration/testbed.(*link)."
	ignored := []goleak.Option{
		goleak.IgnoreAnyFunction(proxies + "run"), goleak.IgnoreAnyFunction(proxies + "read"), goleak.IgnoreAnyFunction(proxies + "forwardReplies"),
		goleak.IgnoreAnyFunction("github.com/sfnode/sfnode/integration/testbed.(*Proxy).accept"),
		goleak.IgnoreCurrent(),
	}

	ctx := s.ctx()
	var all fleet.Network
	var lives errgroup.Group
	live := func(name string, life func(link *testbed.Proxy) error) {
		link := fixture.Proxy(s, s.ensemble.Addrs()[0])
		all = append(all, link)
		lives.Go(func() error {
			if err := life(link); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return nil
		})
	}
	join := func(ctx context.Context, link *testbed.Proxy) (*node.Node, error) {
		return node.JoinContext(ctx, []string{link.Addr()}, node.WithCluster(s.Cluster), node.WithAllowOverlap(), node.WithOutageBudget(2*time.Second))
	}

	for name, fault := range map[string]func(*testbed.Proxy) error{
		"healthy":    func(*testbed.Proxy) error { return nil },
		"cut":        func(link *testbed.Proxy) error { link.Cut(); return nil },
		"black hole": func(link *testbed.Proxy) error { link.Blackhole(); return nil },
		"lost reply": func(link *testbed.Proxy) error { return link.DropReply(testbed.OpSetData, "/workers/").Wait(ctx) },
		"half a handshake": func(link *testbed.Proxy) error {
			trap := link.StallHandshake()
			link.DropConnections()
			return trap.Wait(ctx)
		},
	} {
		live(name, func(link *testbed.Proxy) error {
			n, err := join(ctx, link)
			if err != nil {
				return err
			}
			faultErr := fault(link)
			_ = n.Close() // it may be unable to release its worker ID
			if _, err := n.Next(); !errors.Is(err, node.ErrClosed) {
				return errors.Join(errors.New("want ErrClosed from Next"), err)
			}
			return faultErr
		})
	}
	live("a join that fails", func(link *testbed.Proxy) error {
		link.Blackhole()
		brief, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if _, err := join(brief, link); !errors.Is(err, node.ErrUnavailable) {
			return errors.Join(errors.New("want ErrUnavailable"), err)
		}
		return nil
	})

	s.must(lives.Wait())
	goleak.VerifyNone(s, ignored...)
	s.awaitConnections(all, 0)
}
