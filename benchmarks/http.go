package main

import (
	"context"
	"errors"
	"path/filepath"
)

func measureHTTP(ctx context.Context, l *lab) ([]row, error) {
	binary := filepath.Join(l.dir, "plainhttp")
	if _, err := execute(ctx, "go", "build", "-C", "benchmarks", "-buildvcs=false", "-o", binary, "./plainhttp"); err != nil {
		return nil, err
	}
	plain, err := l.serve(ctx, binary)
	if err != nil {
		return nil, err
	}
	daemon, err := l.loneDaemon(ctx)
	if err != nil {
		return nil, err
	}
	results, err := interleave(ctx, l.rounds,
		l.request(daemon, "/v1/id", 1), l.request(plain, "/v1/id", 1), l.request(daemon, "/v1/ids?count=1000", batchSize))
	if err != nil {
		return nil, err
	}
	const beside = "a trivial net/http handler"
	return []row{
		{"`GET /v1/id`: requests", beside, perSecond, results[0][rate], results[1][rate], target{}},
		{"`GET /v1/id`: requests for each second of CPU", beside, inNumbers, results[0][perCPU], results[1][perCPU], target{}},
		{"`GET /v1/ids?count=1000`: IDs", "the layout's cap", perSecond, results[2][rate], constant(layoutCap), atLeast(0.95)},
	}, nil
}

// request yields IDs a second, and requests for each second of the server's CPU time.
func (l *lab) request(s *server, path string, idsEach float64) trial {
	return func(ctx context.Context) (figures, error) {
		var requests float64
		spent, err := cpuSpent(s.proc, func() (err error) {
			requests, err = runWrk(ctx, callers, l.duration, s.url+path)
			return err
		})
		// This queues behind the requests that wrk abandoned, and so keeps them out of the next trial.
		drainErr := s.get(ctx, path)
		return figures{rate: requests * idsEach, perCPU: requests * l.duration.Seconds() / spent}, errors.Join(err, drainErr)
	}
}
