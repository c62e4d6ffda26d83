package service

import (
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	// maxClients bounds the values of the client label. Later ones count as "other".
	maxClients         = 100
	maxClientNameBytes = 64
)

// Client is a calling program, by the name that it gave.
type Client struct {
	name, label string
	vector      *prometheus.CounterVec
	// counters are made on first use, so that a client has no series for modes that it never calls.
	counters [modeCount]atomic.Pointer[prometheus.Counter]
}

func (c *Client) issued(mode Mode) prometheus.Counter {
	if counter := c.counters[mode].Load(); counter != nil {
		return *counter
	}
	counter := c.vector.WithLabelValues(mode.String(), c.label)
	c.counters[mode].Store(&counter)
	return counter
}

type clients struct {
	issued *prometheus.CounterVec
	mu     sync.RWMutex
	byName map[string]*Client
}

// Client returns the account of the program that calls itself name.
func (s *Service) Client(name string) *Client {
	name = strings.ToValidUTF8(name[:min(len(name), maxClientNameBytes)], "?")
	if name == "" {
		name = "unknown"
	}
	c := &s.clients
	c.mu.RLock()
	known := c.byName[name]
	c.mu.RUnlock()
	if known != nil {
		return known
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byName[name] == nil {
		name = strings.Clone(name)
		if len(c.byName) == maxClients {
			return &Client{name: name, label: "other", vector: c.issued}
		}
		if c.byName == nil {
			c.byName = map[string]*Client{}
		}
		c.byName[name] = &Client{name: name, label: printable(name), vector: c.issued}
	}
	return c.byName[name]
}

// printable keeps a name from driving the terminal of whoever reads /metrics.
func printable(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return '?'
	}, name)
}
