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
func onCluster(command *cobra.Command, config *backend.Config, parts backend.Parts, action func(context.Context, *backend.Backend, *cluster.Cluster) error) error {
	parts.Leases = true
	return administer(command, config, parts, func(ctx context.Context, stores *backend.Backend) error {
		opened, err := stores.Cluster(ctx, cluster.Expectation{NoCreate: true})
		if err != nil {
			return err
		}
		return action(ctx, stores, opened)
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
		Args:  noArguments,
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
		Short: "Stop nodes from joining for a while, after the store has lost data",
		Long: "Stop nodes from joining until every reservation that the store may have lost has ended.\n\n" +
			"Run it after a store was wiped or restored, before any node starts. Running nodes keep issuing.\n" +
			"If the cluster is gone, give the --layout and --workers that it had. It is then created again, with the fence.",
		Args: noArguments,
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
	command.Flags().DurationVar(&budget, "outage-budget", cluster.DefaultOutageBudget, "the largest --outage-budget that any node has")
	command.Flags().BoolVar(&replace, "replace", false, "set the fence even if it ends earlier than the present one, to correct a mistake")
	command.Flags().DurationVar(&skew, "max-clock-skew", cluster.DefaultMaxClockSkew, "the most that any node's clock may be ahead; 0 means 10s, as nodes then assume")
	return command
}

func forgetCommand(config *backend.Config) *cobra.Command {
	return &cobra.Command{
		Use:   "forget NAME",
		Short: "Delete the last time recorded for a node, so that it can start with an earlier clock",
		Long: "Delete the last time recorded for a node, so that it can start with an earlier clock.\n\n" +
			"Use it when the node reports \"the clock is behind\", and the clock is right but the record is wrong.\n" +
			"IDs stay unique, but the node's next IDs may be lower than its last ones.",
		Args: oneName,
		RunE: func(command *cobra.Command, args []string) error {
			return onCluster(command, config, backend.Parts{}, func(ctx context.Context, _ *backend.Backend, opened *cluster.Cluster) error {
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
