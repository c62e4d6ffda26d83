package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/sfnode/sfnode/integration/testbed"
)

// settledNodes is enough nodes that a heartbeat at the edge of a trial counts for little.
const settledNodes = 32

// measureHeartbeat counts, at the server, what nodes ask of it when nothing changes.
func measureHeartbeat(ctx context.Context, l *lab) ([]row, error) {
	server, err := testbed.StartZooKeeper(ctx, testbed.ZKConfig{Backend: testbed.Local})
	if err != nil {
		return nil, err
	}
	l.hold(server.Close)
	nodes, err := l.joinMany(ctx, []string{server.Addr()}, settledNodes)
	if err != nil {
		return nil, err
	}
	pause(ctx, 3*heartbeat+heartbeat/2) // the nodes joined together, so trials then begin between their heartbeats
	results, err := interleave(ctx, l.rounds, func(ctx context.Context) (figures, error) {
		heartbeats := l.duration.Seconds()
		before, beforeErr := countRequests(ctx, server)
		pause(ctx, time.Duration(heartbeats)*heartbeat)
		counts, afterErr := countRequests(ctx, server)
		for name := range counts {
			counts[name] = (counts[name] - before[name]) / settledNodes / heartbeats
		}
		return counts, errors.Join(beforeErr, afterErr)
	})
	if err := errors.Join(err, checkHealth(nodes)); err != nil {
		return nil, err
	}
	const beside = "Leaf's one write"
	return []row{
		{"ZooKeeper reads and writes of one node in 3 s", beside, inNumbers, results[0][operations], constant(1), atMost(1).headline()},
		{"ZooKeeper writes of one node in 3 s", beside, inNumbers, results[0][writes], constant(1), target{}},
		{"ZooKeeper requests of one node in 3 s, with pings", beside, inNumbers, results[0][packets], constant(1), target{}},
	}, nil
}

func countRequests(ctx context.Context, server *testbed.ZooKeeper) (figures, error) {
	srvr, srvrErr := server.Command(ctx, "srvr")
	mntr, mntrErr := server.Command(ctx, "mntr")
	zxid, zxidErr := parseZxid(srvr)
	reads, readsErr := parseCount(mntr, "zk_cnt_sfnode_read_per_namespace")
	received, receivedErr := parseCount(mntr, "zk_packets_received")
	return figures{writes: float64(zxid), operations: float64(zxid) + reads, packets: received},
		errors.Join(srvrErr, mntrErr, zxidErr, readsErr, receivedErr)
}

func parseCount(mntr, name string) (float64, error) {
	match := regexp.MustCompile(`(?m)^` + name + `\t(\d+)$`).FindStringSubmatch(mntr)
	if match == nil {
		return 0, fmt.Errorf("ZooKeeper's answer to mntr has no %s", name)
	}
	return strconv.ParseFloat(match[1], 64)
}
