package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/segment"
)

// manageCommand is a command that changes the segment counter which its one argument names.
func manageCommand(config *backend.Config, use, short string, change func(context.Context, *cobra.Command, *backend.Backend, string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: oneName,
		RunE: func(command *cobra.Command, args []string) error {
			return administer(command, config, backend.Parts{Segments: true, Witness: true}, func(ctx context.Context, stores *backend.Backend) error {
				return change(ctx, command, stores, args[0])
			})
		},
	}
}

// addToFlag adds the flag --to, which must be given.
func addToFlag(command *cobra.Command, to *decimal, usage string) *cobra.Command {
	command.Flags().Var(to, "to", usage)
	_ = command.MarkFlagRequired("to") // fails only for a flag that does not exist
	return command
}

func raiseSegmentCommand(config *backend.Config) *cobra.Command {
	var to decimal
	return addToFlag(manageCommand(config, "raise NAME --to N", "Make a counter continue at N or higher; this also repairs one that went backwards",
		func(ctx context.Context, command *cobra.Command, stores *backend.Backend, name string) error {
			if err := stores.Segments.Source.Raise(ctx, name, int64(to)); err != nil {
				return err
			}
			return printf(command, "Segment counter %q in %s now stands at %d or higher. Running daemons follow in about a second.\n",
				name, places(stores.Segments.Stores), to)
		}), &to, "the lowest ID from now on; a counter that is higher stays where it is")
}

func stepSegmentCommand(config *backend.Config) *cobra.Command {
	var to decimal
	return addToFlag(manageCommand(config, "step NAME --to N", "Change the fewest IDs that a node takes at a time",
		func(ctx context.Context, command *cobra.Command, stores *backend.Backend, name string) error {
			if err := stores.Segments.Source.SetStep(ctx, name, int64(to)); err != nil {
				return err
			}
			return printf(command, "Segment counter %q in %s now has step %d.\n", name, places(stores.Segments.Stores), to)
		}), &to, "the new step")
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

func raiseSequenceCommand(config *backend.Config) *cobra.Command {
	var to decimal
	return addToFlag(&cobra.Command{
		Use:   "raise NAME --to N",
		Short: "Make a sequence continue at N or higher; this also repairs one that went backwards",
		Args:  oneName,
		RunE: func(command *cobra.Command, args []string) error {
			return administer(command, config, backend.Parts{Sequences: true}, func(ctx context.Context, stores *backend.Backend) error {
				missing := stores.Sequences.Missing(ctx, args[0])
				// A long way takes longer than adminTimeout. Each write has its own limit.
				if err := stores.Sequences.Raise(command.Context(), args[0], int64(to)); err != nil {
					return err
				}
				if missing {
					return printf(command, "There was no sequence %q, so it was created, and starts at %d. If you meant another, see `sfnode sequence list`.\n", args[0], to)
				}
				return printf(command, "Sequence %q now stands at %d or higher. Running daemons follow in about a second.\n", args[0], to)
			})
		},
	}, &to, "the lowest ID from now on; a sequence that is higher stays where it is")
}

func places(stores []segment.Store) string {
	var names []string
	for _, store := range stores {
		names = append(names, store.String())
	}
	return strings.Join(names, " and ")
}
