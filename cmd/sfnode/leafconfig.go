package main

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/leaf"
)

// applyLeafConfig gives the flags that are still unset the values that Leaf runs with.
func applyLeafConfig(flags *pflag.FlagSet, path string) error {
	config, err := leaf.Read(path)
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
