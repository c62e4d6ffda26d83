package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sfnode/sfnode/internal/journal"
)

const variablePrefix = "SFNODE_"

func variableOf(flag string) string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// applyEnvironment gives each flag that is not on the command line the value of its variable.
func applyEnvironment(command *cobra.Command) error {
	var problems []error
	flags := command.Flags()
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed || flag.Name == "help" || flag.Name == "version" {
			return
		}
		value, isSet := os.LookupEnv(variableOf(flag.Name))
		value = strings.TrimSpace(value) // a file of variables may have CRLF endings
		if _, mustSee := flag.Annotations[emptyIsAnError]; !isSet || value == "" && !mustSee {
			return
		}
		values := []string{value}
		if (flag.Name == "segment-store" || flag.Name == "number") && value != "" { // URLs and formats may hold commas
			values = strings.Fields(value)
		}
		if err := setAll(flags, flag.Name, values...); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", variableOf(flag.Name), err))
		}
	})
	return errors.Join(problems...)
}

// imageVariable is set by the Dockerfile. A variable for each of the image's defaults would win over a config file.
const imageVariable = variablePrefix + "IN_IMAGE"

func inImage() bool { return os.Getenv(imageVariable) == "true" }

func applyImageDefaults(flags *pflag.FlagSet) (err error) {
	if !inImage() {
		return nil
	}
	directory := "/data"
	if filepath.IsAbs(os.Getenv("XDG_STATE_HOME")) { // the user has said where the state is
		directory, err = journal.DefaultDir()
	}
	for name, value := range map[string]string{"listen": ":8080", "data-dir": directory} {
		if flag := flags.Lookup(name); flag != nil && (!flag.Changed || flag.Value.String() == "") {
			err = errors.Join(err, flag.Value.Set(value)) // it still counts as not given
		}
	}
	return err
}

// ofAService matches what Kubernetes sets for a Service whose name starts with sfnode.
var ofAService = regexp.MustCompile(`^\w+_(SERVICE_(HOST|PORT\w*)=|PORT=\w+://|PORT_\d+_(TCP|UDP|SCTP))`)

// unknownVariables lists the SFNODE_ variables that no command reads, which are probably typos.
func unknownVariables(root *cobra.Command) []string {
	known := flagNames(root)
	var unknown []string
	for _, assignment := range os.Environ() {
		name, _, _ := strings.Cut(assignment, "=")
		if strings.HasPrefix(name, variablePrefix) && name != imageVariable && !ofAService.MatchString(assignment) &&
			!slices.ContainsFunc(known, func(flag string) bool { return variableOf(flag) == name }) {
			unknown = append(unknown, name)
		}
	}
	return unknown
}

// checkNoStoreIsMistyped keeps hosts that were meant to share a store from each falling back to its own directory.
func checkNoStoreIsMistyped(command *cobra.Command) error {
	if !isOpen(command.Flags(), "zk") || !isOpen(command.Flags(), "store") {
		return nil
	}
	if unknown := unknownVariables(command.Root()); len(unknown) > 0 {
		return fmt.Errorf("no flag matches %s, and with no store IDs would be unique on this host only; "+
			"ZooKeeper's address goes in SFNODE_ZK, so correct the variable or unset it", strings.Join(unknown, " or "))
	}
	return nil
}

// flagNames lists the flags of command and of all below it.
func flagNames(command *cobra.Command) []string {
	var names []string
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	for _, child := range command.Commands() {
		names = append(names, flagNames(child)...)
	}
	return names
}
