package main

import (
	"context"
	"net"
	"strconv"

	"github.com/prometheus/procfs"

	"github.com/sfnode/sfnode/integration/testbed"
)

// redisServer is a process that answers the Redis protocol.
type redisServer struct {
	addr string
	proc procfs.Proc
}

func measureRedis(ctx context.Context, l *lab) ([]row, error) {
	redis, err := l.redis(ctx)
	if err != nil {
		return nil, err
	}
	daemon, err := l.redisDaemon(ctx)
	if err != nil {
		return nil, err
	}
	// Like Redis, this one leaves a core to the load generator.
	l.variables = []string{"GOMAXPROCS=1"}
	oneThread, err := l.redisDaemon(ctx)
	if l.variables = nil; err != nil {
		return nil, err
	}
	var rows []row
	for _, style := range []struct {
		work   string
		depth  int
		target target
	}{{"`INCR`", 1, atLeast(0.8)}, {"`INCR`, pipelined by 64", 64, atLeast(0.9)}} {
		// redis-benchmark takes a count and no duration, so a short run finds the count.
		guess, err := redis.increment(style.depth, 100*callers*style.depth)(ctx)
		if err != nil {
			return nil, err
		}
		count := int(guess[rate] * l.duration.Seconds())
		results, err := interleave(ctx, l.rounds,
			daemon.increment(style.depth, count), redis.increment(style.depth, count), oneThread.increment(style.depth, count))
		if err != nil {
			return nil, err
		}
		const beside, perCPUSecond = "redis-server", ": requests for each second of CPU"
		rows = append(rows,
			row{style.work + perCPUSecond, beside, inNumbers, results[0][perCPU], results[1][perCPU], atLeast(1).headline()},
			row{style.work + ": requests", beside, perSecond, results[0][rate], results[1][rate], style.target},
			row{style.work + ", `GOMAXPROCS=1`" + perCPUSecond, beside, inNumbers, results[2][perCPU], results[1][perCPU], target{}},
			row{style.work + ", `GOMAXPROCS=1`: requests", beside, perSecond, results[2][rate], results[1][rate], target{}})
	}
	return rows, nil
}

func (l *lab) redis(ctx context.Context) (redisServer, error) {
	// Without its log Redis is at its fastest, and forgets its counters in a crash.
	redis, err := testbed.StartRedis(ctx, testbed.ServerConfig{Settings: []string{"appendonly=no"}})
	if err != nil {
		return redisServer{}, err
	}
	l.hold(redis.Close)
	processes, err := children("redis-server", 1)
	if err != nil {
		return redisServer{}, err
	}
	return redisServer{redis.Addr(), processes[0]}, nil
}

func (l *lab) redisDaemon(ctx context.Context) (redisServer, error) {
	addr, err := freeAddr()
	if err != nil {
		return redisServer{}, err
	}
	daemon, err := l.loneDaemon(ctx, "--redis-listen", addr)
	if err != nil {
		return redisServer{}, err
	}
	return redisServer{addr, daemon.proc}, nil
}

func (s redisServer) increment(depth, count int) trial {
	return func(ctx context.Context) (figures, error) {
		host, port, err := net.SplitHostPort(s.addr)
		if err != nil {
			return nil, err
		}
		var perSecond float64
		spent, err := cpuSpent(s.proc, func() (err error) {
			perSecond, err = redisBenchmark.run(ctx, "-h", host, "-p", port, "--csv",
				"-c", strconv.Itoa(callers), "-P", strconv.Itoa(depth), "-n", strconv.Itoa(count), "INCR", "snowflake")
			return err
		})
		return figures{rate: perSecond, perCPU: float64(count) / spent}, err
	}
}
