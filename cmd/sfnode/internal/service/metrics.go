package service

import (
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/sfnode/sfnode/internal/cause"
)

type metrics struct {
	registry                  *prometheus.Registry
	issued, errors, abandoned *prometheus.CounterVec
	latency                   [modeCount]prometheus.Observer
	unauthorized              prometheus.Counter
}

// Metrics returns the registry that /metrics serves.
func (s *Service) Metrics() *prometheus.Registry { return s.metrics.registry }

func newMetrics() *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(m.registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m.issued = counter("sfnode_ids_issued_total", "IDs issued, by mode and calling client.", "mode", "client")
	m.errors = counter("sfnode_errors_total", "Requests for IDs that failed, by mode and cause.", "mode", "cause")
	m.abandoned = counter("sfnode_abandoned_requests_total", "Requests for IDs whose caller hung up before they were issued.", "mode")
	m.unauthorized = counter("sfnode_unauthorized_total", "Requests and commands refused for a missing or wrong token.").WithLabelValues()
	latency := promauto.With(m.registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "sfnode_issue_duration_seconds", Help: "Time taken to issue the IDs of a request, without the network.",
		Buckets: []float64{1e-5, 1e-4, 1e-3, 0.005, 0.025, 0.1, 0.5, 2.5},
	}, []string{"mode"})
	for mode := range modeCount {
		m.latency[mode] = latency.WithLabelValues(mode.String())
		// A series must exist before its first rise for rate() to see that.
		m.errors.WithLabelValues(mode.String(), cause.Unavailable)
		m.abandoned.WithLabelValues(mode.String())
	}
	m.issued.WithLabelValues(ModeSnowflake.String(), "unknown")
	return m
}

// Expose has collect called at each scrape. It must read from memory alone.
func (s *Service) Expose(collect func(Scrape)) { s.metrics.registry.MustRegister(collector(collect)) }

type collector func(Scrape)

// Describe names nothing, since sfnode_segment_store_up has two sets of labels.
func (collector) Describe(chan<- *prometheus.Desc)           {}
func (c collector) Collect(metrics chan<- prometheus.Metric) { c(metrics) }

// Scrape takes the series that are read when they are asked for.
type Scrape chan<- prometheus.Metric

// Set takes labels as name, value, name, value. A name that ends in _total is a counter.
func (out Scrape) Set(name, help string, value float64, labels ...string) {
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
