package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	rateInterval = 2 * time.Second
	// textWidth, after the time column, fits a terminal of 80 columns.
	textWidth = 72
)

// board shows the operator what goes on. It is safe for concurrent use.
type board struct {
	out   io.Writer
	began time.Time

	mu      sync.Mutex
	tally   *tally
	last    map[string]report
	running map[string]bool
}

func newBoard(out io.Writer) *board {
	return &board{out: out, began: time.Now(), tally: newTally(), last: map[string]report{}, running: map[string]bool{}}
}

// admit lists a node's new process, and returns the function that takes its reports.
func (b *board) admit(name string) func(report) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.last[name], b.running[name] = report{}, true
	count := b.tally.counter(name)
	return func(r report) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.last[name] = r
		count(r)
	}
}

func (b *board) dismiss(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.running[name] = false
}

func (b *board) latest(name string) report {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.last[name]
}

func (b *board) errorCount() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.tally.errorCount()
}

func (b *board) heading(title string) { fmt.Fprintf(b.out, "\n== %s\n", title) }

func (b *board) say(format string, args ...any) {
	lines := []string{""}
	for _, word := range strings.Fields(fmt.Sprintf(format, args...)) {
		if line := &lines[len(lines)-1]; *line == "" || len(*line)+1+len(word) <= textWidth {
			*line = strings.TrimSpace(*line + " " + word)
		} else {
			lines = append(lines, word)
		}
	}
	b.print(strings.Join(lines, "\n      "))
}

func (b *board) print(text string) {
	fmt.Fprintf(b.out, "%3.0fs  %s\n", time.Since(b.began).Seconds(), text)
}

// showRates prints the rate and the state of each node, until stop is called.
// It returns after the first line, so that the reader sees the cluster before any fault.
func (b *board) showRates(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var printing sync.WaitGroup
	b.showRate(ctx)
	printing.Go(func() {
		for ctx.Err() == nil {
			b.showRate(ctx)
		}
	})
	return func() {
		cancel()
		printing.Wait()
	}
}

func (b *board) showRate(ctx context.Context) {
	before, _ := b.snapshot()
	if since := time.Now(); sleep(ctx, rateInterval) == nil {
		issued, nodes := b.snapshot()
		b.print(fmt.Sprintf("| %3.0fk IDs/s |%s", float64(issued-before)/time.Since(since).Seconds()/1000, nodes))
	}
}

func (b *board) snapshot() (issued int, nodes string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(b.last)) {
		nodes += fmt.Sprintf(" %s: %-9s |", name, state(b.last[name], b.running[name]))
	}
	return b.tally.issued, nodes
}

func state(r report, running bool) string {
	switch {
	case !running:
		return "down"
	case r.Cause == clusterFull:
		return "pool full"
	case !r.Joined:
		return "joining"
	case !issuing(r):
		return "REFUSING"
	case r.StoreDown:
		return fmt.Sprintf("w%d %2.0fs !", r.Worker, r.Reserved.Seconds())
	default:
		return fmt.Sprintf("w%d %2.0fs", r.Worker, r.Reserved.Seconds())
	}
}

// summarize prints the totals, and returns an error if the IDs fail their check.
func (b *board) summarize(complete bool) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	text, err := b.tally.summary(complete)
	fmt.Fprint(b.out, text)
	return err
}
