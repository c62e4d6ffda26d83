package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/workerid"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/node"
)

// refusedPause stands in for a supervisor's restart, for a daemon that stays up after a refusal.
const refusedPause = 5 * time.Second

// membership is the daemon's place in its cluster.
type membership struct {
	source   service.Snowflake
	stores   *backend.Backend
	expected cluster.Expectation
	fixed    []node.Option
	pin      workerid.Choice // nil unless pinned
	workers  cluster.Range   // as vetted against Leaf
}

func newMembership(config Config, stores *backend.Backend, address string, log hclog.Logger) (m *membership, err error) {
	n := config.Node
	m = &membership{
		source: service.Snowflake{Store: stores.Leases, Shared: stores.SharedLeases, Cluster: config.Backend.Cluster, Name: n.Name, Log: log},
		stores: stores,
		fixed: []node.Option{
			node.WithAddress(address), node.WithMaxClockSkew(n.MaxClockSkew),
			node.WithOutageBudget(n.OutageBudget), node.WithMinReservation(n.MinReservation),
			node.WithStateDir(cmp.Or(stores.Directory, config.Backend.DataDir)),
		},
	}
	m.source.Options, m.source.HeirOptions = m.options, m.heirOptions
	if config.Backend.NoJournal {
		m.fixed = append(m.fixed, node.WithoutJournal())
	}
	if m.expected, err = n.Settings.Parse(); err != nil {
		return nil, err
	}
	if m.expected.NoCreate = config.Backend.NoCreate; m.expected.NoCreate {
		m.fixed = append(m.fixed, node.WithNoCreate())
	}
	if config.Backend.AllowOverlap {
		m.fixed = append(m.fixed, node.WithAllowOverlap())
	}
	if n.ClockRollback == "refuse" {
		m.fixed = append(m.fixed, node.WithRefuseRollback())
	}
	if n.Name == "" {
		if m.source.Name, err = os.Hostname(); err != nil {
			return nil, fmt.Errorf("the host name is unknown (%w); give --name", err)
		}
	}
	if n.WorkerID != "" {
		if m.pin, err = workerid.Parse(n.WorkerID, workerid.Host{Name: m.source.Name, Interfaces: workerid.SystemInterfaces}); err != nil {
			return nil, fmt.Errorf("--worker-id %q: %w", n.WorkerID, err)
		}
	}
	return m, nil
}

// options reads the cluster's settings first where a pin or Leaf depends on
// them, so that a refusal leaves no cluster behind with the wrong ones.
func (m *membership) options(ctx context.Context) ([]node.Option, error) {
	if m.pin == nil && m.stores.Leaf == nil {
		return m.optionsFor(nil)
	}
	settings, err := m.stores.Preview(ctx, m.expected)
	if err != nil {
		return nil, err
	}
	return m.optionsFor(&settings)
}

// heirOptions goes by the journal's settings, which the last daemon has vetted. It returns nil if no reservation is left there.
func (m *membership) heirOptions() []node.Option {
	memory := m.stores.LastMemory(m.expected)
	if memory == nil || memory.Record.FreeAt(time.Now().UnixMilli()) {
		return nil
	}
	options, _ := m.optionsFor(&memory.Settings) // an ordinary join reports what is wrong
	return options
}

func (m *membership) optionsFor(settings *cluster.Settings) ([]node.Option, error) {
	options, expected := slices.Clone(m.fixed), m.expected
	if settings != nil {
		if m.pin != nil {
			worker, err := m.pin(*settings)
			if err != nil {
				return nil, fmt.Errorf("%w: --worker-id: %w", node.ErrRefused, err)
			}
			options = append(options, node.WithWorkerID(worker))
		}
		expected.Layout, expected.Workers, m.workers = &settings.Layout, &settings.Workers, settings.Workers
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
func (m *membership) run(ctx context.Context, start startChecks) error {
	for err := m.source.Join(ctx); err != nil; err = m.source.Join(ctx) {
		if err := start.endFor(err); err != nil || !failure.Sleep(ctx, refusedPause) {
			return err
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	start.issuer.Joined()
	joined, err := m.source.Node()
	if err != nil || m.stores.Leaf == nil {
		return err
	}
	if err := m.stores.Leaf.Watch(ctx, func() cluster.Range { return m.currentRange(ctx) }, joined.WorkerID); err != nil {
		return errors.Join(err, joined.Close()) // before the drain, which would go on issuing
	}
	return nil
}

// currentRange follows a resize. While the store is away it is the last range seen.
func (m *membership) currentRange(ctx context.Context) cluster.Range {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if opened, err := cluster.Open(ctx, m.source.Shared, m.source.Cluster, cluster.Expectation{NoCreate: true}); err == nil {
		m.workers = opened.Settings.Workers
	}
	return m.workers
}

// leave only warns of a failed release: the reservation runs out by itself.
func (m *membership) leave() {
	if err := m.source.Close(); err != nil {
		m.source.Log.Warn("could not release the worker ID", "error", err)
	} else if _, err := m.source.Node(); err == nil {
		m.source.Log.Info("released the worker ID")
	}
}
