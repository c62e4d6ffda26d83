// Command benchmarks measures sfnode beside its peers, and prints the result as
// Markdown. It needs Linux, and the repository's root as its working directory;
// scripts/bench.sh sees to the rest.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

// group is the rows that share their servers.
type group struct {
	name    string
	measure func(context.Context, *lab) ([]row, error)
}

var groups = []group{
	{"jmh", measureJMH},
	{"cap", measureCap},
	{"lifted", measureLifted},
	{"segment", measureSegment},
	{"strict", measureStrict},
	{"sequence", measureSequence},
	{"spring", measureSpring},
	{"http", measureHTTP},
	{"redis", measureRedis},
	{"java", measureJava},
	{"join", measureJoin},
	{"start", measureStart},
	{"soak", measureSoak},
	{"latency", measureLatency},
	{"heartbeat", measureHeartbeat},
	{"ensemble", measureEnsemble},
	{"counters", measureCounters},
	{"connections", measureConnections},
	{"overload", measureOverload},
	{"probes", measureProbes},
}

type settings struct {
	rounds   int
	duration time.Duration
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	var s settings
	rows := flag.String("rows", namesOf(groups), "the groups of rows to measure")
	chartPath := flag.String("chart", "", "write an SVG chart to this `file`, relative to the repository's root")
	flag.IntVar(&s.rounds, "rounds", 5, "how often each trial runs")
	flag.DurationVar(&s.duration, "duration", time.Second, "the length of a trial, in whole seconds")
	flag.Parse()
	chosen, err := choose(*rows)
	switch {
	case err != nil:
		return err
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q; choose rows with -rows", flag.Arg(0))
	case s.rounds < 1:
		return fmt.Errorf("-rounds is %d; want 1 or more", s.rounds)
	case s.duration < time.Second || s.duration%time.Second != 0:
		return fmt.Errorf("-duration is %v; want whole seconds, which is all that wrk takes", s.duration)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "sfnode-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	machine, err := describeMachine(ctx)
	if err != nil {
		return err
	}
	measured, err := measureAll(ctx, chosen, s, dir)
	fmt.Printf("%sMedians of %d rounds, with -duration %v.\n%s", markdown(measured), s.rounds, s.duration, machine)
	if err != nil || *chartPath == "" {
		return err
	}
	return os.WriteFile(*chartPath, []byte(chart(measured)), 0o644)
}

// measureAll leaves out every row of a group that met an error.
func measureAll(ctx context.Context, chosen []group, s settings, dir string) (measured []row, failures error) {
	for _, g := range chosen {
		began := time.Now()
		l := &lab{settings: s, dir: dir}
		rows, err := g.measure(ctx, l)
		if err = errors.Join(err, l.close()); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s failed: %w", g.name, err))
		} else {
			measured = append(measured, rows...)
		}
		log.Printf("== %s: %.0f s", g.name, time.Since(began).Seconds())
		if ctx.Err() != nil {
			return measured, errors.Join(failures, context.Cause(ctx))
		}
	}
	return measured, failures
}

func choose(list string) ([]group, error) {
	var chosen []group
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(groups, func(g group) bool { return g.name == strings.TrimSpace(name) })
		if i < 0 {
			return nil, fmt.Errorf("-rows has %q; want some of %s", name, namesOf(groups))
		}
		chosen = append(chosen, groups[i])
	}
	return chosen, nil
}

func namesOf(groups []group) string {
	var names []string
	for _, g := range groups {
		names = append(names, g.name)
	}
	return strings.Join(names, ",")
}
