package main

import (
	"context"
	"errors"
	"log"
	"net"
	"path/filepath"
	"time"

	"github.com/sfnode/sfnode/segment"
)

const (
	// The warm-up of a route begins with so few connections that the JIT's threads get their share of the cores.
	warmUpConnections = 4
	warmUpTrials      = 25
	// steadyRate is the requests a second at which latency is measured.
	steadyRate = 10_000

	idRoute            = "/v1/id"
	leafSnowflakeRoute = "/api/snowflake/get/orders"
	leafSegmentRoute   = "/api/segment/get/orders"
)

// measureSpring sets the daemon beside Leaf's stack, which is Spring Boot on Tomcat.
func measureSpring(ctx context.Context, l *lab) ([]row, error) {
	peer, err := l.springBoot(ctx)
	if err != nil {
		return nil, err
	}
	daemon, err := l.daemonWithCounter(ctx, "orders")
	if err != nil {
		return nil, err
	}
	if err := l.warmUp(ctx, peer, idRoute, leafSnowflakeRoute); err != nil {
		return nil, err
	}
	const beside = "Spring Boot on Tomcat"
	var rows []row
	for _, route := range []struct {
		work, ours, peer string
		headline         bool
	}{
		{"`GET /v1/id`", idRoute, idRoute, true},
		{"Leaf's Snowflake route", leafSnowflakeRoute, leafSnowflakeRoute, false},
		{"Leaf's segment route", leafSegmentRoute, leafSnowflakeRoute, false},
	} {
		// One round that does not count lets the JIT adapt to this route and to both kinds of load.
		trials := []trial{l.request(daemon, route.ours, 1), l.request(peer, route.peer, 1), l.steady(daemon, route.ours), l.steady(peer, route.peer)}
		if _, err := interleave(ctx, 1, trials...); err != nil {
			return nil, err
		}
		results, err := interleave(ctx, l.rounds, trials...)
		if err != nil {
			return nil, err
		}
		const atSteadyRate = " at 10,000 requests a second"
		rows = append(rows,
			row{route.work + ": requests for each second of CPU", beside, inNumbers, results[0][perCPU], results[1][perCPU], atLeast(2).headlineIf(route.headline)},
			row{route.work + ": p99.9" + atSteadyRate, beside, inSeconds, results[2][p999], results[3][p999], atMost(1).headlineIf(route.headline)},
			row{route.work + ": median" + atSteadyRate, beside, inSeconds, results[2][p50], results[3][p50], target{}},
			row{route.work + ": requests", beside, perSecond, results[0][rate], results[1][rate], target{}})
	}
	ours, _, oursErr := daemon.resident()
	theirs, _, theirsErr := peer.resident()
	return append(rows, row{"Daemon's memory under HTTP load", beside, inBytes, constant(ours), constant(theirs), atMost(0.2).headline()}), errors.Join(oursErr, theirsErr)
}

func (l *lab) springBoot(ctx context.Context) (*server, error) {
	const project = "benchmarks/springboot"
	if err := mavenPackage(ctx, project); err != nil {
		return nil, err
	}
	return l.serveOn(ctx, "java", func(addr string) []string {
		host, port, _ := net.SplitHostPort(addr) // a listener gave it
		return []string{"-jar", filepath.Join(project, "target", "springboot.jar"), "--server.address=" + host, "--server.port=" + port}
	})
}

// warmUp loads a JVM until two passes in a row have made it no more than 2% faster.
func (l *lab) warmUp(ctx context.Context, s *server, paths ...string) error {
	long := &lab{settings: settings{duration: 3 * l.duration}}
	var pass []trial
	for _, path := range paths {
		if _, err := runWrk(ctx, warmUpConnections, warmUpTrials*l.duration, s.url+path); err != nil {
			return err
		}
		pass = append(pass, long.request(s, path, 1))
	}
	for best, level := 0.0, 0; level < 2; level++ {
		results, err := interleave(ctx, 1, pass...)
		if err != nil {
			return err
		}
		sum := 0.0
		for _, result := range results {
			sum += result[perCPU][0]
		}
		log.Printf("warming up: %s requests for each second of CPU", inNumbers(sum/float64(len(paths))))
		if sum > 1.02*best {
			best, level = sum, -1
		}
	}
	return nil
}

func (l *lab) daemonWithCounter(ctx context.Context, name string) (*server, error) {
	zkAddrs, err := l.zooKeeper(ctx)
	if err != nil {
		return nil, err
	}
	source, err := l.segments(ctx, zkAddrs, "default")
	if err != nil {
		return nil, err
	}
	if err := source.Create(ctx, name, 1, segment.DefaultStep); err != nil {
		return nil, err
	}
	return l.daemon(ctx, zkAddrs)
}

// steady yields the latency of a route at steadyRate.
func (l *lab) steady(s *server, path string) trial {
	return func(ctx context.Context) (figures, error) {
		times, err := openLoop(ctx, s.url+path, time.Second/steadyRate, steadyRate*int((3*l.duration).Seconds()))
		if err != nil {
			return nil, err
		}
		return figures{p50: median(times), p999: permille(times, 999)}, nil
	}
}
