// Package nodeprom exports a node's metrics to Prometheus, under the names that
// the sfnode daemon uses. So the daemon's alerts and dashboard also work for a
// program that embeds a node.
//
//	prometheus.MustRegister(nodeprom.NewCollector(n))
//
// To put several nodes in one registry, give each a label of its own with
// [prometheus.WrapRegistererWith].
package nodeprom

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

var (
	ready           = describe("ready", "1 while this node can issue IDs.")
	storeUp         = describe("store_up", "1 if the last heartbeat reached the store.")
	storeLosses     = describe("store_losses_total", "Times that this node proved that its store lost data.")
	workerID        = describe("worker_id", "This node's worker ID.")
	reservationLeft = describe("reservation_left_seconds", "How long this node can issue without its store.")
	clockOffset     = describe("clock_offset_seconds", "The time in IDs less the wall clock.")
	layoutLeft      = describe("layout_left_seconds", "Time until the layout runs out.")
	workerInfo      = describe("worker_info", "1 while this process may issue with this worker ID and layout.", "worker", "layout", "process")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("sfnode_"+name, help, labels, nil)
}

// NewCollector reports the health of n, which is usually a [*node.Node]. A scrape
// calls Status once, and does no I/O. Make one collector for each node: two look
// like two nodes with the same worker ID.
//
// A program that joins in the background can pass a value of its own. Until it has
// joined, that returns a Status with only Err, and StoreErr if the store is down.
func NewCollector(n interface{ Status() node.Status }) prometheus.Collector {
	return &collector{status: n.Status, process: rand.Text()[:8]}
}

type collector struct {
	status func() node.Status
	// process tells two nodes from one that is scraped twice.
	process string
}

func (*collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{ready, storeUp, storeLosses, workerID, reservationLeft, clockOffset, layoutLeft, workerInfo} {
		out <- desc
	}
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	status := c.status()
	gauge(ready, oneIfNil(status.Err))
	gauge(storeUp, oneIfNil(status.StoreErr))
	out <- prometheus.MustNewConstMetric(storeLosses, prometheus.CounterValue, float64(status.StoreLosses))
	if status.Time.IsZero() { // not joined yet
		return
	}
	left := max(status.ReservedUntil.Sub(status.Time), 0)
	if errors.Is(status.Err, node.ErrClosed) { // it has given its reservation back
		left = 0
	}
	gauge(workerID, float64(status.WorkerID))
	gauge(reservationLeft, left.Seconds())
	gauge(clockOffset, status.ClockOffset.Seconds())
	gauge(layoutLeft, float64(status.Layout.End().Unix()-status.Time.Unix()))
	if left > 0 { // or else the worker ID may be another's by right
		gauge(workerInfo, 1, strconv.Itoa(status.WorkerID), label(status.Layout), c.process)
	}
}

// label spells out a layout as the Java starter does, so that one alert compares both kinds of node.
func label(layout snowflake.Layout) string {
	layout.DatacenterBits = 0 // only a way of reading the worker ID
	text, _ := layout.MarshalText()
	return strings.Replace(string(text), "unit="+layout.Unit.String(), fmt.Sprintf("unit=%dms", layout.Unit.Milliseconds()), 1)
}

func oneIfNil(err error) float64 {
	if err == nil {
		return 1
	}
	return 0
}
