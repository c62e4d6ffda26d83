package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/internal/number"
)

const following = "Running daemons follow in about a second.\n"

// fillsUsualWidth is the margin that leaves nothing of {n:6}. The store does not hold a number's own width.
const fillsUsualWidth = 1_000_000

// raiser is what the raise commands do. Their work may outlast adminTimeout, as each write has its own limit.
type raiser struct {
	one func(ctx context.Context, stores *backend.Backend, name string, to int64) (report string, err error)
	all func(ctx context.Context, stores *backend.Backend, by int64) (count int, err error)
}

func raiseCommand(config *backend.Config, noun string, parts backend.Parts, raise raiser) *cobra.Command {
	var to, by decimal
	var all bool
	command := &cobra.Command{
		Use:   "raise {NAME --to N | --all --by N}",
		Short: "Make a " + noun + " continue higher; this also ends a loss of data",
		Args: func(command *cobra.Command, args []string) error {
			if all {
				return noArguments(command, args)
			}
			return oneName(command, args)
		},
		RunE: func(command *cobra.Command, args []string) error {
			config.RaiseProgress = raiseProgress(command.ErrOrStderr())
			return administer(command, config, parts, func(_ context.Context, stores *backend.Backend) error {
				if !all {
					report, err := raise.one(command.Context(), stores, args[0], int64(to))
					if err != nil {
						return err
					}
					return printf(command, "%s", report)
				}
				count, err := raise.all(command.Context(), stores, int64(by))
				if err != nil {
					return err
				}
				return printf(command, "Raised every %s (%d) by %d above the most that was remembered of it. "+following, noun, count, by)
			})
		},
	}
	command.Flags().Var(&to, "to", "the lowest ID from now on; a "+noun+" that is higher stays where it is")
	command.Flags().BoolVar(&all, "all", false, "raise every "+noun+", and create those that are remembered and gone")
	command.Flags().Var(&by, "by", "with --all: how far each goes above the most that is remembered of it; "+
		"give more than any one can have risen since the store's backup (with no backup: ever), by IDs and by raises")
	command.MarkFlagsOneRequired("to", "all")
	command.MarkFlagsMutuallyExclusive("to", "all")
	command.MarkFlagsRequiredTogether("all", "by")
	return command
}

func raiseSegmentCommand(config *backend.Config) *cobra.Command {
	var force bool
	command := raiseCommand(config, "segment counter", backend.Parts{Segments: true}, raiser{
		one: func(ctx context.Context, stores *backend.Backend, name string, to int64) (string, error) {
			ctx, cancel := context.WithTimeout(ctx, adminTimeout)
			defer cancel()
			return fmt.Sprintf("Segment counter %q in %s now stands at %d or higher. "+following, name, places(stores.Segments.Stores), to),
				stores.Segments.Source.Raise(ctx, name, to)
		},
		all: func(ctx context.Context, stores *backend.Backend, by int64) (int, error) {
			if by >= fillsUsualWidth && !force {
				if err := spareNumbers(ctx, stores, by); err != nil {
					return 0, err
				}
			}
			return stores.Segments.Source.RaiseAll(ctx, by)
		},
	})
	command.Flags().BoolVar(&force, "force", false, "with --all: add a million or more to the counts of numbers too")
	return command
}

// spareNumbers refuses a margin that may stop order numbers for good, since no raise can be undone.
func spareNumbers(ctx context.Context, stores *backend.Backend, by int64) error {
	ctx, cancel := context.WithTimeout(ctx, adminTimeout)
	defer cancel()
	counters, err := stores.Segments.Source.List(ctx)
	for _, counter := range counters {
		if number.IsCounter(counter.Name) {
			return fmt.Errorf("nothing was raised: %q counts for a number, and %d more would use up a width such as {n:6}. "+
				"Raise each busy counter with `sfnode segment raise NAME --to N`, and then the rest with a margin that the numbers need. "+
				"If every format is wide enough, add --force", counter.Name, by)
		}
	}
	return err
}

func raiseSequenceCommand(config *backend.Config) *cobra.Command {
	return raiseCommand(config, "sequence", backend.Parts{Sequences: true}, raiser{
		one: func(ctx context.Context, stores *backend.Backend, name string, to int64) (string, error) {
			report := "Sequence %q now stands at %d or higher. " + following
			if stores.Sequences.Missing(ctx, name) {
				report = "There was no sequence %q, so it was created, and starts at %d. If you meant another, see `sfnode sequence list`.\n"
			}
			return fmt.Sprintf(report, name, to), stores.Sequences.Raise(ctx, name, to)
		},
		all: func(ctx context.Context, stores *backend.Backend, by int64) (int, error) {
			return stores.Sequences.RaiseAll(ctx, by)
		},
	})
}

// raiseProgress says how long a raise of sequences will take, from its first second on.
func raiseProgress(out io.Writer) func(left int64) {
	const firstReport, reportEvery = time.Second, 10 * time.Second
	var began, due time.Time
	var total int64
	return func(left int64) {
		now := time.Now()
		if began.IsZero() {
			began, due, total = now, now.Add(firstReport), left
		}
		if now.Before(due) || left >= total {
			return
		}
		if due.Sub(began) == firstReport {
			fmt.Fprintf(out, "ZooKeeper cannot set a sequence, so this uses up %d numbers. You can stop it, and run it again. "+
				"A segment counter needs no such wait.\n", total)
		}
		remaining := time.Duration(float64(now.Sub(began)) * float64(left) / float64(total-left))
		fmt.Fprintf(out, "%d%% done, about %v left\n", 100*(total-left)/total, remaining.Round(time.Second))
		due = now.Add(reportEvery)
	}
}
