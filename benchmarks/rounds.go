package main

import (
	"context"
	"math"
	"slices"
)

// metric names one of the figures that a trial yields.
type metric int

const (
	rate   metric = iota // a second
	cores                // CPU time over elapsed time
	perCPU               // requests for each second of the server's CPU time
	p999                 // seconds
)

type figures map[metric]float64

// trial measures once. Figures that come with an error mean nothing.
type trial func(context.Context) (figures, error)

// series holds a trial's figures, one for each round.
type series map[metric][]float64

// interleave runs each trial once a round, so that a drifting machine affects
// all alike. Every other round runs backwards, so that none is always first.
func interleave(ctx context.Context, rounds int, trials ...trial) ([]series, error) {
	results := make([]series, len(trials))
	for i := range results {
		results[i] = series{}
	}
	for round := range rounds {
		order := slices.All(trials)
		if round%2 == 1 {
			order = slices.Backward(trials)
		}
		for i, try := range order {
			measured, err := try(ctx)
			if err != nil {
				return nil, err
			}
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			for name, value := range measured {
				results[i][name] = append(results[i][name], value)
			}
		}
	}
	return results, nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// permille returns the lowest value that share thousandths of all do not exceed.
func permille(values []float64, share int) float64 {
	rank := int(math.Ceil(float64(len(values)*share) / 1000))
	return slices.Sorted(slices.Values(values))[rank-1]
}
