package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/snowflake"
)

func clusterCommand() *cobra.Command {
	config := new(backend.Config)
	return group("cluster", "Create, inspect and repair a cluster", config,
		initCommand(config), statusCommand(config), resizeCommand(config), fenceCommand(config), forgetCommand(config), aclCommand(config))
}

// onCluster runs action on a cluster that must exist.
func onCluster(command *cobra.Command, config *backend.Config, action func(context.Context, *cluster.Cluster) error) error {
	return administer(command, config, backend.Parts{Leases: true}, func(ctx context.Context, stores *backend.Backend) error {
		opened, err := stores.Cluster(ctx, cluster.Expectation{NoCreate: true})
		if err != nil {
			return err
		}
		return action(ctx, opened)
	})
}

// announcer prints the cluster that a call returned, if any: creating it has fixed its settings.
func announcer(command *cobra.Command) func(*cluster.Cluster, error) error {
	return func(opened *cluster.Cluster, err error) error {
		if err != nil || opened == nil {
			return err
		}
		return printf(command, "Cluster %q is ready at %s: layout %v, worker IDs %v.\n",
			opened.Name, opened.Location(), opened.Settings.Layout, opened.Settings.Workers)
	}
}

func initCommand(config *backend.Config) *cobra.Command {
	var settings backend.ClusterSettings
	command := &cobra.Command{
		Use:   "init",
		Short: "Create the cluster, or check that it has these settings",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			warnOfOrder(command, settings.Layout)
			return administer(command, config, backend.Parts{Leases: true, Leaf: true}, func(ctx context.Context, stores *backend.Backend) error {
				return announcer(command)(stores.Init(ctx, settings))
			})
		},
	}
	addClusterSettingsFlags(command.Flags(), &settings)
	return command
}

func fenceCommand(config *backend.Config) *cobra.Command {
	var budget, skew time.Duration
	var replace bool
	var settings backend.ClusterSettings
	command := &cobra.Command{
		Use:   "fence",
		Short: "Bar joining until every reservation that the store may have lost has run out",
		Long: "Bar joining until every reservation that the store may have lost has run out.\n\n" +
			"Run it after a store was wiped or restored, before any node starts. Nodes with reserved time go on.\n" +
			"A cluster that is absent is created already fenced, which takes its --layout and --workers.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			warnOfOrder(command, settings.Layout)
			return administer(command, config, backend.Parts{Leases: true}, func(ctx context.Context, stores *backend.Backend) error {
				opened, notBefore, err := stores.Fence(ctx, settings, budget, skew, replace)
				if err != nil {
					return err
				}
				return printf(command, "No node may join cluster %q (%s) before %s.\n", opened.Name, opened.Location(), cluster.FormatMilli(notBefore))
			})
		},
	}
	addClusterSettingsFlags(command.Flags(), &settings)
	command.Flags().DurationVar(&budget, "outage-budget", cluster.DefaultOutageBudget, "the largest outage budget of any node")
	command.Flags().BoolVar(&replace, "replace", false, "set the fence even if that shortens it, to correct a mistake")
	command.Flags().DurationVar(&skew, "max-clock-skew", cluster.DefaultMaxClockSkew, "the most that any node's time may be ahead")
	return command
}

func forgetCommand(config *backend.Config) *cobra.Command {
	return &cobra.Command{
		Use:   "forget NAME",
		Short: "Delete the time recorded under a node's name, so that it may start behind it",
		Long: "Delete the time recorded under a node's name, so that it may start behind it.\n\n" +
			"IDs stay unique, as worker records are kept, but the node's next IDs may be lower than its last.",
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return onCluster(command, config, func(ctx context.Context, opened *cluster.Cluster) error {
				found, err := opened.Forget(ctx, args[0])
				if err != nil {
					return err
				}
				if !found {
					return fmt.Errorf("cluster %q has no record of a node named %q", opened.Name, args[0])
				}
				return printf(command, "Forgot node %q.\n", args[0])
			})
		},
	}
}

func warnOfOrder(command *cobra.Command, layout string) {
	if warning := snowflake.OrderWarning(layout); warning != "" {
		command.PrintErrln("sfnode:", warning)
	}
}
