package service

import (
	"cmp"
	"strings"
	"sync"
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
	name string
	// issued makes a counter on first use, so that a client has no series for modes that it never calls.
	issued [modeCount]func() prometheus.Counter
}

type clients struct {
	mu     sync.Mutex
	byName map[string]*Client
}

// Client returns the account of the program that calls itself name. Protocols keep it for their connection.
func (s *Service) Client(name string) *Client {
	name = cmp.Or(strings.ToValidUTF8(name[:min(len(name), maxClientNameBytes)], "?"), "unknown")
	s.clients.mu.Lock()
	defer s.clients.mu.Unlock()
	if known := s.clients.byName[name]; known != nil {
		return known
	}
	client, label := &Client{name: strings.Clone(name)}, "other"
	if len(s.clients.byName) < maxClients {
		s.clients.byName[client.name], label = client, printable(client.name)
	}
	for mode := range modeCount {
		client.issued[mode] = sync.OnceValue(func() prometheus.Counter { return s.metrics.issued.WithLabelValues(mode.String(), label) })
	}
	return client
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
