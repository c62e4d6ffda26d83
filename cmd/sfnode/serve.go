package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/daemon"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/logwriter"
	"github.com/sfnode/sfnode/internal/asynclog"
)

func serveCommand() *cobra.Command {
	config := daemon.Config{Version: version()}
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve IDs over HTTP and the Redis protocol",
		Long: "Serve IDs over HTTP: GET /v1/id and /v1/ids?count=N, with a status page at /.\n\n" +
			"With --zk or --store, IDs are unique across the cluster. Without them, IDs are unique on this host only.\n\n" +
			"The token file and the certificates are read again when they change, and on SIGHUP.\nSIGHUP also reopens the audit log.",
		Example: "  sfnode serve\n  sfnode serve --zk zk1:2181,zk2:2181,zk3:2181 --listen :8080",
		Args:    noArguments,
		RunE: func(command *cobra.Command, _ []string) error {
			signal.Ignore(syscall.SIGPIPE) // a log whose reader has left would kill the daemon, with its worker ID held
			hangups := make(chan os.Signal, 1)
			signal.Notify(hangups, syscall.SIGHUP) // never stopped: a reload must not kill a daemon that is draining
			stderr := logwriter.New(command.ErrOrStderr())
			defer stderr.Close()
			logFormat := valueOf(command.Flags(), "log-format")
			log, err := newLogger(stderr, valueOf(command.Flags(), "log-level"), logFormat)
			if err != nil {
				return err
			}
			for _, remark := range remarksOnSettings(command) {
				log.Warn(remark)
			}
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			// A later signal kills at once, but not the echo of a supervisor that also signals the process group.
			context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
			switch err := daemon.Run(ctx, config, daemon.Output{Stdout: command.OutOrStdout(), Stderr: stderr, Log: asynclog.Direct(log)}, hangups); {
			case err == nil:
				return nil
			case logFormat == "json" && log.IsError():
				log.Error("exiting", "error", err)
			default:
				report(stderr, err)
			}
			return errReported
		},
	}
	addServeFlags(command.Flags(), &config)
	return command
}

func addServeFlags(flags *pflag.FlagSet, config *daemon.Config) {
	config.InImage = inImage()
	addBackendFlags(flags, &config.Backend)
	addSegmentStoreFlag(flags, &config.Backend)
	addNoCreateFlag(flags, &config.Backend)
	addNodeFlags(flags, &config.Node)
	addNetworkFlags(flags, &config.Network)
	flags.StringArrayVar(&config.Backend.StrictCounters, "strict-counter", nil, "like --segment-strict, for the counter called `NAME` alone; may be repeated")
	flags.BoolVar(&config.Backend.SegmentStrict, "segment-strict", false, "issue segment IDs in order across all nodes; each request then waits for a write to the store")
	flags.Var((*decimal)(&config.Backend.SegmentMaxStep), "segment-max-step", "under load a node fetches more segment IDs at a time, up to this many (default 10000000)")
	flags.StringArrayVar(&config.Numbers.Declarations, "number", nil, "declare a number as `NAME=FORMAT`, such as 'order=ORD{yyyyMMdd}-{n:6}'; may be repeated")
	flags.StringVar(&config.Numbers.Zone, "number-zone", "", "the `zone` of the dates in numbers, such as Asia/Shanghai")
	flags.BoolVar(&config.Standalone, "standalone", false, "confirm that no other host or container issues IDs; needed to listen beyond loopback with no --zk or --store")
	flags.BoolVar(&config.NoSnowflake, "no-snowflake", false, "issue no Snowflake IDs, and claim no worker ID")
	flags.BoolVar(&config.NoSegments, "no-segments", false, "issue no segment IDs")
	flags.StringVar(&config.AuditLog, "audit-log", "", "append a line for each request that got IDs to this `file`; - is standard output")
	flags.String("log-level", "info", "trace, debug, info, warn, error or off")
	flags.String("log-format", "text", "text or json")
	refuseEmpty(flags, "audit-log")
}

func newLogger(output io.Writer, logLevel, logFormat string) (hclog.Logger, error) {
	level := hclog.LevelFromString(logLevel)
	if level == hclog.NoLevel {
		return nil, fmt.Errorf("--log-level is %q; want trace, debug, info, warn, error or off", logLevel)
	}
	if logFormat != "text" && logFormat != "json" {
		return nil, fmt.Errorf("--log-format is %q; want text or json", logFormat)
	}
	return hclog.New(&hclog.LoggerOptions{Name: "sfnode", Level: level, Output: output, JSONFormat: logFormat == "json"}), nil
}
