package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// row is one comparison. Ours has a value for each round; so has peer, unless it is a constant.
type row struct {
	work, beside string
	unit         unit
	ours, peer   []float64
	target       target
}

// target bounds the ratio of ours to the peer's. The zero value is no target.
type target struct {
	ratio   float64
	ceiling bool
}

func atLeast(ratio float64) target { return target{ratio: ratio} }
func atMost(ratio float64) target  { return target{ratio: ratio, ceiling: true} }

func (t target) String() string {
	if t.ceiling {
		return fmt.Sprint("≤ ", t.ratio)
	}
	return fmt.Sprint("≥ ", t.ratio)
}

func constant(value float64) []float64 { return []float64{value} }

func (r row) hasTarget() bool { return r.target != target{} }

func (r row) ratio() float64 { return median(r.ours) / median(r.peer) }

// spread returns the lowest and the highest ratio of a single round.
func (r row) spread() (low, high float64) {
	ratios := make([]float64, len(r.ours))
	for round, ours := range r.ours {
		ratios[round] = ours / r.peer[min(round, len(r.peer)-1)]
	}
	return slices.Min(ratios), slices.Max(ratios)
}

func (r row) verdict() string {
	if r.target.ceiling && r.ratio() > r.target.ratio || !r.target.ceiling && r.ratio() < r.target.ratio {
		return "missed"
	}
	return "met"
}

// unit writes a figure for people.
type unit func(float64) string

const mebibyte = 1 << 20

func perSecond(value float64) string { return scaled(value, 1000, "/s", "k/s", "M/s", "G/s") }
func inBytes(value float64) string   { return scaled(value, 1024, " B", " KiB", " MiB", " GiB") }
func inSeconds(value float64) string { return scaled(value*1e9, 1000, " ns", " µs", " ms", " s") }
func inNumbers(value float64) string { return scaled(value, 1000, "", "k", "M") }
func inCores(value float64) string   { return threeDigits(value) + " cores" }

func scaled(value, step float64, suffixes ...string) string {
	for len(suffixes) > 1 && value >= step {
		value, suffixes = value/step, suffixes[1:]
	}
	return threeDigits(value) + suffixes[0]
}

func threeDigits(value float64) string {
	decimals := 0
	if value > 0 {
		const carry = 1.0005 // 0.9996 rounds up into the next power of ten
		decimals = max(0, 2-int(math.Floor(math.Log10(value*carry))))
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}
