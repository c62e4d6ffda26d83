package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/pflag"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/leaf"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/workerid"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/node"
)

// nodeFlags say how the daemon joins its cluster.
type nodeFlags struct {
	shape                      shapeFlags
	name, workerID, rollback   string
	noCreate                   bool
	outageBudget, maxClockSkew time.Duration
}

func (n *nodeFlags) register(flags *pflag.FlagSet) {
	n.shape.register(flags)
	flags.StringVar(&n.name, "name", "", "this node's `name`, which it should keep across restarts (default: the host name)")
	flags.StringVar(&n.workerID, "worker-id", "", "pin the worker `ID`: a number, DATACENTER:MACHINE, ordinal, ip[:INTERFACE] or mac[:INTERFACE]")
	flags.StringVar(&n.rollback, "clock-rollback", "absorb", "what to do when the clock steps back: absorb, or refuse until it has caught up")
	flags.BoolVar(&n.noCreate, "no-create", false, "refuse to start if the cluster does not exist")
	flags.DurationVar(&n.outageBudget, "outage-budget", cluster.DefaultOutageBudget, "how long a settled node keeps issuing without its store")
	flags.DurationVar(&n.maxClockSkew, "max-clock-skew", cluster.DefaultMaxClockSkew, "refuse a clock this far from the store's; 0 turns the check off")
	refuseEmpty(flags, "worker-id")
}

// membership is the daemon's place in its cluster.
type membership struct {
	source   service.Snowflake
	expected cluster.Expectation
	fixed    []node.Option
	pin      workerid.Choice // nil unless pinned
	leaf     *leaf.Guard     // nil unless beside Leaf
	workers  cluster.Range   // as vetted against Leaf
}

// prepare checks the flags and opens the store, without waiting for it.
func (n *nodeFlags) prepare(held *resources, store *storeFlags, address string, log hclog.Logger) (*membership, error) {
	m := &membership{
		source: service.Snowflake{Cluster: store.cluster, Name: n.name, Log: log},
		fixed:  []node.Option{node.WithAddress(address), node.WithOutageBudget(n.outageBudget), node.WithMaxClockSkew(n.maxClockSkew)},
	}
	m.source.Options = m.options
	var err error
	if m.expected, err = n.shape.expectation(); err != nil {
		return nil, err
	}
	if m.expected.NoCreate = n.noCreate; n.noCreate {
		m.fixed = append(m.fixed, node.WithNoCreate())
	}
	if n.rollback == "refuse" {
		m.fixed = append(m.fixed, node.WithRefuseRollback())
	} else if n.rollback != "absorb" {
		return nil, fmt.Errorf("--clock-rollback is %q; want absorb or refuse", n.rollback)
	}
	if n.name == "" {
		if m.source.Name, err = os.Hostname(); err != nil {
			return nil, fmt.Errorf("the host name is unknown (%w); give --name", err)
		}
	}
	if n.workerID != "" {
		if m.pin, err = workerid.Parse(n.workerID, workerid.Host{Name: m.source.Name, Interfaces: workerid.SystemInterfaces}); err != nil {
			return nil, fmt.Errorf("--worker-id %q: %w", n.workerID, err)
		}
	}
	if m.leaf, err = store.openLeafGuard(held, log); err != nil {
		return nil, err
	}
	m.source.Store, err = store.openLeases(held, log)
	return m, err
}

// options reads the cluster's settings first where a pin or Leaf depends on
// them, so that a refusal leaves no cluster behind with the wrong ones.
func (m *membership) options(ctx context.Context) ([]node.Option, error) {
	options, expected := append([]node.Option(nil), m.fixed...), m.expected
	if m.pin != nil || m.leaf != nil {
		settings, stored, err := cluster.Preview(ctx, m.source.Store, m.source.Cluster, expected)
		if err == nil && m.leaf != nil {
			m.workers, err = m.leaf.Vet(ctx, settings, stored, stored || expected.Workers != nil)
			settings.Workers = m.workers
		}
		if err != nil {
			return nil, err
		}
		if m.pin != nil {
			worker, err := m.pin(settings)
			if err != nil {
				return nil, fmt.Errorf("%w: --worker-id: %w", node.ErrRefused, err)
			}
			options = append(options, node.WithWorkerID(worker))
		}
		expected.Layout, expected.Workers = &settings.Layout, &settings.Workers
	}
	if expected.Layout != nil {
		options = append(options, node.WithLayout(*expected.Layout))
	}
	if expected.Workers != nil {
		options = append(options, node.WithWorkers(expected.Workers.First, expected.Workers.Last))
	}
	return options, nil
}

// run joins, and then watches Leaf until ctx ends. An error ends the daemon.
func (m *membership) run(ctx context.Context) error {
	if err := m.source.Join(ctx); err != nil || m.leaf == nil || ctx.Err() != nil {
		return err
	}
	joined, err := m.source.Node()
	if err != nil {
		return err
	}
	if err := m.leaf.Watch(ctx, m.workers, joined.WorkerID); err != nil {
		return errors.Join(err, joined.Close()) // before the drain, which would go on issuing
	}
	return nil
}

// leave only warns of a failed release: the reservation runs out by itself.
func (m *membership) leave() {
	if err := m.source.Close(); err != nil {
		m.source.Log.Warn("could not release the worker ID", "error", err)
	} else if _, err := m.source.Node(); err == nil {
		m.source.Log.Info("released the worker ID")
	}
}
