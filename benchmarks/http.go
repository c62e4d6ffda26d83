package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	idRoute            = "/v1/id"
	leafSnowflakeRoute = "/api/snowflake/get/orders"
	leafSegmentRoute   = "/api/segment/get/orders"
	perCPUSecond       = ": requests for each second of CPU"
)

// measureHTTP sets the daemon beside Leaf's stack, which is Spring Boot on Tomcat.
func measureHTTP(ctx context.Context, l *lab) ([]row, error) {
	if err := mavenPackage(ctx, "benchmarks/springboot"); err != nil {
		return nil, err
	}
	peer, peerErr := l.serve(ctx, "java", func(addr string) []string {
		host, port, _ := net.SplitHostPort(addr) // a listener gave it
		return []string{"-jar", "benchmarks/springboot/target/springboot.jar", "--server.address=" + host, "--server.port=" + port}
	})
	daemon, err := l.daemon(ctx)
	if err := errors.Join(peerErr, err); err != nil {
		return nil, err
	}
	trials := []trial{
		daemon.flood(idRoute), peer.flood(idRoute), daemon.steady(idRoute), peer.steady(idRoute),
		daemon.flood(leafSnowflakeRoute), peer.flood(leafSnowflakeRoute), daemon.flood(leafSegmentRoute),
	}
	if err := peer.warmUp(ctx, l.rounds, idRoute, leafSnowflakeRoute); err != nil {
		return nil, err
	}
	// One round that does not count lets the JIT adapt to both kinds of load.
	if _, err := interleave(ctx, 1, trials...); err != nil {
		return nil, err
	}
	results, err := interleave(ctx, l.rounds, trials...)
	if err != nil {
		return nil, err
	}
	ours, _, oursErr := daemon.resident()
	theirs, _, theirsErr := peer.resident()
	const beside = "Spring Boot on Tomcat"
	return []row{
		{"`GET /v1/id`" + perCPUSecond, beside, inNumbers, results[0][perCPU], results[1][perCPU], atLeast(2.5)},
		{"Leaf's Snowflake route" + perCPUSecond, beside, inNumbers, results[4][perCPU], results[5][perCPU], atLeast(2.5)},
		{"Leaf's segment route" + perCPUSecond, beside, inNumbers, results[6][perCPU], results[5][perCPU], atLeast(2.5)},
		{"`GET /v1/id`: p99.9 at 10,000 requests a second", beside, inSeconds, results[2][p999], results[3][p999], atMost(1)},
		{"Daemon's memory at 64 connections", beside, inBytes, constant(ours), constant(theirs), target{}},
	}, errors.Join(oursErr, theirsErr)
}

// warmUp loads a JVM until some passes in a row have made it no more than 2% faster. Fewer rounds shorten it.
func (s *server) warmUp(ctx context.Context, rounds int, one, other string) error {
	// With few connections, the JIT's threads get their share of the cores.
	for _, path := range []string{one, other} {
		if _, err := runWrk(ctx, 4, 4*rounds, s.url+path); err != nil {
			return err
		}
	}
	for best, level := 0.0, 0; level < min(rounds, 3); level++ {
		results, err := interleave(ctx, 2, s.flood(one), s.flood(other))
		if err != nil {
			return err
		}
		if sum := median(results[0][perCPU]) + median(results[1][perCPU]); sum > 1.02*best {
			best, level = sum, -1
		}
	}
	return nil
}

// flood yields the requests for each second of the server's CPU time.
func (s *server) flood(path string) trial {
	return func(ctx context.Context) (figures, error) {
		var requests float64
		spent, err := cpuSpent(s.proc, func() (err error) {
			requests, err = runWrk(ctx, callers, 1, s.url+path)
			return err
		})
		// This queues behind the requests that wrk abandoned, and so keeps them out of the next trial.
		return figures{perCPU: requests / spent}, errors.Join(err, s.get(ctx, path))
	}
}

// steady yields the latency of a route at 10,000 requests a second, over 3 s.
func (s *server) steady(path string) trial {
	return func(ctx context.Context) (figures, error) {
		times, err := openLoop(ctx, s.url+path, time.Second/10_000, 30_000)
		if err != nil {
			return nil, err
		}
		return figures{p999: permille(times, 999)}, nil
	}
}

// measureConnections has one trial, as a process keeps its peak.
func measureConnections(ctx context.Context, l *lab) ([]row, error) {
	const count, seconds = 10_000, 10
	daemon, err := l.daemon(ctx)
	if err != nil {
		return nil, err
	}
	// wrk does not tell of connections that were never accepted.
	var census errgroup.Group
	census.Go(func() error {
		pause(ctx, (seconds-1)*time.Second)
		open, err := daemon.proc.FileDescriptorsLen()
		if err == nil && open < count {
			err = fmt.Errorf("the daemon had only %d files open for %d connections", open, count)
		}
		return err
	})
	_, loadErr := runWrk(ctx, count, seconds, daemon.url+idRoute)
	_, peak, err := daemon.resident()
	return []row{{"Daemon's peak memory at 10,000 connections", "its budget", inBytes, constant(peak), constant(150 * mebibyte), atMost(1)}},
		errors.Join(loadErr, census.Wait(), err)
}
