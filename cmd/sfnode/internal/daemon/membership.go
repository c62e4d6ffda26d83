package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/workerid"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/node"
)

// Membership is the daemon's place in its cluster.
type Membership struct {
	Name     string
	Expected cluster.Expectation
	Pin      workerid.Choice // nil unless pinned

	source  service.Snowflake
	stores  *backend.Backend
	log     hclog.Logger
	fixed   []node.Option
	workers cluster.Range // as vetted against Leaf
	// node is nil until it has joined. predecessor is the first record seen to hold the pinned worker ID.
	node        *node.Node
	predecessor *lease.Record
}

func newMembership(config Config, stores *backend.Backend, address string, log hclog.Logger) (m *Membership, err error) {
	n := config.Node
	m = &Membership{
		source: service.Snowflake{Store: stores.Leases, Cluster: config.Backend.Cluster},
		stores: stores, Name: n.Name, log: log,
		fixed: []node.Option{
			node.WithAddress(address), node.WithMaxClockSkew(n.MaxClockSkew),
			node.WithOutageBudget(n.OutageBudget), node.WithMinReservation(n.MinReservation),
			node.WithStateDir(cmp.Or(stores.Directory, config.Backend.DataDir)),
		},
	}
	if config.Backend.NoJournal {
		m.fixed = append(m.fixed, node.WithoutJournal())
	}
	if m.Expected, err = n.Settings.Parse(); err != nil {
		return nil, err
	}
	if m.Expected.NoCreate = config.Backend.NoCreate; m.Expected.NoCreate {
		m.fixed = append(m.fixed, node.WithNoCreate())
	}
	if config.Backend.AllowOverlap {
		m.fixed = append(m.fixed, node.WithAllowOverlap())
	}
	if n.ClockRollback == "refuse" {
		m.fixed = append(m.fixed, node.WithRefuseRollback())
	}
	if n.Name == "" {
		if m.Name, err = os.Hostname(); err != nil {
			return nil, fmt.Errorf("the host name is unknown (%w); give --name", err)
		}
	}
	if n.WorkerID != "" {
		if m.Pin, err = workerid.Parse(n.WorkerID, workerid.Host{Name: m.Name, Interfaces: workerid.SystemInterfaces}); err != nil {
			return nil, fmt.Errorf("--worker-id %q: %w", n.WorkerID, err)
		}
	}
	return m, node.Check(append(m.fixed, node.WithName(m.Name))...)
}

// run joins, and then watches Leaf until ctx ends. An error ends the daemon.
func (m *Membership) run(ctx context.Context, start startChecks) error {
	if err := m.join(ctx, start); m.node == nil {
		return err
	}
	if start.issuer.Joined(m.node); !m.stores.BesideLeaf || ctx.Err() != nil {
		return nil
	}
	if err := m.stores.Leaf.Watch(ctx, m.log, func() cluster.Range { return m.currentRange(ctx) }, m.node.WorkerID); err != nil {
		return errors.Join(err, m.node.Close()) // before the drain, which would go on issuing
	}
	return nil
}

// currentRange follows a resize. While the store is away it is the last range seen.
func (m *Membership) currentRange(ctx context.Context) cluster.Range {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if opened, err := cluster.Open(ctx, m.source.Store, m.source.Cluster, cluster.Expectation{NoCreate: true}); err == nil {
		m.workers = opened.Settings.Workers
	}
	return m.workers
}

// leave only warns of a failed release: the reservation runs out by itself.
func (m *Membership) leave() {
	if m.node == nil {
		return
	}
	if err := m.node.Close(); err != nil {
		m.log.Warn("could not release the worker ID", "error", err)
	} else {
		m.log.Info("released the worker ID")
	}
}
