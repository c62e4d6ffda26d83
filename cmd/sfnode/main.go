// Command sfnode serves and decodes unique 64-bit IDs.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
)

// errReported stands for an error that is already in the log.
var errReported = errors.New("already reported")

func main() {
	if err := rootCommand().ExecuteContext(context.Background()); err != nil {
		if !errors.Is(err, errReported) {
			report(os.Stderr, err)
		}
		os.Exit(1)
	}
}

func report(stderr io.Writer, err error) {
	_, _ = fmt.Fprintln(stderr, "sfnode:", withoutPasswords(err.Error(), os.Args))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "sfnode",
		Short: "Unique 64-bit IDs, coordinated through ZooKeeper",
		Long: "Unique 64-bit IDs, coordinated through ZooKeeper.\n\n" +
			"Every flag can also be set by an environment variable. For example, --outage-budget is SFNODE_OUTAGE_BUDGET.",
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error { return applySettings(command) },
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return pointToHelp(command, explainValue(err))
	})
	root.AddCommand(serveCommand(), doctorCommand(), decodeCommand(), boundsCommand(), whoisCommand(), clusterCommand(), segmentCommand(), sequenceCommand(), leafSettingsCommand(), readyCommand(), versionCommand())
	return root
}
