package main

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/sfnode/sfnode/integration/testbed"
)

func measureRedis(ctx context.Context, l *lab) ([]row, error) {
	// Without its log Redis is at its fastest, and forgets its counters in a crash.
	pidFile := filepath.Join(l.dir, "redis.pid")
	peer, err := testbed.StartRedis(ctx, testbed.ServerConfig{Settings: []string{"appendonly=no", "pidfile=" + pidFile}})
	if err != nil {
		return nil, err
	}
	l.hold(peer.Close)
	text, readErr := os.ReadFile(pidFile)
	pid, pidErr := strconv.Atoi(strings.TrimSpace(string(text)))
	process, processErr := procfs.NewProc(pid)
	addr, addrErr := freeAddr()
	daemon, err := l.daemon(ctx, "--redis-listen", addr)
	if err := errors.Join(readErr, pidErr, processErr, addrErr, err); err != nil {
		return nil, err
	}
	results, err := interleave(ctx, l.rounds, increment(addr, daemon.proc), increment(peer.Addr(), process))
	if err != nil {
		return nil, err
	}
	return []row{{"`INCR`" + perCPUSecond, "redis-server", inNumbers, results[0][perCPU], results[1][perCPU], atLeast(1)}}, nil
}

func increment(addr string, process procfs.Proc) trial {
	return func(ctx context.Context) (figures, error) {
		const count = 100_000
		host, port, _ := net.SplitHostPort(addr) // a listener gave it
		spent, err := cpuSpent(process, func() error {
			_, err := redisBenchmark.run(ctx, "-h", host, "-p", port, "--csv", "-c", strconv.Itoa(callers), "-n", strconv.Itoa(count), "INCR", "snowflake")
			return err
		})
		return figures{perCPU: count / spent}, err
	}
}
