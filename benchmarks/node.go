package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	bwmarrin "github.com/bwmarrin/snowflake"
	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/node"
)

// heartbeat is how often a node with default settings writes to its store.
const heartbeat = 3 * time.Second

func measureGoNode(ctx context.Context, l *lab) ([]row, error) {
	_, nodes, err := l.join(ctx, 1)
	peer, peerErr := bwmarrin.NewNode(1)
	self, selfErr := procfs.Self()
	if err := errors.Join(err, peerErr, selfErr); err != nil {
		return nil, err
	}
	results, err := interleave(ctx, l.rounds,
		saturate(self, func() error { _, err := nodes[0].Next(); return err }), saturate(self, func() error { peer.Generate(); return nil }))
	if err != nil {
		return nil, err
	}
	return []row{
		{"Go node: IDs", "the layout's cap", perSecond, results[0][rate], constant(layoutCap), atLeast(0.99)},
		{"Go node: CPU at the cap", "bwmarrin/snowflake", inCores, results[0][cores], results[1][cores], target{}},
	}, nil
}

// saturate takes the IDs of one second at the cap.
func saturate(self procfs.Proc, next func() error) trial {
	return func(context.Context) (figures, error) {
		began := time.Now()
		spent, err := cpuSpent(self, func() (err error) {
			for i := 0; i < layoutCap && err == nil; i++ {
				err = next()
			}
			return err
		})
		took := time.Since(began).Seconds()
		return figures{rate: layoutCap / took, cores: spent / took}, err
	}
}

// measureHeartbeat counts, at the server, what nodes ask of it when nothing changes.
func measureHeartbeat(ctx context.Context, l *lab) ([]row, error) {
	server, nodes, err := l.join(ctx, 32) // so many that a heartbeat at the edge of a trial counts for little
	if err != nil {
		return nil, err
	}
	pause(ctx, 3*heartbeat+heartbeat/2) // the nodes joined together, so trials then begin between their heartbeats
	results, err := interleave(ctx, min(l.rounds, 2), func(ctx context.Context) (figures, error) {
		before, beforeErr := countRequests(ctx, server)
		pause(ctx, heartbeat)
		after, err := countRequests(ctx, server)
		for _, n := range nodes {
			err = errors.Join(err, n.Status().Err, n.Status().StoreErr)
		}
		return figures{rate: float64(after-before) / float64(len(nodes))}, errors.Join(beforeErr, err)
	})
	if err != nil {
		return nil, err
	}
	return []row{{"ZooKeeper reads and writes of one node in 3 s", "Leaf's one write", inNumbers, results[0][rate], constant(1), atMost(3)}}, nil
}

// join starts a server, and nodes in this process that each have a name and a session of their own.
func (l *lab) join(ctx context.Context, count int) (*testbed.ZooKeeper, []*node.Node, error) {
	server, err := l.zooKeeper(ctx)
	if err != nil {
		return nil, nil, err
	}
	nodes := make([]*node.Node, count)
	var joining errgroup.Group
	for i := range nodes {
		joining.Go(func() (err error) {
			nodes[i], err = node.JoinContext(ctx, []string{server.Addr()}, node.WithName(rand.Text()))
			return err
		})
	}
	err = joining.Wait()
	for _, n := range nodes {
		if n != nil {
			l.hold(n.Close)
		}
	}
	return server, nodes, err
}

// countRequests adds the server's writes, which its zxid counts, and its reads.
func countRequests(ctx context.Context, server *testbed.ZooKeeper) (sum int64, err error) {
	for command, line := range map[string]string{"srvr": `Zxid: (0x[0-9a-f]+)`, "mntr": `zk_cnt_sfnode_read_per_namespace\t(\d+)`} {
		answer, err := server.Command(ctx, command)
		match := regexp.MustCompile(line).FindStringSubmatch(answer)
		if match == nil {
			return 0, errors.Join(err, fmt.Errorf("ZooKeeper's answer to %s has no line like %s", command, line))
		}
		count, _ := strconv.ParseInt(match[1], 0, 64) // the pattern has vetted it
		sum += count
	}
	return sum, nil
}
