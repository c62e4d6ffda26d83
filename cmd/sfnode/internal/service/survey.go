package service

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/leaf"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/node"
)

const (
	// surveyWait is how long the status page waits for fresh readings.
	surveyWait = time.Second
	// restPerMember keeps the load on the store linear, as each member reads the records of all.
	restPerMember = 250 * time.Millisecond
	tendInterval  = 2 * time.Second
)

// Survey is what the stores hold.
type Survey struct {
	Cluster             Reading[cluster.Report]
	Leaf                Reading[leaf.Standing]
	Segments, Sequences Reading[[]Counter]
}

// Survey returns within a second, if need be with older readings.
func (s *Service) Survey(ctx context.Context) Survey {
	ctx, cancel := context.WithTimeout(ctx, surveyWait)
	defer cancel()
	survey := Survey{Cluster: Reading[cluster.Report]{Off: true}}
	var readers sync.WaitGroup
	if s.config.Snowflake != nil {
		readers.Go(func() { survey.Cluster = s.report.await(ctx) })
	}
	if s.config.Leaf != nil {
		readers.Go(func() { survey.Leaf = s.leaf.await(ctx) })
	}
	readers.Go(func() { survey.Segments = s.catalogs[ModeSegment].survey(ctx) })
	survey.Sequences = s.catalogs[ModeSequence].survey(ctx)
	readers.Wait()
	return survey
}

// Watch keeps what probes, scrapes and the status page show up to date, until ctx ends.
func (s *Service) Watch(ctx context.Context) {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	if s.config.Snowflake != nil {
		tasks.Go(func() { s.report.run(ctx) })
	}
	if s.config.Leaf != nil {
		tasks.Go(func() { s.leaf.run(ctx) })
	}
	for _, c := range s.catalogs {
		if c == nil {
			continue
		}
		c.listed.latest()
		tasks.Go(func() { c.listed.run(ctx) })
		tasks.Go(func() { c.tend(ctx, s.config.Log.With("mode", c.mode.String())) })
	}
}

// tend asks no store. It logs what the counters' own polls have found, and does a scrape's sorting ahead of time.
func (c *catalog) tend(ctx context.Context, log hclog.Logger) {
	for failing := make([]bool, len(c.Polls())); failure.Sleep(ctx, tendInterval); c.chooseUrgent() {
		for i, poll := range c.Polls() {
			if poll.Err != nil && !failing[i] {
				log.Warn("cannot read the counters' store; requests will try again", "error", poll.Err)
			} else if poll.Err == nil && failing[i] {
				log.Info("the counters' store answers again", "store", hclog.Quote(poll.Address))
			}
			failing[i] = poll.Err != nil
		}
	}
}

// Joined lets joined issue, and has the cluster's report read, so that the first scrape finds one.
func (s *Service) Joined(joined *node.Node) {
	s.config.Snowflake.joined.Store(&issuingNode{Node: joined, admission: newAdmission(joined.Status().Layout)})
	s.report.latest()
	s.leaf.latest()
}
