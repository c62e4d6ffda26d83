package main

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sfnode/sfnode/node"
)

// fullCluster is the number of worker IDs in the default layout.
const fullCluster = 1024

func measureJoin(ctx context.Context, l *lab) ([]row, error) {
	zkAddrs, err := l.zooKeeper(ctx)
	if err != nil {
		return nil, err
	}
	nodes, err := l.joinMany(ctx, zkAddrs, fullCluster-1)
	if err != nil {
		return nil, err
	}
	// With no live node beside it, a Join would mostly measure its wait for one.
	lone, err := node.JoinContext(ctx, zkAddrs, node.WithCluster("small"))
	if err != nil {
		return nil, err
	}
	l.hold(lone.Close)
	results, err := interleave(ctx, l.rounds, l.joinAndLeave(zkAddrs, "default"), l.joinAndLeave(zkAddrs, "small"))
	if err := errors.Join(err, checkHealth(nodes)); err != nil {
		return nil, err
	}
	return []row{{"`Join` with 1023 live nodes", "`Join` beside one node", inSeconds, results[0][elapsed], results[1][elapsed], atMost(5)}}, nil
}

// joinAndLeave yields the median time of a Join, with its new session.
func (l *lab) joinAndLeave(zkAddrs []string, cluster string) trial {
	return func(ctx context.Context) (figures, error) {
		var times []float64
		for first := time.Now(); time.Since(first) < l.duration; {
			began := time.Now()
			n, err := node.JoinContext(ctx, zkAddrs, node.WithCluster(cluster), node.WithName(rand.Text()))
			if err != nil {
				return nil, err
			}
			times = append(times, time.Since(began).Seconds())
			if err := n.Close(); err != nil {
				return nil, err
			}
		}
		return figures{elapsed: median(times)}, nil
	}
}

// joinMany starts nodes in this process, each with a name and a session of its own.
func (l *lab) joinMany(ctx context.Context, zkAddrs []string, count int) ([]*node.Node, error) {
	nodes := make([]*node.Node, count)
	l.hold(func() error {
		joined := slices.DeleteFunc(nodes, func(n *node.Node) bool { return n == nil })
		return inParallel(context.WithoutCancel(ctx), len(joined), func(_ context.Context, i int) error { return joined[i].Close() })
	})
	return nodes, inParallel(ctx, count, func(ctx context.Context, i int) (err error) {
		nodes[i], err = node.JoinContext(ctx, zkAddrs, node.WithName(rand.Text()))
		return err
	})
}

// checkHealth fails unless every node can issue, and its last heartbeat got through.
func checkHealth(nodes []*node.Node) error {
	for _, n := range nodes {
		if status := n.Status(); status.Err != nil || status.StoreErr != nil {
			return errors.Join(status.Err, status.StoreErr)
		}
	}
	return nil
}

func inParallel(ctx context.Context, count int, do func(ctx context.Context, i int) error) error {
	running, ctx := errgroup.WithContext(ctx)
	running.SetLimit(16)
	for i := range count {
		running.Go(func() error { return do(ctx, i) })
	}
	return running.Wait()
}
