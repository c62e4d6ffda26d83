package service

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/logwriter"
)

type metrics struct {
	registry     *prometheus.Registry
	issued       *prometheus.CounterVec
	errors       *prometheus.CounterVec
	latency      [modeCount]prometheus.Observer
	abandoned    *prometheus.CounterVec
	unauthorized prometheus.Counter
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
		abandoned: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "sfnode_abandoned_requests_total", Help: "Requests for IDs whose caller hung up before they were issued.",
		}, []string{"mode"}),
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
		m.abandoned.WithLabelValues(mode.String())
	}
	m.issued.WithLabelValues(ModeSnowflake.String(), "unknown")
	m.registry.MustRegister(m.issued, m.errors, latency, m.abandoned, m.unauthorized, newGauges(s),
		CountDropped("sfnode_audit_failures_total", "Lines that could not be written to the audit log.", s.config.Audit),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// CountDropped returns a counter of the lines that log, which may be nil, has lost.
func CountDropped(name, help string, log *logwriter.Writer) prometheus.Collector {
	return prometheus.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 {
		if log == nil {
			return 0
		}
		return float64(log.Dropped())
	})
}
