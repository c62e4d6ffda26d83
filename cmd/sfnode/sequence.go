package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/sequencezk"
)

func sequenceCommand() *cobra.Command {
	var store storeFlags
	command := group("sequence", "Create and list sequences: strictly increasing IDs from ZooKeeper, up to 2^31")
	store.register(command.PersistentFlags())
	command.AddCommand(createSequenceCommand(&store), listSequencesCommand(&store))
	return command
}

func (s *storeFlags) openSequences(held *resources, log hclog.Logger) (*service.Sequences, error) {
	if !s.zooKeeper.given() {
		return nil, errors.New("sequences live in ZooKeeper; give --zk, or use a segment counter")
	}
	config, err := s.zooKeeper.config(log)
	if err := errors.Join(err, s.check()); err != nil {
		return nil, err
	}
	client, err := sequencezk.Connect(s.zooKeeper.addresses, sequencezk.WithLogger(log),
		sequencezk.WithZKAuth(config.Auth), sequencezk.WithZKTLS(config.TLS), sequencezk.WithZKSessionTimeout(config.SessionTimeout))
	if err != nil {
		return nil, err
	}
	held.add(client.Close)
	return service.NewSequences(client, s.cluster), nil
}

func (s *storeFlags) onSequences(command *cobra.Command, action func(context.Context, *service.Sequences) error) (err error) {
	var held resources
	defer held.close(&err)
	sequences, err := s.openSequences(&held, hclog.NewNullLogger())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(command.Context(), adminTimeout)
	defer cancel()
	return action(ctx, sequences)
}

func createSequenceCommand(store *storeFlags) *cobra.Command {
	var shape shapeFlags
	command := &cobra.Command{
		Use:   "create NAME",
		Short: "Create a sequence that starts at 1; one that exists is never changed",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return store.onSequences(command, func(ctx context.Context, sequences *service.Sequences) error {
				if err := store.makeRoomFor(command, args[0], shape); err != nil {
					return err
				}
				if err := sequences.Create(ctx, args[0]); err != nil {
					return err
				}
				_, err := fmt.Fprintf(command.OutOrStdout(), "Created sequence %q, which runs from 1 to %d.\n", args[0], sequencezk.MaxID)
				return err
			})
		},
	}
	shape.register(command.Flags())
	return command
}

func listSequencesCommand(store *storeFlags) *cobra.Command {
	type row struct {
		Name      string `json:"name"`
		Next      int64  `json:"next,string"`
		Remaining int64  `json:"remaining"`
	}
	var asJSON bool
	command := &cobra.Command{
		Use:   "list",
		Short: "List the sequences, and how many IDs each has left",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return store.onSequences(command, func(ctx context.Context, sequences *service.Sequences) error {
				counters, err := sequences.List(ctx)
				if err != nil {
					return err
				}
				rows := []row{}
				var text strings.Builder
				for _, counter := range counters {
					rows = append(rows, row{Name: counter.Name, Next: counter.Next, Remaining: counter.Remaining})
					fmt.Fprintf(&text, "%s\t%d\t%d\n", cell(counter.Name), counter.Next, counter.Remaining)
				}
				if asJSON {
					return json.NewEncoder(command.OutOrStdout()).Encode(rows)
				}
				return printTable(command.OutOrStdout(), "NAME\tNEXT\tREMAINING\n"+text.String())
			})
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}
