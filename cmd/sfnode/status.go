package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/leaf"
	"github.com/sfnode/sfnode/internal/cluster"
)

type clusterStatus struct {
	cluster.Report
	// Leaf is nil if the ensemble has no tree of Leaf's.
	Leaf *leaf.Standing `json:"leaf,omitempty"`
}

func statusCommand(config *backend.Config) *cobra.Command {
	command := &cobra.Command{
		Use:   "status",
		Short: "Show which node has which worker ID, until when, and how many are free",
		Args:  noArguments,
		RunE: func(command *cobra.Command, _ []string) error {
			return onCluster(command, config, backend.Parts{LeafTrees: true}, func(ctx context.Context, stores *backend.Backend, opened *cluster.Cluster) error {
				report, err := opened.Report(ctx, time.Now().UnixMilli())
				if err != nil {
					return err
				}
				status := clusterStatus{Report: report, Leaf: stores.LeafStanding(ctx, report.Range)}
				return printResult(command, status, describeStatus(opened.Location(), status))
			})
		},
	}
	command.Flags().Bool("json", false, "print JSON")
	return command
}

func describeStatus(location string, report clusterStatus) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Cluster:\t%s (%s)\nLayout:\t%s\n", cell(report.Cluster), location, report.Layout)
	fmt.Fprintf(&text, "Worker IDs:\t%v: %d live, %d reserved, %d free\n", report.Range, report.Live, report.Reserved, report.Free)
	if report.Leaf != nil {
		fmt.Fprintf(&text, "Leaf:\t%v\n", report.Leaf)
	}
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
