package main

import (
	"context"
	"encoding/gob"
	"errors"
	"flag"
	"io"
	"os"
	"time"

	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

// childCommand makes this program one node, in a process that can be killed.
const childCommand = "node"

const (
	// Three worker IDs in place of 1024, so that every newcomer has to reuse one.
	poolSize = 3
	// In place of 10 minutes, so that a reservation can be seen to end.
	outageBudget = 15 * time.Second

	batchSize    = 500
	callInterval = 10 * time.Millisecond
	joinInterval = 200 * time.Millisecond
)

// report is the outcome of one call, which a child sends to its parent.
type report struct {
	At        time.Time
	Joined    bool // false while Join fails
	Worker    int
	IDs       []snowflake.ID
	Err       string
	Cause     cause
	Reserved  time.Duration // what is left of the reservation
	StoreDown bool          // the last heartbeat failed
}

// cause is what errors.Is would tell, in a form that crosses a pipe.
type cause int

const (
	otherCause cause = iota
	clusterFull
	clockBehind
)

// runChild issues IDs until its standard input ends.
func runChild(args []string) (err error) {
	flags := flag.NewFlagSet(childCommand, flag.ExitOnError)
	name := flags.String("name", "", "the node's name")
	behind := flags.Duration("behind", 0, "how far behind its clock is")
	if err := flags.Parse(args); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		cancel()
	}()

	parent := gob.NewEncoder(os.Stdout)
	n, err := join(ctx, parent, flags.Args(),
		node.WithName(*name), node.WithWorkers(0, poolSize-1), node.WithOutageBudget(outageBudget),
		node.WithoutJournal(), // each start stands for a new host, and the demo leaves no file
		node.WithClock(slowClock{start: time.Now(), behind: *behind}))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.Close()) }()
	return issue(ctx, parent, n)
}

// join waits, as the daemon does, for ZooKeeper and for a free worker ID.
func join(ctx context.Context, parent *gob.Encoder, zkAddrs []string, options ...node.Option) (*node.Node, error) {
	for {
		n, err := node.JoinContext(ctx, zkAddrs, options...)
		if err == nil {
			return n, nil
		}
		refusal := report{At: time.Now(), Err: err.Error()}
		if errors.Is(err, node.ErrClusterFull) {
			refusal.Cause = clusterFull
		} else if errors.Is(err, node.ErrClockBehind) {
			refusal.Cause = clockBehind
		}
		passing := errors.Is(err, node.ErrClusterFull) || errors.Is(err, node.ErrUnavailable)
		if parent.Encode(refusal) != nil || !passing || sleep(ctx, joinInterval) != nil {
			return nil, err
		}
	}
}

func issue(ctx context.Context, parent *gob.Encoder, n *node.Node) error {
	ids := make([]snowflake.ID, batchSize)
	calls := time.NewTicker(callInterval)
	defer calls.Stop()
	for ; ctx.Err() == nil; <-calls.C {
		err := n.Fill(ids)
		status := n.Status()
		outcome := report{
			At: time.Now(), Joined: true, Worker: status.WorkerID, IDs: ids,
			Reserved: status.ReservedUntil.Sub(status.Time), StoreDown: status.StoreErr != nil,
		}
		if err != nil {
			outcome.IDs, outcome.Err = nil, err.Error()
		}
		if err := parent.Encode(outcome); err != nil {
			return err
		}
	}
	return nil
}

// slowClock is the clock of a host whose time of day is wrong.
type slowClock struct {
	start  time.Time
	behind time.Duration
}

func (c slowClock) Wall() time.Time        { return time.Now().Add(-c.behind) }
func (c slowClock) Elapsed() time.Duration { return time.Since(c.start) }

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
