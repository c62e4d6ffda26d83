package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/sfnode/sfnode/integration/idcheck"
	"github.com/sfnode/sfnode/integration/testbed"
)

// footprint is a daemon's resident memory, and the age of its process then.
type footprint struct {
	bytes float64
	age   time.Duration
	err   error
}

func (t *trial) footprints(ctx context.Context) []footprint {
	var all []footprint
	for _, d := range t.daemons {
		bytes, err := d.Metric(ctx, "process_resident_memory_bytes")
		all = append(all, footprint{bytes, time.Since(d.Started).Round(time.Second), err})
	}
	return all
}

func describe(footprints []footprint, daemon int) string {
	if footprints == nil {
		return "not measured"
	}
	f := footprints[daemon]
	if f.err != nil {
		return f.err.Error()
	}
	return fmt.Sprintf("%.1f MiB at age %v", f.bytes/(1<<20), f.age)
}

func (t *trial) printHeading() {
	servers := "local processes"
	if t.ensemble.Backend() == testbed.Docker {
		servers = "containers"
	}
	fmt.Fprintf(t.out, "seed %d: %d IDs from %d daemons that share %d worker IDs, with ZooKeeper in %s\n",
		t.seed, t.ids, daemonCount, workerCount, servers)
}

func (t *trial) printSummary(report idcheck.Report) {
	table := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\ndaemon\tIDs\tfailed requests\tworker ID changes\tresident early\tresident late")
	for i, d := range t.daemons {
		stats := d.Stats()
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%s\t%s\n",
			d.Name, stats.IDs, stats.Errors, max(stats.Claims-1, 0), describe(t.early, i), describe(t.late, i))
	}
	_ = table.Flush()
	var faults []string
	for _, name := range slices.Sorted(maps.Keys(t.faults)) {
		faults = append(faults, fmt.Sprintf("%s (%d)", name, t.faults[name]))
	}
	fmt.Fprintf(t.out, "\nfaults: %s\n", strings.Join(faults, ", "))
	fmt.Fprintf(t.out, "%d IDs in %v, kept as %d runs: %d duplicates, %d out of order, %d invalid\n",
		report.IDs, time.Since(t.began).Round(time.Second), report.Runs, report.Duplicates, report.OutOfOrder, report.Invalid)
}
