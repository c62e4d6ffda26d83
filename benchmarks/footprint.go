package main

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
)

// heartbeat is how often a node with default settings writes to its store.
const heartbeat = 3 * time.Second

func measureStart(ctx context.Context, l *lab) ([]row, error) {
	zkAddrs, err := l.zooKeeper(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := l.joinMany(ctx, zkAddrs, 1); err != nil { // a cluster's first node waits for a sign of life
		return nil, err
	}
	results, err := interleave(ctx, l.rounds, func(ctx context.Context) (figures, error) {
		daemon, err := l.daemon(ctx, zkAddrs)
		if err != nil {
			return nil, err
		}
		defer daemon.stop()
		err = errors.Join(daemon.get(ctx, "/v1/id"), daemon.get(ctx, "/metrics"))
		pause(ctx, heartbeat+heartbeat/10)
		idle, _, residentErr := daemon.resident()
		return figures{elapsed: daemon.startUp.Seconds(), memory: idle}, errors.Join(err, residentErr)
	})
	if err != nil {
		return nil, err
	}
	return []row{
		{"Daemon's time to ready", "its budget", inSeconds, results[0][elapsed], constant(0.2), atMost(1)},
		{"Daemon's memory when idle", "its budget", inBytes, results[0][memory], constant(30 * mebibyte), atMost(1)},
	}, nil
}

// measureSoak compares the last quarter of one long run with the second. The first is for the heap to grow.
func measureSoak(ctx context.Context, l *lab) ([]row, error) {
	daemon, err := l.loneDaemon(ctx)
	if err != nil {
		return nil, err
	}
	const quarter = 10 // samples
	length := 4 * quarter * l.duration
	running, ctx := errgroup.WithContext(ctx)
	for path, connections := range map[string]int{"/v1/id": callers, "/v1/ids?count=1000": 1} {
		running.Go(func() error {
			_, err := runWrk(ctx, connections, length+time.Second, daemon.url+path)
			return err
		})
	}
	samples := make([]float64, 4*quarter)
	running.Go(func() (err error) {
		ticker := time.NewTicker(l.duration)
		defer ticker.Stop()
		for i := 0; i < len(samples) && err == nil; i++ {
			<-ticker.C
			samples[i], _, err = daemon.resident()
			err = errors.Join(err, daemon.get(ctx, "/metrics"))
		}
		return err
	})
	if err := running.Wait(); err != nil {
		return nil, err
	}
	return []row{{
		"Daemon's memory after " + length.String() + " of load", "the second quarter of that run",
		inBytes, samples[3*quarter:], samples[quarter : 2*quarter], atMost(1.1),
	}}, nil
}
