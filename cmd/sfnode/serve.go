package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/segment"
)

type serveFlags struct {
	store    storeFlags
	node     nodeFlags
	segments segmentFlags
	network  networkFlags

	standalone, noSnowflake, noSegments bool
	auditLog, logLevel, logFormat       string
}

func serveCommand() *cobra.Command {
	var s serveFlags
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve IDs over HTTP and the Redis protocol",
		Long: "Serve IDs over HTTP: GET /v1/id and /v1/ids?count=N, with a status page at /.\n\n" +
			"With --zk or --store, IDs are unique across the cluster. Without, they are unique on this host only.",
		Example: "  sfnode serve\n  sfnode serve --zk zk1:2181,zk2:2181,zk3:2181 --listen :8080",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			log, err := s.logger(command.ErrOrStderr())
			if err != nil {
				return err
			}
			for _, name := range unknownVariables(command.Root()) {
				log.Warn("ignoring a variable that matches no flag", "variable", hclog.Quote(name))
			}
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			// A later signal kills at once, but not the echo of a supervisor that also signals the process group.
			context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
			if err = s.serve(ctx, command.OutOrStdout(), log); err != nil && s.logFormat == "json" && log.IsError() {
				log.Error("exiting", "error", err)
				return errReported
			}
			return err
		},
	}
	flags := command.Flags()
	s.store.register(flags)
	s.node.register(flags)
	s.segments.register(flags)
	s.segments.registerTuning(flags)
	s.network.register(flags)
	flags.BoolVar(&s.standalone, "standalone", false, "listen beyond loopback with no --zk or --store: this is the only host that issues IDs")
	flags.BoolVar(&s.noSnowflake, "no-snowflake", false, "issue no Snowflake IDs, and claim no worker ID")
	flags.BoolVar(&s.noSegments, "no-segments", false, "issue no segment IDs")
	flags.StringVar(&s.auditLog, "audit-log", "", "append a line for each request that got IDs to this `file`; - is standard output")
	flags.StringVar(&s.logLevel, "log-level", "info", "trace, debug, info, warn, error or off")
	flags.StringVar(&s.logFormat, "log-format", "text", "text or json")
	refuseEmpty(flags, "audit-log")
	return command
}

func (s *serveFlags) logger(output io.Writer) (hclog.Logger, error) {
	level := hclog.LevelFromString(s.logLevel)
	if level == hclog.NoLevel {
		return nil, fmt.Errorf("--log-level is %q; want trace, debug, info, warn, error or off", s.logLevel)
	}
	if s.logFormat != "text" && s.logFormat != "json" {
		return nil, fmt.Errorf("--log-format is %q; want text or json", s.logFormat)
	}
	return hclog.New(&hclog.LoggerOptions{Name: "sfnode", Level: level, Output: output, JSONFormat: s.logFormat == "json"}), nil
}

// isLocal reports whether any kind of ID would come from this host's own state.
func (s *serveFlags) isLocal() bool {
	return s.store.isLocal() && (!s.noSnowflake || len(s.segments.urls) == 0)
}

func (s *serveFlags) serve(ctx context.Context, stdout io.Writer, log hclog.Logger) (err error) {
	if s.standalone && !s.store.isLocal() {
		return errors.New("--standalone means no shared store, but one is given; drop one of the two")
	}
	if s.noSnowflake && s.noSegments {
		return errors.New("both Snowflake and segment IDs are turned off, by flags or by --leaf-config; turn one on")
	}
	var held resources
	defer held.close(&err)
	doors, err := s.network.listen(&held, s.isLocal() && !s.standalone)
	if err != nil {
		return err
	}
	config := service.Config{Version: version(), Log: log}
	var member *membership
	if !s.noSnowflake {
		if member, err = s.node.prepare(&held, &s.store, doors.advertised(), log); err != nil {
			return err
		}
		config.Snowflake = &member.source
	}
	if err := s.openCounters(&held, &config); err != nil {
		return err
	}
	if config.Audit, err = s.openAuditLog(&held, stdout); err != nil {
		return err
	}
	if s.isLocal() {
		directory, _ := s.store.directory() // the stores are open, so there is one
		log.Warn("no --zk given: IDs are unique on this host only, among the processes that share this state", "state", hclog.Quote(directory))
	}

	tasks, ctx := errgroup.WithContext(ctx)
	doors.serve(ctx, tasks, service.New(config), log)
	if config.Segments != nil && (member == nil || len(s.segments.urls) > 0) { // or else joining tells of the store
		tasks.Go(func() error { return checkSegments(ctx, config.Segments, log) })
	}
	if member != nil {
		tasks.Go(func() error { return member.run(ctx) })
		defer member.leave() // after the drain, and before the store is closed
	}
	return tasks.Wait()
}

// checkSegments shows a wrong address or password at the start, and not at the first request.
func checkSegments(ctx context.Context, segments service.Counters, log hclog.Logger) error {
	_, err := segments.List(ctx)
	if errors.Is(err, segment.ErrRefused) {
		return err
	}
	if err != nil && ctx.Err() == nil {
		log.Warn("cannot read the segment counters; requests for them will try again", "error", err)
	}
	return nil
}

func (s *serveFlags) openCounters(held *resources, config *service.Config) error {
	if !s.noSegments {
		segments, err := s.segments.open(held, &s.store, config.Log)
		if err != nil {
			return err
		}
		config.Segments = segments
	}
	if s.store.zooKeeper.given() {
		sequences, err := s.store.openSequences(held, config.Log)
		if err != nil {
			return err
		}
		config.Sequences = sequences
	}
	return nil
}

func (s *serveFlags) openAuditLog(held *resources, stdout io.Writer) (io.Writer, error) {
	switch s.auditLog {
	case "":
		return nil, nil
	case "-":
		return stdout, nil
	}
	file, err := os.OpenFile(s.auditLog, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return nil, fmt.Errorf("--audit-log: %w", err)
	}
	held.add(file.Close)
	return file, nil
}
