package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/daemon"
	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/segment"
)

func segmentCommand() *cobra.Command {
	config := new(backend.Config)
	command := group("segment", "Manage segment counters: dense 64-bit IDs, served from memory", config,
		createSegmentCommand(config), listSegmentsCommand(config),
		raiseSegmentCommand(config), stepSegmentCommand(config), deleteSegmentCommand(config), moveSegmentCommand(config))
	addSegmentStoreFlag(command.PersistentFlags(), config)
	return command
}

func createSegmentCommand(config *backend.Config) *cobra.Command {
	start, step := decimal(1), decimal(segment.DefaultStep)
	command := createCommand(config, backend.Parts{Segments: true}, "Create a counter; fail if it exists",
		func(ctx context.Context, command *cobra.Command, stores *backend.Backend, name string) error {
			if err := stores.CreateSegment(ctx, name, int64(start), int64(step)); err != nil {
				return err
			}
			return printf(command, "Created segment counter %q, which starts at %d, in %s.\n", name, start, places(stores.Segments.Stores))
		})
	command.Flags().Var(&start, "start", "the first ID")
	command.Flags().Var(&step, "step", "the fewest IDs that a node takes at a time")
	return command
}

func listSegmentsCommand(config *backend.Config) *cobra.Command {
	type row struct {
		Name    string `json:"name"`
		Number  string `json:"number,omitempty"`
		Next    int64  `json:"next,string"`
		Step    int64  `json:"step"`
		Stores  int    `json:"stores"`
		Rewound int64  `json:"rewound,omitempty,string"`
		Damage  string `json:"damage,omitempty"`
	}
	var numbers daemon.Numbers
	command := &cobra.Command{
		Use:   "list",
		Short: "List the counters",
		Args:  noArguments,
		RunE: func(command *cobra.Command, _ []string) error {
			numberOf, err := numbers.Owners()
			if err != nil {
				return err
			}
			return administer(command, config, backend.Parts{Segments: true}, func(ctx context.Context, stores *backend.Backend) error {
				counters, err := stores.Segments.Source.List(ctx)
				if err != nil {
					return err
				}
				rows, rewound := []row{}, false
				var text strings.Builder
				for _, counter := range counters {
					if counter.Damage != nil {
						rows = append(rows, row{Name: counter.Name, Damage: counter.Damage.Error()})
						fmt.Fprintf(&text, "%s\t-\t-\t-\t%s\n", cell(counter.Name), cell(counter.Damage.Error()))
						continue
					}
					rewound = rewound || counter.Rewound > 0
					declared, note := numberOf(counter.Name), rewoundCell(counter.Rewound)
					if declared != "" {
						note = "\tnumber " + declared + note
					}
					rows = append(rows, row{Name: counter.Name, Number: declared, Next: counter.Next, Step: counter.Step, Stores: counter.Stores, Rewound: counter.Rewound})
					fmt.Fprintf(&text, "%s\t%d\t%d\t%d%s\n", cell(counter.Name), counter.Next, counter.Step, counter.Stores, note)
				}
				return printResult(command, rows, "NAME\tNEXT\tSTEP\tSTORES\n"+text.String()+remedyLine("segment", rewound))
			})
		},
	}
	command.Flags().StringArrayVar(&numbers.Declarations, "number", nil, "mark the counters of this number, given as `NAME=FORMAT`; may be repeated")
	command.Flags().Bool("json", false, "print JSON")
	return command
}

// rewoundCell is the extra cell in the row of a counter that waits for a raise.
func rewoundCell(reached int64) string {
	if reached == 0 {
		return ""
	}
	return fmt.Sprintf("\trewound after it had reached %d; raise it", reached)
}

// remedyLine ends a list in which something is rewound.
func remedyLine(kind string, rewound bool) string {
	if !rewound {
		return ""
	}
	return "\nTo resume, " + counterstore.Remedy(kind) + ".\n"
}
