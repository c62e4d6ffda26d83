package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed"
)

const (
	// With more daemons than worker IDs, one always waits to take a lapsed reservation.
	daemonCount = 5
	workerCount = 4

	// A fence lasts for the outage budget and this.
	maxClockSkew   = time.Second
	sessionTimeout = 2 * time.Second
	pace           = 20 * time.Millisecond
	recoveryLimit  = 2 * time.Minute
)

// trial is one run of the soak.
type trial struct {
	options
	out      io.Writer
	ensemble *testbed.Ensemble
	cluster  string
	// homes holds the state directories, on a file system from which reservations are handed over.
	homes   string
	backups []backup
	fleet   *fleet.Fleet
	daemons []*fleet.Daemon
	retired []*fleet.Daemon // stopped for good, at the end
	began   time.Time

	faults      map[string]int
	early, late []footprint
}

func newTrial(ensemble *testbed.Ensemble, o options, out io.Writer) *trial {
	t := &trial{options: o, out: out, ensemble: ensemble, cluster: "soak-" + rand.Text(), began: time.Now(), faults: map[string]int{}}
	t.homes = filepath.Join("/dev/shm", t.cluster)
	t.fleet = fleet.New(fleet.Config{
		Binary: o.binary, Servers: ensemble.Addrs(), Cluster: t.cluster, Workers: workerCount, Batch: o.batch, Pace: pace, Numbers: true,
	})
	return t
}

func (t *trial) close() {
	t.fleet.Close()
	_ = os.RemoveAll(t.homes) // a reboot removes them too
}

func soak(ctx context.Context, ensemble *testbed.Ensemble, o options, out io.Writer) error {
	t := newTrial(ensemble, o, out)
	t.printHeading()
	err := t.run(ctx)
	t.close()
	report := t.fleet.Report()
	t.printSummary(report)
	if ctx.Err() != nil {
		return errors.Join(errors.New("interrupted"), report.Err(1))
	}
	for _, d := range t.daemons {
		if garbled := d.Stats().Garbled; garbled > 0 {
			err = errors.Join(err, fmt.Errorf("%s sent %d garbled replies", d.Name, garbled))
		}
	}
	return errors.Join(err, report.Err(o.ids), t.judgeNumbers())
}

func (t *trial) startDaemons(ctx context.Context) error {
	for i := range daemonCount {
		d, err := t.fleet.Add(ctx, fmt.Sprint("node-", i+1), fleet.NumberFlag,
			"--outage-budget", t.budget.String(), "--max-clock-skew", maxClockSkew.String(), "--zk-session-timeout", sessionTimeout.String())
		if err != nil {
			return err
		}
		d.StateHome = filepath.Join(t.homes, d.Name)
		if err := d.Start(ctx); err != nil {
			return err
		}
		t.daemons = append(t.daemons, d)
	}
	return t.awaitTraffic(ctx)
}

func (t *trial) run(ctx context.Context) error {
	if err := t.startDaemons(ctx); err != nil {
		return err
	}
	if err := t.playRounds(ctx); err != nil {
		return err
	}
	t.late = t.footprints(ctx)
	return t.demandRecovery(ctx)
}

// playRounds returns nil once there are enough IDs, or the checker has a verdict against them.
func (t *trial) playRounds(ctx context.Context) error {
	plan := newPlanner(t.seed, t.budget)
	for number := 1; ; number++ {
		if err := t.backUp(ctx); err != nil {
			return err
		}
		next := plan.next()
		fmt.Fprintf(t.out, "%7v %13d IDs  round %d: %v\n", time.Since(t.began).Round(time.Second), t.fleet.Report().IDs, number, next)
		if err := t.play(ctx, next); err != nil {
			return fmt.Errorf("round %d: %w", number, err)
		}
		if err := t.awaitTraffic(ctx); err != nil {
			return fmt.Errorf("after round %d: %w", number, err)
		}
		report := t.fleet.Report()
		if t.early == nil && report.IDs >= t.ids/10 {
			t.early = t.footprints(ctx)
		}
		if report.IDs >= t.ids || report.Err(1) != nil || time.Since(t.began) > t.timeout {
			return nil
		}
	}
}

// awaitTraffic waits until every worker ID has been stamped on a new ID, and numbers flow.
func (t *trial) awaitTraffic(ctx context.Context) error {
	since := time.Now()
	return t.await(ctx, func() error {
		for worker := range workerCount {
			if !slices.ContainsFunc(t.daemons, func(d *fleet.Daemon) bool { return d.Stats().Latest[worker].After(since) }) {
				return fmt.Errorf("nobody issues with worker ID %d", worker)
			}
		}
		return t.probeNumbers(ctx)
	})
}

// demandRecovery sees each daemon issue, and stops it to make room for the rest.
func (t *trial) demandRecovery(ctx context.Context) error {
	for len(t.running()) > 0 {
		var issuing *fleet.Daemon
		err := t.await(ctx, func() (refusals error) {
			for _, issuing = range t.running() {
				err := issuing.Probe(ctx)
				if err == nil {
					return nil
				}
				refusals = errors.Join(refusals, fmt.Errorf("%s: %w", issuing.Name, err))
			}
			return refusals
		})
		if err != nil {
			return err
		}
		if err := issuing.Stop(ctx); err != nil {
			return err
		}
		t.retired = append(t.retired, issuing)
	}
	return nil
}

func (t *trial) running() []*fleet.Daemon {
	return slices.DeleteFunc(slices.Clone(t.daemons), func(d *fleet.Daemon) bool { return slices.Contains(t.retired, d) })
}

// await gives up after recoveryLimit, and at once if a daemon has ended by itself.
func (t *trial) await(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, recoveryLimit, fmt.Errorf("no recovery within %v", recoveryLimit))
	defer cancel()
	var died error
	err := testbed.Eventually(ctx, func() error {
		for _, d := range t.running() {
			if died = d.Alive(); died != nil {
				return nil
			}
		}
		return check()
	})
	return errors.Join(err, died)
}
