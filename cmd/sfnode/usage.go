package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// pointToHelp ends an error of usage.
func pointToHelp(command *cobra.Command, err error) error {
	return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
}

// noArguments refuses a misspelt command, and a value that has lost its flag.
func noArguments(command *cobra.Command, args []string) error {
	if err := cobra.NoArgs(command, args); err != nil {
		return pointToHelp(command, err)
	}
	return nil
}

// oneName shows the form of the command, where cobra would only count the arguments.
func oneName(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("want one NAME, but got %d; the form is `%s %s`", len(args), command.Parent().CommandPath(), command.Use)
	}
	return nil
}

// explainValue says what a flag wants, in place of the words of Go's parsers. It passes other errors on.
func explainValue(err error) error {
	invalid, ok := errors.AsType[*pflag.InvalidValueError](err)
	if !ok {
		return err
	}
	var want string
	switch invalid.GetFlag().Value.Type() {
	case "duration":
		want = "a number with a unit (ms, s, m or h), such as 30s or 10m"
	case "int":
		want = "a whole number"
	case "bool":
		want = "true or false"
	default:
		return err
	}
	return fmt.Errorf("invalid argument %q for \"--%s\" flag: want %s", invalid.GetValue(), invalid.GetFlag().Name, want)
}
