package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/internal/cluster"
)

const maxResizeWait = 24 * time.Hour

func resizeCommand(config *backend.Config) *cobra.Command {
	var workersText string
	var allowOverlap bool
	var wait, skew time.Duration
	command := &cobra.Command{
		Use:   "resize --workers FIRST-LAST",
		Short: "Change the cluster's range of worker IDs while its nodes run",
		Long: "Change the cluster's range of worker IDs while its nodes run.\n\n" +
			"A node outside the new range moves to a worker ID inside it, and no call fails.\n" +
			"If the new range leaves out worker IDs, the command waits until they are free.\n" +
			"It exits 0 only when another cluster may use them.\n" +
			"It is safe to run again with the same range.",
		// This runs before variables and files are read. Their range is the daemons', and may be the old one.
		// Their allow-overlap is the daemons' too.
		Args: cobra.MatchAll(noArguments, func(command *cobra.Command, _ []string) error {
			allowOverlap = valueOf(command.Flags(), "allow-overlap") == "true"
			if !command.Flags().Changed("workers") {
				return errors.New("give the new range on the command line, such as --workers 0-511")
			}
			return nil
		}),
		RunE: func(command *cobra.Command, _ []string) error {
			workers, err := cluster.ParseRange(workersText)
			if wait < 0 || wait > maxResizeWait {
				err = errors.Join(err, fmt.Errorf("--wait is %v; want 0 to 24h", wait))
			}
			if err := errors.Join(err, cluster.CheckTiming(cluster.DefaultOutageBudget, skew)); err != nil {
				return err
			}
			return onCluster(command, config, backend.Parts{Leaf: !allowOverlap}, func(ctx context.Context, stores *backend.Backend, opened *cluster.Cluster) error {
				before := opened.Settings.Workers
				if err := stores.Resize(ctx, opened, workers, allowOverlap); err != nil {
					return err
				}
				onlyWidened := workers != before && opened.Settings.Leaving == nil
				if err := announceResize(command, opened, before); err != nil || onlyWidened {
					return err
				}
				if err := backend.AwaitVacancy(command.Context(), opened, skew, wait); err != nil {
					return err
				}
				return printf(command, "No node of this cluster is outside %v. Another cluster may use those worker IDs now.\n", workers)
			})
		},
	}
	flags := command.Flags()
	flags.StringVar(&workersText, "workers", "", "the new range, as `FIRST-LAST`")
	flags.Bool("allow-overlap", false, "add worker IDs even if another cluster, Leaf or CosId is known to use them")
	flags.DurationVar(&wait, "wait", time.Minute, "how long to wait for nodes to move")
	flags.DurationVar(&skew, "max-clock-skew", cluster.DefaultMaxClockSkew, "the most that the other cluster's clocks may be behind; 0 means 10s, as nodes then assume")
	return command
}

func announceResize(command *cobra.Command, opened *cluster.Cluster, before cluster.Range) error {
	if before == opened.Settings.Workers {
		return printf(command, "Cluster %q has the worker IDs %v already.\n", opened.Name, before)
	}
	return printf(command, "Cluster %q now has the worker IDs %v, and no longer %v. Where a node's settings give the range, change it there too.\n",
		opened.Name, opened.Settings.Workers, before)
}
