package secured_test

import (
	"crypto/tls"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/node"
)

func TestTLS(t *testing.T) {
	t.Parallel()
	fixture.NeedZooKeeperSince(t, "3.5", "TLS")
	server, root := shared.Server(t), newChroot()
	proxy := fixture.Proxy(t, server.TLSAddr())
	n := join(t, proxy.Addr()+root, node.WithZKTLS(server.Certs().ClientConfig()), node.WithZKAuth(credentials), node.WithOutageBudget(2*time.Second))
	proxy.DropConnections()
	awaitRenewal(t, n)
	require.GreaterOrEqual(t, proxy.Accepted(), 2, "the node did not reconnect")
}

func TestAServerThatIsNotTrustedIsRefused(t *testing.T) {
	t.Parallel()
	fixture.NeedZooKeeperSince(t, "3.5", "TLS")
	server := shared.Server(t)
	otherName := server.Certs().ClientConfig()
	otherName.ServerName = "other.test"
	for _, config := range []*tls.Config{fixture.Certs(t).ClientConfig(), otherName} {
		refuse(t, "check the CA and the host name", server.TLSAddr(), node.WithZKTLS(config), node.WithZKAuth(credentials))
	}
}

func TestMixingUpThePlainAndTheTLSPortNamesTLS(t *testing.T) {
	t.Parallel()
	fixture.NeedZooKeeperSince(t, "3.5", "TLS")
	server := shared.Server(t)
	awaitCause(t, "needs TLS", server.TLSAddr())
	awaitCause(t, "no TLS", server.Addr(), node.WithZKTLS(server.Certs().ClientConfig()))
}

func TestMutualTLS(t *testing.T) {
	t.Parallel()
	fixture.NeedZooKeeperSince(t, "3.5", "TLS")
	server := fixture.ZooKeeper(t, testbed.ZKConfig{TLS: testbed.MutualTLS})
	join(t, server.TLSAddr(), node.WithZKTLS(server.Certs().MutualConfig()))
	join(t, server.TLSAddr()+"/digest", node.WithZKTLS(server.Certs().MutualConfig()), node.WithZKAuth(credentials))

	foreign := server.Certs().ClientConfig()
	foreign.Certificates = fixture.Certs(t).MutualConfig().Certificates
	for _, config := range []*tls.Config{server.Certs().ClientConfig(), foreign} {
		refuse(t, "client certificate", server.TLSAddr(), node.WithZKTLS(config))
	}
}
