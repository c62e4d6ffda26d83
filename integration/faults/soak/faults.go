package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed"
)

// nodeFault strikes one daemon. Its network is healed after every round.
type nodeFault struct {
	name           string
	endsProcess    bool
	inject, repair func(context.Context, *fleet.Daemon) error
}

func nodeFaults() []nodeFault {
	start := func(ctx context.Context, d *fleet.Daemon) error { return d.Start(ctx) }
	restart := func(ctx context.Context, d *fleet.Daemon) error {
		d.Kill()
		return d.Start(ctx)
	}
	nothing := func(context.Context, *fleet.Daemon) error { return nil }
	network := func(name string, damage func(fleet.Network)) nodeFault {
		return nodeFault{name: name, repair: nothing, inject: func(_ context.Context, d *fleet.Daemon) error {
			damage(d.Network)
			return nil
		}}
	}
	return []nodeFault{
		{name: "kill -9", endsProcess: true, repair: start, inject: func(_ context.Context, d *fleet.Daemon) error {
			d.Kill()
			return nil
		}},
		// These start again at once, while the journal's reservation lasts.
		{name: "restart", endsProcess: true, repair: nothing, inject: restart},
		{name: "restart while cut off", endsProcess: true, repair: nothing, inject: func(ctx context.Context, d *fleet.Daemon) error {
			d.Network.Cut()
			return restart(ctx, d)
		}},
		{name: "restart from a copy", endsProcess: true, repair: nothing, inject: func(ctx context.Context, d *fleet.Daemon) error {
			d.Kill()
			original := d.StateHome
			d.StateHome = filepath.Join(filepath.Dir(original), d.Name+"-"+strconv.FormatInt(time.Now().UnixMilli(), 10))
			_ = os.CopyFS(d.StateHome, os.DirFS(original)) // half a copy is a fault too
			return d.Start(ctx)
		}},
		{name: "SIGTERM", endsProcess: true, repair: start, inject: func(ctx context.Context, d *fleet.Daemon) error { return d.Stop(ctx) }},
		{
			name:   "SIGSTOP",
			inject: func(_ context.Context, d *fleet.Daemon) error { return d.Process.Freeze() },
			repair: func(_ context.Context, d *fleet.Daemon) error { return d.Process.Thaw() },
		},
		network("cut", fleet.Network.Cut),
		network("black hole", fleet.Network.Blackhole),
		// A trap that nothing sets off in its own round stays armed for a later one.
		network("lost reply", func(n fleet.Network) { n.Only(0).DropReplyAndCut(testbed.OpSetData, "/workers/") }),
		network("stalled handshake", func(n fleet.Network) {
			n.Only(1).StallHandshake()
			n[1].DropConnections()
		}),
	}
}

// serverFault strikes the ensemble. Ensemble.Start repairs them all.
type serverFault struct {
	name   string
	inject func(ctx context.Context, ensemble *testbed.Ensemble, leader *testbed.ZooKeeper) error
}

func serverFaults() []serverFault {
	return []serverFault{
		{"kill the leader", func(ctx context.Context, _ *testbed.Ensemble, leader *testbed.ZooKeeper) error {
			return leader.Kill(ctx)
		}},
		{"freeze the leader", func(ctx context.Context, _ *testbed.Ensemble, leader *testbed.ZooKeeper) error {
			return leader.Freeze(ctx)
		}},
		{"freeze both followers", func(ctx context.Context, ensemble *testbed.Ensemble, leader *testbed.ZooKeeper) (err error) {
			for _, server := range ensemble.Servers() {
				if server != leader {
					err = errors.Join(err, server.Freeze(ctx))
				}
			}
			return err
		}},
		{"kill all servers", func(ctx context.Context, ensemble *testbed.Ensemble, _ *testbed.ZooKeeper) error {
			return ensemble.Kill(ctx)
		}},
	}
}

// round is faults that are in force together.
type round struct {
	strikes []strike
	server  *serverFault
	loss    *lossFault // after the strikes, and never with a server fault
	pick    int        // chooses the backup for a restore
	length  time.Duration
}

type strike struct {
	nodeFault
	daemon int
}

func (r round) String() string {
	var parts []string
	for _, s := range r.strikes {
		parts = append(parts, fmt.Sprintf("%s node-%d", s.name, s.daemon+1))
	}
	if r.server != nil {
		parts = append(parts, r.server.name)
	}
	if r.loss != nil {
		parts = append(parts, r.loss.name)
	}
	return fmt.Sprintf("%s, for %v", strings.Join(parts, ", "), r.length)
}

// planner draws rounds from a seed alone, so that a seed repeats its faults.
type planner struct {
	random *rand.Rand
	budget time.Duration
}

func newPlanner(seed uint64, budget time.Duration) planner {
	return planner{rand.New(rand.NewPCG(seed, 0)), budget}
}

func (p planner) next() round {
	// From well inside a reservation to well past it.
	r := round{length: (p.budget/4 + time.Duration(p.random.Int64N(int64(2*p.budget)))).Round(time.Millisecond)}
	onNodes, onServers, losses := nodeFaults(), serverFaults(), lossFaults()
	for _, daemon := range p.random.Perm(daemonCount)[:1+p.random.IntN(2)] {
		fault := onNodes[p.random.IntN(len(onNodes))]
		// The first daemon keeps its process, so that a leak would show in its memory.
		for daemon == 0 && fault.endsProcess {
			fault = onNodes[p.random.IntN(len(onNodes))]
		}
		r.strikes = append(r.strikes, strike{fault, daemon})
	}
	switch p.random.IntN(5) {
	case 0:
		r.server = &onServers[p.random.IntN(len(onServers))]
	case 1:
		r.loss, r.pick = &losses[p.random.IntN(len(losses))], p.random.Int()
	}
	return r
}

func (t *trial) play(ctx context.Context, r round) error {
	if r.server != nil {
		leader, err := t.ensemble.Leader(ctx)
		if err != nil {
			return err
		}
		if err := r.server.inject(ctx, t.ensemble, leader); err != nil {
			return err
		}
		t.faults[r.server.name]++
	}
	for _, s := range r.strikes {
		if err := s.inject(ctx, t.daemons[s.daemon]); err != nil {
			return err
		}
		t.faults[s.name]++
	}
	if r.loss != nil {
		if err := t.lose(ctx, r); err != nil {
			return err
		}
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(r.length):
	}
	for _, s := range r.strikes {
		d := t.daemons[s.daemon]
		if err := errors.Join(d.Network.Heal(), s.repair(ctx, d)); err != nil {
			return err
		}
	}
	return t.ensemble.Start(ctx)
}
