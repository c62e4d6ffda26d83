package main

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
)

// adminTimeout bounds one administrative command.
const adminTimeout = 30 * time.Second

// group returns a command that only holds others, and refuses a misspelt one.
func group(use, short string, config *backend.Config, children ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use: use, Short: short, Args: noArguments,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	addBackendFlags(command.PersistentFlags(), config)
	command.AddCommand(children...)
	return command
}

// administer opens parts of the back end for one action.
func administer(command *cobra.Command, config *backend.Config, parts backend.Parts, action func(context.Context, *backend.Backend) error) error {
	log := hclog.New(&hclog.LoggerOptions{Level: hclog.Warn, Output: command.ErrOrStderr(), DisableTime: true})
	stores, err := backend.Open(*config, parts, log)
	if err != nil {
		return err
	}
	if stores.Directory != "" && (config.DataDir == "" || isOpen(command.Flags(), "data-dir")) {
		log.Warn("no --zk, --store or --data-dir given: using this host's own state", "directory", hclog.Quote(stores.Directory))
	}
	ctx, cancel := context.WithTimeout(command.Context(), adminTimeout)
	defer cancel()
	return errors.Join(action(ctx, stores), stores.Close())
}
