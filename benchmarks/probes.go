package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/segment"
)

// measureProbes times /readyz and /metrics with every counter in use, and again while ZooKeeper is silent.
func measureProbes(ctx context.Context, l *lab) ([]row, error) {
	zkAddrs, err := l.zooKeeper(ctx)
	if err != nil {
		return nil, err
	}
	proxy, err := testbed.StartProxy(ctx, zkAddrs[0])
	if err != nil {
		return nil, err
	}
	l.hold(func() error { proxy.Close(); return nil })
	var trials []trial
	for _, count := range []int{30_000, 1000} {
		daemon, err := l.daemonUsingCounters(ctx, zkAddrs, proxy.Addr(), count)
		if err != nil {
			return nil, err
		}
		trials = append(trials, timeProbes(daemon))
	}
	pause(ctx, 3*time.Second) // the daemon chooses its series every 2 s
	var rows []row
	for _, state := range []string{"", ", ZooKeeper silent"} {
		results, err := interleave(ctx, l.rounds, trials...)
		if err != nil {
			return nil, err
		}
		rows = append(rows,
			row{"`GET /readyz?for=segment`, 30,000 counters" + state, "1,000 counters", inSeconds, results[0][elapsed], results[1][elapsed], target{}},
			row{"`GET /metrics`, 30,000 counters" + state, "1,000 counters", inSeconds, results[0][scrape], results[1][scrape], target{}})
		if state == "" {
			proxy.Blackhole()
			pause(ctx, 8*time.Second) // until a probe has failed
		}
	}
	return rows, nil
}

func (l *lab) daemonUsingCounters(ctx context.Context, zkAddrs []string, through string, count int) (*server, error) {
	cluster := fmt.Sprint("probes", count)
	source, err := l.segments(ctx, zkAddrs, cluster)
	if err != nil {
		return nil, err
	}
	daemon, err := l.daemon(ctx, []string{through}, "--cluster", cluster)
	if err != nil {
		return nil, err
	}
	return daemon, inParallel(ctx, count, func(ctx context.Context, i int) error {
		name := "c" + strconv.Itoa(i)
		return errors.Join(source.Create(ctx, name, 1, segment.DefaultStep), daemon.get(ctx, "/v1/segment/"+name))
	})
}

func timeProbes(daemon *server) trial {
	return func(ctx context.Context) (figures, error) {
		began := time.Now()
		readyErr := daemon.get(ctx, "/readyz?for=segment")
		probed := time.Now()
		scrapeErr := daemon.get(ctx, "/metrics")
		return figures{elapsed: probed.Sub(began).Seconds(), scrape: time.Since(probed).Seconds()}, errors.Join(readyErr, scrapeErr)
	}
}
