package zkclient

import (
	"slices"

	"github.com/hashicorp/go-hclog"
)

// LargeRequestBytes is the send buffer that a batch of sequence IDs needs: a
// quarter of what a server takes by default.
const LargeRequestBytes = 256 << 10

// Shared is one session for several stores of a process.
//
// The public packages take no Client, but each hands its logger on to [New]. So
// Shared is a logger: a Client that is given it, with the same servers,
// credentials and TLS settings, borrows the session and opens none of its own.
type Shared struct {
	hclog.Logger
	owner *Client
}

// Share checks config, and does no I/O.
func Share(config Config) (*Shared, error) {
	config.MaxRequestBytes = LargeRequestBytes
	owner, err := New(config)
	if err != nil {
		return nil, err
	}
	return &Shared{Logger: owner.config.Logger, owner: owner}, nil
}

// Close ends the session. Closing a borrower does not.
func (s *Shared) Close() error {
	s.owner.Close()
	return nil
}

// borrow returns the shared connection that config names, or nil.
func borrow(config Config, servers []string) *connection {
	shared, ok := config.Logger.(*Shared)
	if !ok {
		return nil
	}
	c := shared.owner.connection
	sameServers := slices.Equal(slices.Sorted(slices.Values(servers)), slices.Sorted(slices.Values(c.servers)))
	if !sameServers || config.Auth != c.config.Auth || config.Kerberos != c.config.Kerberos || config.TLS != c.config.TLS {
		return nil
	}
	return c
}
