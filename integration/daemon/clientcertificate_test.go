package daemon_test

import (
	"fmt"
	"net/http"
	"net/url"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// A server takes only its own authority's certificates, so a request shows which one the daemon presented.
func TestNewConnectionsToAStoreUseTheNewClientCertificate(t *testing.T) {
	t.Parallel()
	type store func(*testing.T, mount) (*testbed.Certs, *testbed.Proxy, []string)
	for name, open := range map[string]store{
		"zookeeper": func(t *testing.T, m mount) (*testbed.Certs, *testbed.Proxy, []string) {
			server := shared.Server(t)
			proxy := fixture.Proxy(t, server.TLSAddr())
			return server.Certs(), proxy, []string{
				"--zk", proxy.Addr() + newChroot(), "--zk-tls-ca", server.Certs().CAFile, "--zk-tls-cert", m.path("tls.crt"), "--zk-tls-key", m.path("tls.key"),
			}
		},
		"redis": func(t *testing.T, m mount) (*testbed.Certs, *testbed.Proxy, []string) {
			server := fixture.Redis(t, testbed.ServerConfig{TLS: testbed.MutualTLS})
			proxy := fixture.Proxy(t, server.Addr())
			files := url.Values{"tls-ca": {server.Certs().CAFile}, "tls-cert": {m.path("tls.crt")}, "tls-key": {m.path("tls.key")}}
			return server.Certs(), proxy, []string{"--store", fmt.Sprintf("rediss://%s?%s", proxy.Addr(), files.Encode())}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sh, secrets := newShell(t), newMount(t)
			trusted, proxy, flags := open(t, secrets)
			secrets.publish("", trusted.ClientCertFile, trusted.ClientKeyFile)
			sh.ok(append([]string{"segment", "create", "orders"}, flags...)...)
			d := sh.serve(append(flags, "--no-snowflake", "--segment-strict")...)
			d.body("/v1/segment/orders")

			strangers := fixture.Certs(t)
			secrets.publish("", strangers.ClientCertFile, strangers.ClientKeyFile)
			require.NoError(t, d.Signal(syscall.SIGHUP))
			d.awaitLog("using a new certificate")
			proxy.DropConnections()
			for range 2 { // the first may only have met the dropped connection
				status, body := d.get("/v1/segment/orders")
				require.NotEqual(t, http.StatusOK, status, body)
			}

			secrets.publish("", trusted.ClientCertFile, trusted.ClientKeyFile)
			d.await("/v1/segment/orders", http.StatusOK, "")
		})
	}
}
