package service

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
)

type metrics struct {
	registry      *prometheus.Registry
	issued        *prometheus.CounterVec
	errors        *prometheus.CounterVec
	latency       [modeCount]prometheus.Observer
	auditFailures prometheus.Counter
	unauthorized  prometheus.Counter
}

// Metrics returns the registry that /metrics serves.
func (s *Service) Metrics() *prometheus.Registry { return s.metrics.registry }

func newMetrics(s *Service) *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		issued: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "sfnode_ids_issued_total", Help: "IDs issued, by mode and calling client.",
		}, []string{"mode", "client"}),
		errors: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "sfnode_errors_total", Help: "Requests for IDs that failed, by mode and cause.",
		}, []string{"mode", "cause"}),
		auditFailures: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "sfnode_audit_failures_total", Help: "Lines that could not be written to the audit log.",
		}),
		unauthorized: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "sfnode_unauthorized_total", Help: "Requests and commands refused for a missing or wrong token.",
		}),
	}
	latency := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "sfnode_issue_duration_seconds", Help: "Time taken to issue the IDs of a request, without the network.",
		Buckets: []float64{1e-5, 1e-4, 1e-3, 0.005, 0.025, 0.1, 0.5, 2.5},
	}, []string{"mode"})
	for mode := range modeCount {
		m.latency[mode] = latency.WithLabelValues(mode.String())
		// A series must exist before its first rise for rate() to see that.
		m.errors.WithLabelValues(mode.String(), causeUnavailable)
	}
	m.issued.WithLabelValues(ModeSnowflake.String(), "unknown")
	m.registry.MustRegister(m.issued, m.errors, latency, m.auditFailures, m.unauthorized, newGauges(s),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// gauges are read at the time of the scrape.
type gauges struct {
	service *Service
	all     []*prometheus.Desc

	build, ready, storeUp, worker, reservation, clockOffset, layoutLeft, workers *prometheus.Desc
	segmentBuffered, segmentUp, segmentRemaining, sequenceRemaining              *prometheus.Desc
}

func newGauges(s *Service) *gauges {
	g := &gauges{service: s}
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		g.all = append(g.all, prometheus.NewDesc("sfnode_"+name, help, labels, nil))
		return g.all[len(g.all)-1]
	}
	g.build = describe("build_info", "Always 1; the label has the version.", "version")
	g.ready = describe("ready", "1 while /readyz succeeds.")
	g.storeUp = describe("store_up", "1 if the last heartbeat reached the store.")
	g.worker = describe("worker_id", "This node's worker ID.")
	g.reservation = describe("reservation_left_seconds", "How long this node can issue without its store.")
	g.clockOffset = describe("clock_offset_seconds", "The time in IDs less the wall clock.")
	g.layoutLeft = describe("layout_left_seconds", "Time until the layout runs out.")
	g.workers = describe("worker_ids", "The cluster's worker IDs: live, reserved and free.", "state")
	g.segmentBuffered = describe("segment_buffered_ids", "IDs of a segment counter that are ready in memory.", "name")
	g.segmentUp = describe("segment_store_up", "1 if the store answers, and the last fetch of a segment counter succeeded.", "name")
	g.segmentRemaining = describe("segment_remaining_ids", "IDs left before a segment counter overflows.", "name")
	g.sequenceRemaining = describe("sequence_remaining_ids", "IDs left below a sequence's ceiling.", "name")
	return g
}

func (g *gauges) Describe(out chan<- *prometheus.Desc) {
	for _, description := range g.all {
		out <- description
	}
}

func (g *gauges) Collect(out chan<- prometheus.Metric) {
	set := func(description *prometheus.Desc, value float64, labels ...string) {
		// The one possible error is a name in the store that is not UTF-8, which no request can reach.
		if metric, err := prometheus.NewConstMetric(description, prometheus.GaugeValue, value, labels...); err == nil {
			out <- metric
		}
	}
	s, ctx := g.service, context.Background()
	survey := s.Survey(ctx)
	set(g.build, 1, s.config.Version)
	set(g.ready, oneIf(s.Ready(ctx) == nil))
	if joined, err := s.config.Snowflake.Node(); err == nil {
		status := joined.Status()
		set(g.storeUp, oneIf(status.StoreErr == nil))
		set(g.worker, float64(status.WorkerID))
		set(g.reservation, max(status.ReservedUntil.Sub(status.Time).Seconds(), 0))
		set(g.clockOffset, status.ClockOffset.Seconds())
		set(g.layoutLeft, float64(status.Layout.End().Unix()-status.Time.Unix()))
	} else if !survey.Cluster.Off {
		set(g.storeUp, oneIf(survey.Cluster.Err == nil))
	}
	if report := survey.Cluster.Value; survey.Cluster.Err == nil && !survey.Cluster.Off {
		set(g.workers, float64(report.Live), "live")
		set(g.workers, float64(report.Reserved), "reserved")
		set(g.workers, float64(report.Free), "free")
	}
	for _, counter := range survey.Segments.Value {
		if counter.InUse {
			set(g.segmentBuffered, float64(counter.Buffered), counter.Name)
			set(g.segmentUp, oneIf(counter.Err == nil && survey.Segments.Err == nil), counter.Name)
			set(g.segmentRemaining, float64(counter.Remaining), counter.Name)
		}
	}
	for _, counter := range survey.Sequences.Value {
		set(g.sequenceRemaining, float64(counter.Remaining), counter.Name)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
