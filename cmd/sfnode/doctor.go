package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/daemon"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/doctor"
)

func doctorCommand() *cobra.Command {
	var config daemon.Config
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings of serve against the stores, and change nothing",
		Long: "Check the settings of serve against the stores, and change nothing.\n\n" +
			"Give it the flags, variables and files that serve has. It prints a line for each check, with what to do.\n" +
			fmt.Sprintf("It ends within %v. The exit code is 1 if a check failed, and otherwise 0.", doctor.Limit),
		Example: "  sfnode doctor --config /etc/sfnode.yaml\n  sfnode doctor --zk zk1:2181,zk2:2181,zk3:2181 --json",
		Args:    cobra.NoArgs,
		// Settings that cannot be read are a finding like any other.
		PersistentPreRunE: func(*cobra.Command, []string) error { return nil },
		RunE: func(command *cobra.Command, _ []string) error {
			err := applySettings(command)
			if err == nil {
				_, err = newLogger(io.Discard, valueOf(command.Flags(), "log-level"), valueOf(command.Flags(), "log-format"))
			}
			if err != nil {
				return printReport(command, doctor.BadSettings(err))
			}
			return printReport(command, doctor.Examine(command.Context(), config, remarksOnSettings(command)))
		},
	}
	addServeFlags(command.Flags(), &config)
	command.Flags().Bool("json", false, "print JSON")
	return command
}

func printReport(command *cobra.Command, report doctor.Report) error {
	var text strings.Builder
	// A setting can also be out of place in a variable.
	given := append(os.Environ(), os.Args...)
	for i := range report.Findings {
		finding := &report.Findings[i]
		finding.Subject, finding.Detail = withoutPasswords(finding.Subject, given), withoutPasswords(finding.Detail, given)
		line := finding.Subject + ": " + finding.Detail
		if finding.Advice != "" {
			line += ". To do: " + finding.Advice
		}
		fmt.Fprintf(&text, "%s\t%s\t%s\n", finding.Status, finding.Check, oneLine(line))
	}
	if err := printResult(command, report, text.String()); err != nil || report.Status != doctor.Failure {
		return err
	}
	return errReported
}

// oneLine keeps what a server or a stored name says from breaking the table or driving a terminal.
func oneLine(text string) string {
	var line strings.Builder
	for _, r := range strings.ReplaceAll(text, "\n", "; ") {
		if unicode.IsPrint(r) {
			line.WriteRune(r)
		} else {
			line.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return line.String()
}
