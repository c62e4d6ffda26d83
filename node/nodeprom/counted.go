package nodeprom

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/sfnode/sfnode/internal/cause"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

// Counted issues a node's IDs and counts them, which a node does not do by itself.
// It is a collector of sfnode_ids_issued_total and sfnode_errors_total; register it
// beside [NewCollector]. It is safe for concurrent use.
type Counted struct {
	node   *node.Node
	issued prometheus.Counter
	errors *prometheus.CounterVec
}

// Count returns a Counted for n. IDs that are taken from n directly are not counted.
func Count(n *node.Node) *Counted {
	issued := prometheus.NewCounter(prometheus.CounterOpts{
		Name: "sfnode_ids_issued_total", Help: "IDs issued, by mode and calling client.",
		ConstLabels: prometheus.Labels{"mode": "snowflake", "client": "embedded"},
	})
	failed := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "sfnode_errors_total", Help: "Requests for IDs that failed, by mode and cause.",
		ConstLabels: prometheus.Labels{"mode": "snowflake"},
	}, []string{"cause"})
	failed.WithLabelValues(cause.Unavailable) // a series must exist before its first rise for rate() to see that
	return &Counted{node: n, issued: issued, errors: failed}
}

// Next is [node.Node.Next]. It does not allocate, unless it fails.
func (c *Counted) Next() (snowflake.ID, error) {
	id, err := c.node.Next()
	c.count(1, err)
	return id, err
}

// Fill is [node.Node.Fill].
func (c *Counted) Fill(ids []snowflake.ID) error {
	err := c.node.Fill(ids)
	c.count(len(ids), err)
	return err
}

func (c *Counted) count(ids int, err error) {
	if err != nil {
		c.errors.WithLabelValues(cause.Of(err)).Inc()
		return
	}
	c.issued.Add(float64(ids))
}

// Describe is part of [prometheus.Collector].
func (c *Counted) Describe(out chan<- *prometheus.Desc) {
	c.issued.Describe(out)
	c.errors.Describe(out)
}

// Collect is part of [prometheus.Collector].
func (c *Counted) Collect(out chan<- prometheus.Metric) {
	c.issued.Collect(out)
	c.errors.Collect(out)
}
