package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/segment"
)

type segmentAdmin struct {
	store    storeFlags
	segments segmentFlags
}

func segmentCommand() *cobra.Command {
	var admin segmentAdmin
	command := group("segment", "Create and list segment counters: dense 64-bit IDs, served from memory")
	admin.store.register(command.PersistentFlags())
	admin.segments.register(command.PersistentFlags())
	command.AddCommand(admin.createCommand(), admin.listCommand())
	return command
}

func (a *segmentAdmin) onSource(command *cobra.Command, action func(context.Context, service.Segments) error) (err error) {
	var held resources
	defer held.close(&err)
	segments, err := a.segments.open(&held, &a.store, hclog.NewNullLogger())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(command.Context(), adminTimeout)
	defer cancel()
	return action(ctx, segments)
}

func (a *segmentAdmin) createCommand() *cobra.Command {
	var shape shapeFlags
	start, step := decimal(1), decimal(segment.DefaultStep)
	command := &cobra.Command{
		Use:   "create NAME",
		Short: "Create a counter; one that exists is never changed",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if a.store.zooKeeper.given() && len(a.segments.urls) == 0 {
				if err := a.store.makeRoomFor(command, args[0], shape); err != nil {
					return err
				}
			}
			return a.onSource(command, func(ctx context.Context, segments service.Segments) error {
				if err := segments.Source.Create(ctx, args[0], int64(start), int64(step)); err != nil {
					return err
				}
				var places []string
				for _, store := range segments.Stores {
					places = append(places, store.String())
				}
				_, err := fmt.Fprintf(command.OutOrStdout(), "Created segment counter %q, which starts at %d, in %s.\n", args[0], start, strings.Join(places, " and "))
				return err
			})
		},
	}
	shape.register(command.Flags())
	command.Flags().Var(&start, "start", "the first ID")
	command.Flags().Var(&step, "step", "the fewest IDs that a node takes at a time")
	return command
}

func (a *segmentAdmin) listCommand() *cobra.Command {
	type row struct {
		Name   string `json:"name"`
		Next   int64  `json:"next,string"`
		Step   int64  `json:"step"`
		Stores int    `json:"stores"`
		Damage string `json:"damage,omitempty"`
	}
	var asJSON bool
	command := &cobra.Command{
		Use:   "list",
		Short: "List the counters",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.onSource(command, func(ctx context.Context, segments service.Segments) error {
				counters, err := segments.Source.List(ctx)
				if err != nil {
					return err
				}
				rows := []row{}
				var text strings.Builder
				for _, counter := range counters {
					if counter.Damage != nil {
						rows = append(rows, row{Name: counter.Name, Damage: counter.Damage.Error()})
						fmt.Fprintf(&text, "%s\t-\t-\t-\t%s\n", cell(counter.Name), cell(counter.Damage.Error()))
						continue
					}
					rows = append(rows, row{Name: counter.Name, Next: counter.Next, Step: counter.Step, Stores: counter.Stores})
					fmt.Fprintf(&text, "%s\t%d\t%d\t%d\n", cell(counter.Name), counter.Next, counter.Step, counter.Stores)
				}
				if asJSON {
					return json.NewEncoder(command.OutOrStdout()).Encode(rows)
				}
				return printTable(command.OutOrStdout(), "NAME\tNEXT\tSTEP\tSTORES\n"+text.String())
			})
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}
