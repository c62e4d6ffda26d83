package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/pasted"
	"github.com/sfnode/sfnode/internal/cluster"
)

// maxTraced bounds the IDs of one run, which are held in memory.
const maxTraced = 100_000

type tracedID struct {
	pasted.Decoded
	cluster.Origin
}

func whoisCommand() *cobra.Command {
	var d decoder
	var config backend.Config
	command := &cobra.Command{
		Use:   "whois [ID...]",
		Short: "Name the node that issued an ID",
		Long: "Name the node that issued an ID, with its address and the time during which it held the worker ID.\n" +
			"Give the IDs as you would to decode. They are read with the cluster's layout.\n" +
			"The store keeps the last owner of each worker ID, and up to 10 before it.\n" +
			"The exit code is 1 if any ID could not be traced.",
		Example: "  sfnode whois --zk zk1:2181 1050118621198921728\n  grep 'duplicate key' app.log | sfnode whois --zk zk1:2181 --json",
		RunE: func(command *cobra.Command, args []string) error {
			// The input may take any time, so each read of the store has a deadline of its own.
			return onCluster(command, &config, backend.Parts{}, func(_ context.Context, _ *backend.Backend, opened *cluster.Cluster) error {
				return whois(command, args, &d, opened)
			})
		},
	}
	addBackendFlags(command.Flags(), &config)
	d.addFlags(command.Flags())
	return command
}

// whois reads all IDs before any record. A record that is older than an ID
// could show a reservation that has since been given back to another node.
func whois(command *cobra.Command, args []string, d *decoder, opened *cluster.Cluster) error {
	var ids []pasted.Decoded
	d.finder.Layout = opened.Settings.Layout
	d.show = func(id pasted.Decoded) error {
		if len(ids) == maxTraced {
			return fmt.Errorf("%s is left out: one run traces at most %d IDs", id.ID, maxTraced)
		}
		ids = append(ids, id)
		return nil
	}
	inputErr := d.run(command, args)

	histories, unknown := map[int]cluster.History{}, 0
	for _, id := range ids {
		history, known := histories[id.Worker]
		if !known {
			var err error
			if history, err = readHistory(command.Context(), opened, id.Worker); err != nil {
				return d.flushed(err)
			}
			histories[id.Worker] = history
		}
		traced := tracedID{id, history.Origin(id.UnixMilli)}
		if traced.Node == nil {
			unknown++
		}
		if err := traced.print(d.out, d.json); err != nil {
			return err
		}
	}
	if inputErr == nil && unknown > 0 {
		return d.flushed(fmt.Errorf("%d of %d could not be traced in cluster %q (%s)", unknown, len(ids), opened.Name, opened.Location()))
	}
	return d.flushed(inputErr)
}

func readHistory(ctx context.Context, opened *cluster.Cluster, worker int) (cluster.History, error) {
	ctx, cancel := context.WithTimeout(ctx, adminTimeout)
	defer cancel()
	return opened.History(ctx, worker)
}

func (t tracedID) print(out io.Writer, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(out).Encode(t)
	}
	origin := "unknown: " + t.Reason
	if node := t.Node; node != nil {
		origin = fmt.Sprintf("node %s  address %s  from %s  until %s", cell(node.Name), cell(node.Address), node.From, node.Until)
	}
	_, err := fmt.Fprintf(out, "%s  %s  worker %d  %s\n", t.ID, t.Time, t.Worker, origin)
	return err
}
