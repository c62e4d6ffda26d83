package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sfnode/sfnode/snowflake"
)

// emptyIsAnError annotates a flag whose empty value must not pass for an absent one.
const emptyIsAnError = "empty-is-an-error"

// applySettings fills in the flags that are not on the command line: from the
// environment, then from --config, then from --leaf-config, then from the image's defaults.
func applySettings(command *cobra.Command) error {
	flags := command.Flags()
	if err := applyEnvironment(command); err != nil {
		return err
	}
	if path := valueOf(flags, "config"); path != "" {
		if err := applyConfigFile(flags, path); err != nil {
			return fmt.Errorf("--config: %w", err)
		}
	}
	if path := valueOf(flags, "leaf-config"); path != "" {
		if err := applyLeafConfig(flags, path); err != nil {
			return fmt.Errorf("--leaf-config: %w", err)
		}
	}
	return errors.Join(applyImageDefaults(flags), checkNotEmpty(flags), checkNoStoreIsMistyped(command))
}

// remarksOnSettings returns what looks wrong in a daemon's settings, and does not stop it.
func remarksOnSettings(command *cobra.Command) (remarks []string) {
	for _, name := range unknownVariables(command.Root()) {
		remarks = append(remarks, fmt.Sprintf("ignoring a variable that matches no flag: %q", name))
	}
	if warning := snowflake.OrderWarning(valueOf(command.Flags(), "layout")); warning != "" {
		remarks = append(remarks, warning)
	}
	return remarks
}

// refuseEmpty is for flags where a template's unfilled value would quietly drop a safeguard.
func refuseEmpty(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		flags.Lookup(name).Annotations = map[string][]string{emptyIsAnError: nil}
	}
}

func checkNotEmpty(flags *pflag.FlagSet) error {
	var problems []error
	flags.Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		_, refused := flag.Annotations[emptyIsAnError]
		if refused && slices.ContainsFunc(values, func(value string) bool { return strings.TrimSpace(value) == "" }) {
			problems = append(problems, fmt.Errorf("--%s (or %s) is empty; give it a value or leave it out", flag.Name, variableOf(flag.Name)))
		}
	})
	return errors.Join(problems...)
}

func valueOf(flags *pflag.FlagSet, name string) string {
	if flag := flags.Lookup(name); flag != nil {
		return flag.Value.String()
	}
	return ""
}

// isOpen reports whether the command has the flag, and nothing has set it yet.
func isOpen(flags *pflag.FlagSet, name string) bool {
	return flags.Lookup(name) != nil && !flags.Changed(name)
}

func setAll(flags *pflag.FlagSet, name string, values ...string) error {
	for _, value := range values {
		if err := flags.Set(name, value); err != nil {
			return explainValue(err)
		}
	}
	return nil
}
