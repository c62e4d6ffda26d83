package daemon

import (
	"crypto/tls"
	"errors"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/workerid"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/node"
)

// Member is who a daemon would be in its cluster.
type Member struct {
	Name string
	// Pin is nil unless the worker ID is pinned.
	Pin      workerid.Choice
	Expected cluster.Expectation
}

// Check refuses what [Run] would refuse before it asks a store. It shows onTLS the listeners' settings.
func (c Config) Check(onTLS func(owner string, settings *tls.Config)) (Member, error) {
	log := hclog.NewNullLogger()
	if err := errors.Join(c.validate(), cluster.CheckName("cluster name", c.Backend.Cluster)); err != nil {
		return Member{}, err
	}
	listeners, err := c.prepare(nil, log)
	if err != nil {
		return Member{}, err
	}
	for _, address := range listeners.wanted { // a running daemon may have the real ports, and one that is starting must find them free
		address.Port = 0
	}
	if err := listeners.bind(); err != nil {
		return Member{}, err
	}
	listeners.close()
	if listeners.tls != nil {
		onTLS(c.Network.TLS.Cert, listeners.tls)
	}
	if c.NoSnowflake {
		return Member{Expected: cluster.Expectation{NoCreate: c.Backend.NoCreate}}, nil
	}
	m, err := newMembership(c, new(backend.Backend), listeners.advertised(), log)
	if err != nil {
		return Member{}, err
	}
	if err := node.Check(append(m.fixed, node.WithName(m.name))...); err != nil {
		return Member{}, err
	}
	return Member{Name: m.name, Pin: m.pin, Expected: m.expected}, nil
}
