package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/internal/cluster"
)

func statusCommand(config *backend.Config) *cobra.Command {
	command := &cobra.Command{
		Use:   "status",
		Short: "Show the members, worker IDs, reservations and free slots",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return onCluster(command, config, func(ctx context.Context, opened *cluster.Cluster) error {
				report, err := opened.Report(ctx, time.Now().UnixMilli())
				if err != nil {
					return err
				}
				return printResult(command, report, describeReport(opened.Location(), report))
			})
		},
	}
	command.Flags().Bool("json", false, "print JSON")
	return command
}

func describeReport(location string, report cluster.Report) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Cluster:\t%s (%s)\nLayout:\t%s\n", cell(report.Cluster), location, report.Layout)
	fmt.Fprintf(&text, "Worker IDs:\t%v: %d live, %d reserved, %d free\n", report.Range, report.Live, report.Reserved, report.Free)
	if report.FencedUntil != "" {
		fmt.Fprintf(&text, "Fenced until:\t%s\n", report.FencedUntil)
	}
	if len(report.Workers) > 0 {
		text.WriteString("\nWORKER\tSTATE\tNAME\tADDRESS\tRESERVED UNTIL\tLEFT\n")
	}
	for _, worker := range report.Workers {
		left := (time.Duration(worker.LeftMilli) * time.Millisecond).Round(time.Second)
		fmt.Fprintf(&text, "%d\t%s\t%s\t%s\t%s\t%v\n", worker.ID, worker.State, cell(worker.Name), cell(worker.Address), cell(worker.ReservedUntil), left)
	}
	return text.String()
}
