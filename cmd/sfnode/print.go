package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
)

func printf(command *cobra.Command, format string, values ...any) error {
	_, err := fmt.Fprintf(command.OutOrStdout(), format, values...)
	return err
}

// printResult prints value under --json, and otherwise aligns the tab-separated columns of text.
func printResult[Value any](command *cobra.Command, value Value, text string) error {
	if valueOf(command.Flags(), "json") == "true" {
		return json.NewEncoder(command.OutOrStdout()).Encode(value)
	}
	table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
	_, err := io.WriteString(table, text)
	return errors.Join(err, table.Flush())
}

// cell quotes users' text that could break a table or drive a terminal.
func cell(text string) string {
	if text == "" {
		return "-"
	}
	if quoted := strconv.Quote(text); quoted != `"`+text+`"` || strings.Contains(text, " ") {
		return quoted
	}
	return text
}
