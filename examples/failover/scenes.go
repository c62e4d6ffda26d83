package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sfnode/sfnode/integration/testbed"
)

const (
	// beat gives the reader time to see a state.
	beat       = 2 * time.Second
	clockError = 5 * time.Minute
)

func (d *demo) play(ctx context.Context, config testbed.ZKConfig) error {
	if err := d.open(ctx, config); err != nil {
		return err
	}
	defer d.board.showRates(ctx)()
	if err := ctx.Err(); err != nil {
		return err
	}
	scenes := []struct {
		title string
		play  func(context.Context) error
	}{
		{"Kill a node", d.killNode},
		{"Kill ZooKeeper's leader", d.killLeader},
		{"Restart the killed node with its clock behind", d.restartBehind},
		{"Cut a node off for longer than its reservation", d.partition},
		{"Take all of ZooKeeper away", d.outage},
	}
	for i, scene := range scenes {
		d.board.heading(fmt.Sprintf("%d/%d %s", i+1, len(scenes), scene.title))
		before := d.board.errorCount()
		if err := scene.play(ctx); err != nil {
			return fmt.Errorf("%s: %w", scene.title, err)
		}
		if err := sleep(ctx, beat); err != nil {
			return err
		}
		d.board.say("Calls refused in this step: %d.", d.board.errorCount()-before)
	}
	return nil
}

func (d *demo) open(ctx context.Context, config testbed.ZKConfig) (err error) {
	d.board.heading("Start three ZooKeeper servers and three nodes (Ctrl-C cleans up)")
	if d.ensemble, err = testbed.StartEnsemble(ctx, config); err != nil {
		return err
	}
	form := "local processes"
	if d.ensemble.Backend() == testbed.Docker {
		form = "containers"
	}
	d.board.say("ZooKeeper runs as %s, at %s.", form, strings.Join(d.ensemble.Addrs(), ","))
	for _, name := range []string{"a", "b", "c"} {
		if err := d.start(ctx, name, 0); err != nil {
			return err
		}
		if _, err := d.await(ctx, name, "join", issuing); err != nil {
			return err
		}
	}
	d.board.say("Nodes a, b and c are each asked for %d IDs every %v. Every ID is checked.", batchSize, callInterval)
	d.board.say("To make it hard, there are %d worker IDs (normally 1024), and a node reserves its worker ID %v ahead (normally 10m).",
		poolSize, outageBudget)
	d.board.say(`Below, "w1 12s" means that a node issues as worker 1 and has 12s of reservation left; "!" that its heartbeat fails.`)
	return nil
}

func (d *demo) killNode(context.Context) error {
	d.kill("a")
	last := d.board.latest("a")
	d.board.say("kill -9 a. Nobody can know which IDs it issued, so worker %d stays reserved for another %v.",
		last.Worker, last.Reserved.Round(time.Second))
	return nil
}

func (d *demo) killLeader(ctx context.Context) error {
	old, err := d.ensemble.Leader(ctx)
	if err != nil {
		return err
	}
	number := func(server *testbed.ZooKeeper) int { return slices.Index(d.ensemble.Servers(), server) + 1 }
	d.board.say("kill -9 server %d, the leader. Issuing an ID takes no call to ZooKeeper.", number(old))
	if err := old.Kill(ctx); err != nil {
		return err
	}
	elected, err := d.ensemble.Leader(ctx)
	if err != nil {
		return err
	}
	d.board.say("Server %d is the new leader.", number(elected))
	if err := d.awaitRenewal(ctx); err != nil {
		return err
	}
	d.board.say("Heartbeats get through to it. Starting server %d again.", number(old))
	return d.ensemble.Start(ctx)
}

func (d *demo) restartBehind(ctx context.Context) error {
	d.board.say("Starting a with its clock %.0f minutes behind.", clockError.Minutes())
	if err := d.start(ctx, "a", clockError); err != nil {
		return err
	}
	refusal, err := d.await(ctx, "a", "refuse its clock", func(r report) bool { return r.Cause == clockBehind })
	if err != nil {
		return err
	}
	d.board.say("a refuses to start: %s", refusal.Err)
	d.kill("a")
	if err := sleep(ctx, beat); err != nil {
		return err
	}
	d.board.say("Starting a with the right time. It must wait until a worker ID is free.")
	if err := d.start(ctx, "a", 0); err != nil {
		return err
	}
	joined, err := d.await(ctx, "a", "join", issuing)
	if err != nil {
		return err
	}
	d.board.say("a issues as worker %d, whose old reservation has run out.", joined.Worker)
	return nil
}

func (d *demo) partition(ctx context.Context) error {
	links := d.nodes["b"].links
	for _, link := range links {
		link.Cut()
	}
	d.board.say("b can no longer reach ZooKeeper, and issues on inside its reservation. A new node, d, wants its worker ID.")
	if err := d.start(ctx, "d", 0); err != nil {
		return err
	}
	refusal, err := d.await(ctx, "b", "stop issuing", func(r report) bool { return r.Err != "" })
	if err != nil {
		return err
	}
	d.board.say("b refuses, rather than risk a duplicate: %s", refusal.Err)
	successor, err := d.await(ctx, "d", "take over b's worker ID", func(r report) bool { return issuing(r) && r.Worker == refusal.Worker })
	if err != nil {
		return err
	}
	d.board.say("d has taken over worker %d.", successor.Worker)
	if err := sleep(ctx, beat); err != nil {
		return err
	}

	d.board.say("Stopping d cleanly, which frees its worker ID at once, and reconnecting b.")
	if err := d.stop(ctx, "d"); err != nil {
		return err
	}
	for _, link := range links {
		if err := link.Heal(); err != nil {
			return err
		}
	}
	back, err := d.await(ctx, "b", "recover", issuing)
	if err != nil {
		return err
	}
	d.board.say("b has recovered by itself, as worker %d.", back.Worker)
	return nil
}

func (d *demo) outage(ctx context.Context) error {
	d.board.say("kill -9 all three servers. Each node issues until its reservation ends, and refuses from then on.")
	if err := d.ensemble.Kill(ctx); err != nil {
		return err
	}
	began := time.Now()
	if err := sleep(ctx, beat); err != nil {
		return err
	}
	d.board.say("Starting ZooKeeper again.")
	if err := d.ensemble.Start(ctx); err != nil {
		return err
	}
	d.board.say("ZooKeeper is back after %v.", time.Since(began).Round(time.Second))
	if err := d.awaitRenewal(ctx); err != nil {
		return err
	}
	d.board.say("Every node has renewed its reservation.")
	return nil
}
