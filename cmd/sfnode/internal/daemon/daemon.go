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

	"github.com/sfnode/sfnode/cmd/sfnode/internal/credentials"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/logwriter"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/statefile"
)

// Output is where a daemon writes.
type Output struct {
	Stdout io.Writer
	// Log writes to Stderr.
	Log    hclog.Logger
	Stderr *logwriter.Writer
}

// Run serves until ctx ends, and then drains and releases the worker ID.
// A signal on hangups makes it read its secrets and reopen its audit log.
func Run(ctx context.Context, config Config, output Output, hangups <-chan os.Signal) (err error) {
	log := output.Log
	watcher := credentials.NewWatcher(log)
	config.Backend.Watcher = watcher
	plan, err := config.plan(config.Parts(), log)
	if err != nil {
		return err
	}
	listeners, stores, member, sources := plan.listeners, plan.Stores, plan.Member, plan.sources
	defer listeners.close()
	defer func() { err = errors.Join(err, stores.Close()) }()
	if config.InImage {
		if err := listeners.announce(); err != nil {
			log.Warn("cannot note the address for the health check, which then goes by SFNODE_LISTEN and SFNODE_CONFIG", "error", err)
		}
	}
	var auditFile *logwriter.File
	if config.AuditLog != "" {
		audit := output.Stdout
		if config.AuditLog != "-" {
			if auditFile, err = logwriter.OpenFile(config.AuditLog); err != nil {
				return fmt.Errorf("--audit-log: %w", err)
			}
			defer auditFile.Close()
			audit = auditFile
		}
		sources.Audit = logwriter.New(audit)
		defer sources.Audit.Close()
	}
	if stores.Directory != "" {
		if err := statefile.CheckWritable(stores.Directory); err != nil { // with no node, the first write would be a caller's
			return err
		}
		log.Warn("no --zk given: IDs are unique on this host only, among the processes that share this state", "state", hclog.Quote(stores.Directory))
	}

	issuer := service.New(sources)
	issuer.Expose(func(out service.Scrape) {
		out.Set("log_dropped_lines_total", "Lines that could not be written to standard error.", float64(output.Stderr.Dropped()))
		collectSecrets(out, watcher)
	})
	tasks, ctx := errgroup.WithContext(ctx)
	go reloadUntil(ctx, hangups, watcher, auditFile, log)
	listeners.serve(ctx, tasks, issuer, config.Version, log)
	tasks.Go(func() error { issuer.Watch(ctx); return nil })
	start := startChecks{issuer: issuer, log: log}
	if stores.Segments != nil && (member == nil || len(config.Backend.SegmentURLs) > 0) { // or else joining tells of the store
		for i := range stores.Segments.Stores {
			tasks.Go(func() error {
				return start.run(ctx, func(context.Context) error { return refusalOf(stores.Segments.Polls()[i]) })
			})
		}
	}
	if config.mustFindCluster() { // at a mistyped address the daemon would be ready, and have nothing to serve
		tasks.Go(func() error {
			return start.run(ctx, func(ctx context.Context) error {
				_, err := stores.Cluster(ctx, cluster.Expectation{NoCreate: true})
				return err
			})
		})
	}
	if member != nil {
		tasks.Go(func() error { return member.run(ctx, start) })
		defer member.leave() // after the drain, and before the store is closed
	}
	return tasks.Wait()
}
