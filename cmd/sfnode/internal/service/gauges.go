package service

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/node/nodeprom"
)

// Scrapes renew a reading only after its life, which grows with its cost. An idle daemon's polls and
// heartbeats send ZooKeeper 8.1 requests a second. With these lives, no rate of scrapes takes that past 10.
const (
	reportLife, lifePerRecord   = 10 * time.Second, time.Second
	listingLife, lifePerCounter = time.Minute, 10 * time.Second
)

func (s *Service) collect(out Scrape) {
	out.Set("build_info", "Always 1; the label has the version.", 1, "version", s.config.Version)
	out.Set("audit_failures_total", "Lines that could not be written to the audit log.", float64(s.config.Audit.Dropped()))
	for _, mode := range storedModes {
		if s.isOn(mode) {
			out.Set("mode_ready", "1 while this kind of ID can be issued.", oneIf(s.ready(mode) == nil), "mode", mode.String())
		}
	}
	if s.isOn(ModeSnowflake) {
		nodeprom.NewCollector(s.config.Snowflake).Collect(out)
		collectCluster(out, s.report.renewAfter(reportLife+time.Duration(s.report.current().Value.Records)*lifePerRecord))
		if standing := s.leaf.renewAfter(reportLife); standing.Err == nil {
			out.Set("leaf_headroom_worker_ids", "New addresses that Leaf can register before one gets a worker ID of this cluster; 1024 if there is no Leaf.",
				float64(standing.Value.Headroom))
		}
	} else {
		out.Set("ready", "1 while segment IDs can be issued.", oneIf(s.Ready() == nil))
	}
	if s.isOn(ModeSegment) {
		collectSegments(out, s.catalogs[ModeSegment])
		collectNumbers(out, s.DeclaredNumbers())
	}
	if s.isOn(ModeSequence) {
		collectSequences(out, s.catalogs[ModeSequence])
	}
}

func collectCluster(out Scrape, report Reading[cluster.Report]) {
	if report.Err != nil {
		return
	}
	for state, count := range map[string]int{"live": report.Value.Live, "reserved": report.Value.Reserved, "free": report.Value.Free} {
		out.Set("worker_ids", "The cluster's worker IDs: live, reserved and free.", float64(count), "state", state)
	}
}

func collectSegments(out Scrape, c *catalog) {
	const upHelp = "With store: 1 if that store answers. With name: 1 if all do, and the counter's last fetch succeeded."
	for i, store := range c.Polls() {
		out.Set("segment_store_up", upHelp, oneIf(store.Err == nil), "store", strconv.Itoa(i+1), "address", printable(store.Address))
	}
	inUse, allAnswer := c.inUse(), firstFailure(c.Polls()) == nil
	c.forScrape() // shows damage, marks, and how far other nodes have counted
	for _, counter := range inUse {
		out.Set("segment_store_up", upHelp, oneIf(counter.Err == nil && allAnswer), "name", counter.Name)
		out.Set("segment_buffered_ids", "IDs of a segment counter that are ready in memory.", float64(counter.Buffered), "name", counter.Name)
		out.Set("segment_remaining_ids", "IDs left before a segment counter overflows.", float64(counter.Remaining), "name", counter.Name)
		out.Set("segment_repairs_total", "Times that this node raised a counter after a loss of data.", float64(counter.Repairs), "name", counter.Name)
	}
	witnessed, has := c.Counters.(*Segments)
	out.Set("segment_witness_down", "1 while ranges are served without the witness, because it does not answer.", oneIf(has && witnessed.Source.WitnessErr() != nil))
	collectRewound(out, c, inUse)
}

// collectRewound counts the counters that this daemon has found rewound or gone,
// and those that the last listing shows as marked by another.
func collectRewound(out Scrape, c *catalog, inUse []Counter) {
	rewound := map[string]bool{}
	for _, counter := range slices.Concat(inUse, c.listed.current().Value.urgent) {
		if errors.Is(counter.Err, failure.Rewound) {
			rewound[counter.Name] = true
		}
	}
	out.Set("counters_rewound", "Counters that went back or vanished, and issue nothing until they are raised.", float64(len(rewound)), "mode", c.mode.String())
}

func collectSequences(out Scrape, c *catalog) {
	collectRewound(out, c, c.inUse())
	out.Set("sequence_store_up", "1 if ZooKeeper answers for the sequences.", oneIf(firstFailure(c.Polls()) == nil))
	for _, counter := range c.forScrape().urgent {
		out.Set("sequence_remaining_ids", "IDs left below a sequence's ceiling.", float64(counter.Remaining), "name", counter.Name)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
