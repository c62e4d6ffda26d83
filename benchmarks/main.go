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
	"path/filepath"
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
	{"java", measureJavaNode},
	{"counter", besideCosID("counter")},
	{"number", besideCosID("number")},
	{"go", measureGoNode},
	{"http", measureHTTP},
	{"connections", measureConnections},
	{"redis", measureRedis},
	{"client", measureClient},
	{"heartbeat", measureHeartbeat},
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	var names []string
	for _, g := range groups {
		names = append(names, g.name)
	}
	all := strings.Join(names, ",")
	rows := flag.String("rows", all, "the groups of rows to measure")
	rounds := flag.Int("rounds", 5, "how often each trial runs")
	write := flag.Bool("write", false, "put the table and the chart in "+pagePath)
	flag.Parse()
	chosen := strings.Split(*rows, ",")
	switch {
	case flag.NArg() > 0 || slices.ContainsFunc(chosen, func(name string) bool { return !slices.Contains(names, name) }):
		return fmt.Errorf("choose some of these with -rows: %s", all)
	case *rounds < 1:
		return fmt.Errorf("-rounds is %d; want 1 or more", *rounds)
	case *write && *rows != all:
		return errors.New("-write replaces the whole table, so it takes no -rows")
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
	measured, err := measureAll(ctx, chosen, &lab{rounds: *rounds, dir: dir})
	report := markdown(measured) + "\n" + machine
	fmt.Print(report)
	if err != nil || !*write {
		return err
	}
	return writePage(pagePath, report, chart(measured))
}

// measureAll leaves out every row of a group that met an error.
func measureAll(ctx context.Context, chosen []string, l *lab) (measured []row, failures error) {
	for _, g := range groups {
		if !slices.Contains(chosen, g.name) || ctx.Err() != nil {
			continue
		}
		began := time.Now()
		// A journal must not outlive its ZooKeeper, whose port the next one may get.
		if err := os.Setenv(stateHome, filepath.Join(l.dir, g.name)); err != nil {
			return nil, err
		}
		rows, err := g.measure(ctx, l)
		if err = errors.Join(err, l.close()); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s failed: %w", g.name, err))
		} else {
			measured = append(measured, rows...)
		}
		log.Printf("== %s: %.0f s", g.name, time.Since(began).Seconds())
	}
	return measured, errors.Join(failures, context.Cause(ctx))
}
