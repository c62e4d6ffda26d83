package secured_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/coordinator"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/sequencezk"
	zkstore "github.com/sfnode/sfnode/store/zk"
)

func saved(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "saved")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// useCounters creates a counter and a sequence in the default cluster as one user, and draws from them as another.
func useCounters(t *testing.T, address string, creator, user coordinator.Config) {
	t.Helper()
	ctx, addresses := fixture.Context(t), []string{address}
	const sequence = "/sfnode/default/sequences/invoices"
	for i, config := range []coordinator.Config{creator, user} {
		counters, err := zkstore.OpenCounters(addresses, "default", zkstore.Config(config))
		require.NoError(t, err)
		defer counters.Close()
		options := []sequencezk.Option{sequencezk.WithZKAuth(config.Auth), sequencezk.WithZKKerberos(config.Kerberos)}
		if i == 0 {
			require.NoError(t, counters.Create(ctx, "orders", 1, 10))
			require.NoError(t, sequencezk.Create(addresses, sequence, options...))
			continue
		}
		_, err = counters.Advance(ctx, "orders", 10)
		require.NoError(t, err)
		invoices, err := sequencezk.Open(addresses, sequence, options...)
		require.NoError(t, err)
		defer invoices.Close()
		_, err = invoices.Next(ctx)
		require.NoError(t, err)
	}
}

// refuseLogin is refuse for a login that the server rejects. A 3.4 server only
// hangs up, as one that is stopping does, so the node names the cause and tries on.
func refuseLogin(t *testing.T, cause, address string, options ...node.Option) {
	t.Helper()
	if testbed.ZKBefore("3.5") {
		awaitCause(t, cause, address, options...)
	} else {
		refuse(t, cause, address, options...)
	}
}

func TestAnEnsembleThatDemandsSASL(t *testing.T) {
	t.Parallel()
	const ascii, latin1, chinese = secretMark + `: ,"`, secretMark + "é", secretMark + "é密码"
	jaas := fmt.Sprintf(`Server { org.apache.zookeeper.server.auth.DigestLoginModule required user_app=%q user_latin=%q user_chinese=%q; };`, ascii, latin1, chinese)
	server := fixture.ZooKeeper(t, testbed.ZKConfig{Backend: testbed.Local, TLS: testbed.ServerTLS, Properties: []string{
		"java.security.auth.login.config=" + saved(t, jaas),
		"zookeeper.sessionRequireClientSASLAuth=true",
		"zookeeper.fips-mode=false", // or 3.9.7 turns every DIGEST-MD5 login down
		"zookeeper.authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider",
	}})
	app := node.WithZKAuth("sasl:app:" + ascii)

	t.Run("RefusesOthers", func(t *testing.T) {
		t.Parallel()
		if testbed.ZKBefore("3.5") {
			fixture.NotApplicable(t, "ZooKeeper 3.4 cannot demand SASL")
		}
		refuse(t, "demands SASL", server.Addr())
		refuse(t, "demands SASL", server.Addr(), node.WithZKAuth(credentials))
	})
	t.Run("NamesAFailedLogin", func(t *testing.T) {
		t.Parallel()
		refuseLogin(t, "password is probably wrong", server.Addr(), node.WithZKAuth("sasl:app:"+secretMark))
		refuseLogin(t, "zookeeper.fips-mode=false", server.Addr(), node.WithZKAuth("sasl:app:"+secretMark))
		refuse(t, "it has no SASL", shared.Server(t).Addr()+newChroot(), app)
	})
	t.Run("ServesEveryKindOfIDToItsUserAlone", func(t *testing.T) {
		t.Parallel()
		address, config := server.Addr()+"/ids", coordinator.Config{Auth: "sasl:app:" + ascii}
		join(t, address, app)
		useCounters(t, address, config, config)
		for _, other := range []string{"sasl:latin:" + latin1, "sasl:chinese:" + chinese} {
			refuse(t, "the SASL login worked, but", address, node.WithZKAuth(other))
		}
		done, err := client(t, address, config.Auth).Protect(fixture.Context(t), "default", writers(t, "sasl:latin:"+latin1), nil)
		require.NoError(t, err)
		require.Equal(t, []string{"sasl:app", "sasl:latin"}, done.Writers, "a password must stay out of the ACL")
		join(t, address, node.WithZKAuth("sasl:latin:"+latin1))
	})
	t.Run("LogsInAgainOverTLS", func(t *testing.T) {
		t.Parallel()
		fixture.NeedZooKeeperSince(t, "3.5", "TLS")
		proxy := fixture.Proxy(t, server.TLSAddr())
		n := join(t, proxy.Addr()+newChroot(), app, node.WithZKTLS(server.Certs().ClientConfig()), node.WithOutageBudget(2*time.Second))
		proxy.DropConnections()
		awaitRenewal(t, n)
		require.GreaterOrEqual(t, proxy.Accepted(), 2, "the node did not reconnect")
	})
}
