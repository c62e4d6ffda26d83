package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/sequencezk"
)

func sequenceCommand() *cobra.Command {
	config := new(backend.Config)
	return group("sequence", "Manage sequences: strictly increasing IDs from ZooKeeper, up to 2^31", config,
		createSequenceCommand(config), listSequencesCommand(config), raiseSequenceCommand(config))
}

func createSequenceCommand(config *backend.Config) *cobra.Command {
	return createCommand(config, backend.Parts{Sequences: true}, "Create a sequence that starts at 1; fail if it exists",
		func(ctx context.Context, command *cobra.Command, stores *backend.Backend, name string) error {
			if err := stores.Sequences.Create(ctx, name); err != nil {
				return err
			}
			return printf(command, "Created sequence %q, which runs from 1 to %d.\n", name, sequencezk.MaxID)
		})
}

func listSequencesCommand(config *backend.Config) *cobra.Command {
	type row struct {
		Name      string `json:"name"`
		Next      int64  `json:"next,string"`
		Remaining int64  `json:"remaining"`
		Rewound   int64  `json:"rewound,omitempty,string"`
	}
	command := &cobra.Command{
		Use:   "list",
		Short: "List the sequences, and how many IDs each has left",
		Args:  noArguments,
		RunE: func(command *cobra.Command, _ []string) error {
			return administer(command, config, backend.Parts{Sequences: true}, func(ctx context.Context, stores *backend.Backend) error {
				counters, err := stores.Sequences.List(ctx)
				if err != nil {
					return err
				}
				rows, rewound := []row{}, false
				var text strings.Builder
				for _, counter := range counters {
					rewound = rewound || counter.Rewound > 0
					rows = append(rows, row{Name: counter.Name, Next: counter.Next, Remaining: counter.Remaining, Rewound: counter.Rewound})
					fmt.Fprintf(&text, "%s\t%d\t%d%s\n", cell(counter.Name), counter.Next, counter.Remaining, rewoundCell(counter.Rewound))
				}
				return printResult(command, rows, "NAME\tNEXT\tREMAINING\n"+text.String()+remedyLine("sequence", rewound))
			})
		},
	}
	command.Flags().Bool("json", false, "print JSON")
	return command
}
