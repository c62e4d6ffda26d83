package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/leaf"
)

// applyLeafConfig gives the flags that are still unset the values that Leaf runs with.
func applyLeafConfig(flags *pflag.FlagSet, path string) error {
	config, err := leaf.Read(path)
	if err != nil {
		return err
	}
	// The warnings are logged later, but may be the reason why it never comes to that.
	refuse := func(err error) error {
		return fmt.Errorf("%s: %s", path, strings.Join(append([]string{err.Error()}, config.Warnings...), "; "))
	}
	if !config.Snowflake && !config.Segments && len(config.Warnings) > 0 && !flags.Changed("segment-store") && isOpen(flags, "no-snowflake") {
		return refuse(errors.New("both Snowflake and segment IDs are turned off"))
	}
	var problems []error
	setIf := func(wanted bool, name, value string) {
		if wanted && isOpen(flags, name) {
			problems = append(problems, flags.Set(name, value))
		}
	}
	setIf(config.Segments || flags.Changed("segment-store"), "leaf-keys", "true")
	setIf(!config.Snowflake, "no-snowflake", "true")
	setIf(!config.Segments && !flags.Changed("segment-store"), "no-segments", "true")
	setIf(config.Snowflake && config.ZooKeeper != "" && !flags.Changed("store"), "zk", config.ZooKeeper)
	if config.Segments && isOpen(flags, "segment-store") && valueOf(flags, "no-segments") != "true" {
		storeURL, err := config.StoreURL()
		if err != nil {
			return refuse(err)
		}
		setIf(true, "segment-store", storeURL)
	}
	return errors.Join(problems...)
}
