// Package daemon puts the stores, the service and its protocols together, and runs them.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/errgroup"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/segment"
)

// Run serves until ctx ends, and then drains and releases the worker ID.
func Run(ctx context.Context, config Config, stdout io.Writer, log hclog.Logger) (err error) {
	if err := config.validate(); err != nil {
		return err
	}
	listeners, err := listen(config.Network, config.Backend.UsesDirectory(config.parts()) && !config.Standalone)
	if err != nil {
		return err
	}
	defer listeners.close()
	stores, err := backend.Open(config.Backend, config.parts(), log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stores.Close()) }()

	sources := service.Config{Version: config.Version, Log: log}
	var member *membership
	if stores.Leases != nil {
		if member, err = newMembership(config, stores, listeners.advertised(), log); err != nil {
			return err
		}
		sources.Snowflake = &member.source
	}
	if stores.Segments != nil {
		sources.Segments = stores.Segments
	}
	if stores.Sequences != nil {
		sources.Sequences = stores.Sequences
	}
	if config.AuditLog == "-" {
		sources.Audit = stdout
	} else if config.AuditLog != "" {
		file, err := os.OpenFile(config.AuditLog, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
		if err != nil {
			return fmt.Errorf("--audit-log: %w", err)
		}
		defer file.Close()
		sources.Audit = file
	}
	if stores.Directory != "" {
		log.Warn("no --zk given: IDs are unique on this host only, among the processes that share this state", "state", hclog.Quote(stores.Directory))
	}

	tasks, ctx := errgroup.WithContext(ctx)
	listeners.serve(ctx, tasks, service.New(sources), config.Version, log)
	if stores.Segments != nil && (member == nil || len(config.Backend.SegmentURLs) > 0) { // or else joining tells of the store
		tasks.Go(func() error { return checkSegments(ctx, stores.Segments, log) })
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
