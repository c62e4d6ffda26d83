package daemon

import (
	"crypto/tls"
	"errors"
	"net"
	"strings"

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
	Pin workerid.Choice
}

// Parts says which stores a daemon would open.
func (c Config) Parts() backend.Parts { return c.parts() }

// Check refuses what [Run] would refuse before it asks a store. It shows onTLS the listeners' settings.
func (c Config) Check(onTLS func(owner string, settings *tls.Config)) (Member, error) {
	log := hclog.NewNullLogger()
	if err := errors.Join(c.validate(), cluster.CheckName("cluster name", c.Backend.Cluster)); err != nil {
		return Member{}, err
	}
	// A running daemon may have the real ports, and one that is starting must find them free.
	network := c.Network
	network.HTTP, network.Redis = onAnyPort(network.HTTP), onAnyPort(network.Redis)
	listeners, err := listen(network, c.Backend.UsesDirectory(c.parts()) && !c.Standalone, nil, log)
	if err != nil {
		return Member{}, errors.New(strings.NewReplacer("--listen "+network.HTTP, "--listen "+c.Network.HTTP,
			"--redis-listen "+network.Redis, "--redis-listen "+c.Network.Redis).Replace(err.Error()))
	}
	listeners.close()
	if listeners.tls != nil {
		onTLS(c.Network.TLS.Cert, listeners.tls)
	}
	if c.NoSnowflake {
		return Member{}, nil
	}
	m, err := newMembership(c, new(backend.Backend), listeners.advertised(), log)
	if err != nil {
		return Member{}, err
	}
	if err := node.Check(append(m.fixed, node.WithName(m.source.Name))...); err != nil {
		return Member{}, err
	}
	return Member{Name: m.source.Name, Pin: m.pin}, nil
}

// onAnyPort leaves an address that is not valid as it is.
func onAnyPort(address string) string {
	host, port, err := net.SplitHostPort(address)
	if _, portErr := net.LookupPort("tcp", port); err != nil || portErr != nil {
		return address
	}
	return net.JoinHostPort(host, "0")
}
