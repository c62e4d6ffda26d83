package main

import (
	"errors"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/leaf"
)

func leafSettingsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "leaf-settings",
		Short: "Print a file for --config that replaces --leaf-config",
		Long: "Print a file for --config that replaces --leaf-config.\n\n" +
			"Give it the flags and variables that serve has. The output holds their passwords, and Leaf's.",
		Example: "  (umask 077; sfnode leaf-settings --leaf-config leaf.properties --listen :8080 > sfnode.yaml)",
		Args:    noArguments,
		RunE: func(command *cobra.Command, _ []string) error {
			path := valueOf(command.Flags(), "leaf-config")
			if path == "" {
				return errors.New("give --leaf-config, with the path of leaf.properties")
			}
			config, err := leaf.Read(path)
			if err != nil {
				return err
			}
			config.Warn(hclog.New(&hclog.LoggerOptions{Output: command.ErrOrStderr(), DisableTime: true}))
			// The printed settings would give each host its own state, and the same worker IDs.
			if valueOf(command.Flags(), "no-snowflake") != "true" && !command.Flags().Changed("zk") && !command.Flags().Changed("store") {
				return errors.New("the file names no ZooKeeper for Snowflake IDs; give --zk or --no-snowflake")
			}
			text, err := yaml.Marshal(givenSettings(command.Flags()))
			if err != nil {
				return err
			}
			return printf(command, "%s", text)
		},
	}
	command.Flags().AddFlagSet(serveCommand().Flags())
	return command
}

// givenSettings returns the flags that have been set, as the mapping of a config file.
func givenSettings(flags *pflag.FlagSet) *yaml.Node {
	scalar := func(text string) *yaml.Node {
		node := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
		if node.ShortTag() == "!!null" {
			node.Style = yaml.DoubleQuotedStyle
		}
		return node
	}
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	flags.Visit(func(flag *pflag.Flag) {
		if flag.Name == "config" || flag.Name == "leaf-config" {
			return
		}
		value := scalar(flag.Value.String())
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			value = &yaml.Node{Kind: yaml.SequenceNode}
			for _, item := range list.GetSlice() {
				value.Content = append(value.Content, scalar(item))
			}
		}
		mapping.Content = append(mapping.Content, scalar(flag.Name), value)
	})
	return mapping
}
