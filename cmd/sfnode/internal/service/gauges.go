package service

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/node/nodeprom"
)

// gauges are read at the time of the scrape, from memory alone.
type gauges struct {
	service *Service
	node    prometheus.Collector
}

func newGauges(s *Service) gauges {
	return gauges{service: s, node: nodeprom.NewCollector(joiningNode{s.config.Snowflake})}
}

// Describe names nothing, since sfnode_segment_store_up has two sets of labels.
func (gauges) Describe(chan<- *prometheus.Desc) {}

type scrape chan<- prometheus.Metric

// set takes labels as name, value, name, value. A name that ends in _total is a counter.
func (out scrape) set(name, help string, value float64, labels ...string) {
	kind, fixed := prometheus.GaugeValue, prometheus.Labels{}
	if strings.HasSuffix(name, "_total") {
		kind = prometheus.CounterValue
	}
	for pair := range slices.Chunk(labels, 2) {
		fixed[pair[0]] = pair[1]
	}
	// The one possible error is a name in the store that is not UTF-8, which no request can reach.
	if metric, err := prometheus.NewConstMetric(prometheus.NewDesc("sfnode_"+name, help, nil, fixed), kind, value); err == nil {
		out <- metric
	}
}

func (g gauges) Collect(metrics chan<- prometheus.Metric) {
	s, out := g.service, scrape(metrics)
	out.set("build_info", "Always 1; the label has the version.", 1, "version", s.config.Version)
	for _, mode := range storedModes {
		if s.isOn(mode) {
			out.set("mode_ready", "1 while this kind of ID can be issued.", oneIf(s.ready(mode) == nil), "mode", mode.String())
		}
	}
	if s.isOn(ModeSnowflake) {
		g.node.Collect(metrics)
		collectCluster(out, s.report.latest())
		collectLeaf(out, s.leaf.latest())
	} else {
		out.set("ready", "1 while segment IDs can be issued.", oneIf(s.Ready() == nil))
	}
	if s.isOn(ModeSegment) {
		collectSegments(out, s.catalogs[ModeSegment])
		collectNumbers(out, s.DeclaredNumbers())
	}
	if s.isOn(ModeSequence) {
		collectSequences(out, s.catalogs[ModeSequence])
	}
}

// joiningNode has a status even before its node has joined.
type joiningNode struct{ source *Snowflake }

func (j joiningNode) Status() node.Status {
	joined, err := j.source.Node()
	switch {
	case err == nil:
		return joined.Status()
	case Cause(err) == causeUnavailable:
		return node.Status{Err: err, StoreErr: err}
	default:
		return node.Status{Err: err}
	}
}

func collectCluster(out scrape, report Reading[cluster.Report]) {
	if report.Err != nil {
		return
	}
	for state, count := range map[string]int{"live": report.Value.Live, "reserved": report.Value.Reserved, "free": report.Value.Free} {
		out.set("worker_ids", "The cluster's worker IDs: live, reserved and free.", float64(count), "state", state)
	}
}

func collectSegments(out scrape, c *catalog) {
	const upHelp = "With store: 1 if that store answers. With name: 1 if all do, and the counter's last fetch succeeded."
	for i, store := range c.stores {
		out.set("segment_store_up", upHelp, oneIf(store.err() == nil), "store", strconv.Itoa(i+1), "address", printable(store.Address))
	}
	inUse, allAnswer := c.inUse(), c.firstFailure() == nil
	c.listed.latest() // shows damage, marks, and how far other nodes have counted
	for _, counter := range inUse {
		out.set("segment_store_up", upHelp, oneIf(counter.Err == nil && allAnswer), "name", counter.Name)
		out.set("segment_buffered_ids", "IDs of a segment counter that are ready in memory.", float64(counter.Buffered), "name", counter.Name)
		out.set("segment_remaining_ids", "IDs left before a segment counter overflows.", float64(counter.Remaining), "name", counter.Name)
		out.set("segment_repairs_total", "Times that this node found a counter behind its witness, and raised it.", float64(counter.Repairs), "name", counter.Name)
	}
	witnessed, has := c.Counters.(interface{ WitnessErr() error })
	out.set("segment_witness_down", "1 while ranges are served without the witness, because it does not answer.", oneIf(has && witnessed.WitnessErr() != nil))
	collectRewound(out, c, inUse)
}

// collectRewound counts the counters that this daemon has found rewound or gone,
// and those that the last listing shows as marked by another.
func collectRewound(out scrape, c *catalog, inUse []Counter) {
	rewound := map[string]bool{}
	for _, counter := range slices.Concat(inUse, c.listed.current().Value.urgent) {
		if errors.Is(counter.Err, failure.Rewound) {
			rewound[counter.Name] = true
		}
	}
	out.set("counters_rewound", "Counters that went back or vanished, and issue nothing until they are raised.", float64(len(rewound)), "mode", c.mode.String())
}

func collectSequences(out scrape, c *catalog) {
	collectRewound(out, c, c.inUse())
	out.set("sequence_store_up", "1 if ZooKeeper answers for the sequences.", oneIf(c.firstFailure() == nil))
	for _, counter := range c.listed.latest().Value.urgent {
		out.set("sequence_remaining_ids", "IDs left below a sequence's ceiling.", float64(counter.Remaining), "name", counter.Name)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
