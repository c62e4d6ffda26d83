package main

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	js53Cap       = 25_600 // IDs a second
	overloadBatch = 1024
	overloadPath  = "/v1/ids?count=1024"
	stampede      = 600 // connections
)

// measureOverload uses the slowest common layout, whose cap a small machine can exceed ten times.
func measureOverload(ctx context.Context, l *lab) ([]row, error) {
	daemon, err := l.loneDaemon(ctx, "--layout", "js53")
	if err != nil {
		return nil, err
	}
	daemon.keepAlive(stampede + 1)
	results, err := interleave(ctx, l.rounds, l.overload(daemon, tenTimesTheCap), l.overload(daemon, withoutPause))
	if err != nil {
		return nil, err
	}
	var rows []row
	for i, load := range []string{"ten times the cap", "600 connections that never pause"} {
		rows = append(rows,
			row{"Overload, " + load + ": IDs in batches", "the layout's cap", perSecond, results[i][rate], constant(js53Cap), atLeast(0.9).headlineIf(i == 0)},
			row{"Overload, " + load + ": slowest single ID", "one tick", inSeconds, results[i][slowest], constant(0.01), target{}})
	}
	return rows, nil
}

// tenTimesTheCap asks on a schedule, however the daemon answers.
func tenTimesTheCap(ctx context.Context, ask func()) {
	var requests sync.WaitGroup
	defer requests.Wait()
	for due := time.Now(); ctx.Err() == nil; due = due.Add(time.Second * overloadBatch / (10 * js53Cap)) {
		pause(ctx, time.Until(due))
		requests.Go(ask)
	}
}

func withoutPause(ctx context.Context, ask func()) {
	var callers sync.WaitGroup
	defer callers.Wait()
	for range stampede {
		callers.Go(func() {
			for ctx.Err() == nil {
				ask()
			}
		})
	}
}

// overload counts the batches that arrive whole while load lasts. It fails if a single ID is refused.
func (l *lab) overload(daemon *server, load func(context.Context, func())) trial {
	return func(ctx context.Context) (figures, error) {
		length := 5 * l.duration
		loading, cancel := context.WithTimeout(ctx, length)
		defer cancel()
		var delivered, refused atomic.Int64
		var failure atomic.Pointer[error]
		var longest time.Duration
		var singles errgroup.Group
		singles.Go(func() error {
			for loading.Err() == nil {
				began := time.Now()
				if err := daemon.get(ctx, "/v1/id"); err != nil {
					return err
				}
				longest = max(longest, time.Since(began))
			}
			return nil
		})
		load(loading, func() {
			switch err := daemon.get(ctx, overloadPath); {
			case err != nil && strings.Contains(err.Error(), `"code":"overloaded"`):
				refused.Add(1)
			case err != nil:
				failure.Store(&err)
			case loading.Err() == nil:
				delivered.Add(overloadBatch)
			}
		})
		err := singles.Wait()
		if failed := failure.Load(); failed != nil {
			err = errors.Join(err, *failed)
		} else if refused.Load() == 0 {
			err = errors.Join(err, errors.New("no batch was refused, so this was no overload"))
		}
		return figures{rate: float64(delivered.Load()) / length.Seconds(), slowest: longest.Seconds()}, err
	}
}
