package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/segment"
)

// change is what a command does to the counter that its one argument names.
type change func(ctx context.Context, command *cobra.Command, stores *backend.Backend, name string) error

// createCommand makes the cluster too, where that is missing.
func createCommand(config *backend.Config, parts backend.Parts, short string, create change) *cobra.Command {
	var settings backend.ClusterSettings
	command := &cobra.Command{
		Use: "create NAME", Short: short, Args: oneName,
		RunE: func(command *cobra.Command, args []string) error {
			return administer(command, config, parts, func(ctx context.Context, stores *backend.Backend) error {
				if err := announcer(command)(stores.CreateClusterFor(ctx, args[0], settings)); err != nil {
					return err
				}
				return create(ctx, command, stores, args[0])
			})
		},
	}
	addNoCreateFlag(command.Flags(), config)
	addClusterSettingsFlags(command.Flags(), &settings)
	return command
}

func manageCommand(config *backend.Config, use, short string, apply change) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: oneName,
		RunE: func(command *cobra.Command, args []string) error {
			return administer(command, config, backend.Parts{Segments: true}, func(ctx context.Context, stores *backend.Backend) error {
				return apply(ctx, command, stores, args[0])
			})
		},
	}
}

func stepSegmentCommand(config *backend.Config) *cobra.Command {
	var to decimal
	command := manageCommand(config, "step NAME --to N", "Change the fewest IDs that a node takes at a time",
		func(ctx context.Context, command *cobra.Command, stores *backend.Backend, name string) error {
			if err := stores.Segments.Source.SetStep(ctx, name, int64(to)); err != nil {
				return err
			}
			return printf(command, "Segment counter %q in %s now has step %d.\n", name, places(stores.Segments.Stores), to)
		})
	command.Flags().Var(&to, "to", "the new step")
	_ = command.MarkFlagRequired("to") // fails only for a flag that does not exist
	return command
}

func deleteSegmentCommand(config *backend.Config) *cobra.Command {
	return manageCommand(config, "delete NAME", "Delete a counter; a new one with the same name must start above its IDs",
		func(ctx context.Context, command *cobra.Command, stores *backend.Backend, name string) error {
			if err := stores.Segments.Source.Delete(ctx, name); err != nil {
				return err
			}
			return printf(command, "Deleted segment counter %q in %s. Its value is kept there, so that its IDs are not issued again.\n",
				name, places(stores.Segments.Stores))
		})
}

func moveSegmentCommand(config *backend.Config) *cobra.Command {
	var urls []string
	command := manageCommand(config, "move NAME --to URL", "Move a counter to another store while it is in use",
		func(ctx context.Context, command *cobra.Command, stores *backend.Backend, name string) error {
			to, start, err := stores.MoveSegment(ctx, name, urls)
			if err != nil {
				return err
			}
			return printf(command, "Moved segment counter %q to %s, where it starts at %d.\n"+
				"Daemons that use the old store now serve only what they have buffered. Replace or restart them now.\n", name, places(to.Stores), start)
		})
	command.Flags().StringArrayVar(&urls, "to", nil, "the new store's `URL` (repeat it to interleave), \"cluster\" for the cluster's own store, "+
		"or zk://HOST:PORT,HOST:PORT/CHROOT for the cluster of this name in another ensemble")
	_ = command.MarkFlagRequired("to") // fails only for a flag that does not exist
	return command
}

func places(stores []segment.Store) string {
	var names []string
	for _, store := range stores {
		names = append(names, store.String())
	}
	return strings.Join(names, " and ")
}
