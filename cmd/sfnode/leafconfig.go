package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/leaf"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/textfile"
	"github.com/sfnode/sfnode/internal/zkclient"
)

func readLeafConfig(path string) (leaf.Config, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return leaf.Config{}, err
	}
	config, err := leaf.Parse(text)
	if err != nil {
		return leaf.Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// applyLeafConfig gives the flags that are still unset the values that Leaf runs with.
func applyLeafConfig(flags *pflag.FlagSet, path string) error {
	config, err := readLeafConfig(path)
	if err != nil {
		return err
	}
	var problems []error
	setIf := func(wanted bool, name, value string) {
		if wanted && isOpen(flags, name) {
			problems = append(problems, flags.Set(name, value))
		}
	}
	setIf(!config.Snowflake, "no-snowflake", "true")
	setIf(!config.Segments && !flags.Changed("segment-store"), "no-segments", "true")
	setIf(config.Snowflake && config.ZooKeeper != "" && !flags.Changed("store"), "zk", config.ZooKeeper)
	if config.Segments && isOpen(flags, "segment-store") && valueOf(flags, "no-segments") != "true" {
		storeURL, err := config.StoreURL()
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		setIf(true, "segment-store", storeURL)
	}
	return errors.Join(problems...)
}

// openLeafGuard returns nil without --leaf-config.
func (s *storeFlags) openLeafGuard(held *resources, log hclog.Logger) (*leaf.Guard, error) {
	if s.leafConfig == "" {
		return nil, nil
	}
	config, err := readLeafConfig(s.leafConfig)
	if err != nil {
		return nil, fmt.Errorf("--leaf-config: %w", err)
	}
	access := zkclient.Config{Addresses: []string{config.ZooKeeper}, Logger: log}
	// Our credentials go to our own ensemble only. Leaf has none, so its tree needs none.
	if config.ZooKeeper == "" || slices.Equal(access.Addresses, s.zooKeeper.addresses) {
		if !s.zooKeeper.given() {
			return nil, errors.New("--leaf-config: leaf.snowflake.zk.address is missing, so Leaf's worker IDs cannot be read; " +
				"add it, or turn Snowflake IDs off with leaf.snowflake.enable=false")
		}
		ours, err := s.zooKeeper.config(log)
		if err != nil {
			return nil, err
		}
		access.Addresses, access.Auth, access.TLS = s.zooKeeper.addresses, ours.Auth, ours.TLS
	}
	tree, err := leaf.OpenTree(access, config.Name)
	if err != nil {
		return nil, fmt.Errorf("--leaf-config: %w", err)
	}
	held.add(func() error { tree.Close(); return nil })
	return &leaf.Guard{Tree: tree, Log: log}, nil
}

// workersBesideLeaf vets a cluster that is about to be created, since its range can never be changed.
func (s *storeFlags) workersBesideLeaf(command *cobra.Command, expected cluster.Expectation) (_ *cluster.Range, err error) {
	var held resources
	defer held.close(&err)
	log := hclog.New(&hclog.LoggerOptions{Level: hclog.Warn, Output: command.ErrOrStderr(), DisableTime: true})
	guard, err := s.openLeafGuard(&held, log)
	if err != nil {
		return nil, err
	}
	store, err := s.openLeases(&held, log)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(command.Context(), adminTimeout)
	defer cancel()
	settings, stored, err := cluster.Preview(ctx, store, s.cluster, expected)
	if err != nil {
		return nil, err
	}
	workers, err := guard.Vet(ctx, settings, stored, stored || expected.Workers != nil)
	return &workers, err
}
