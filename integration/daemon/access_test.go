package daemon_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

func TestTLSAndTheTokenGuardBothProtocols(t *testing.T) {
	t.Parallel()
	certs, sh := fixture.Certs(t), newShell(t)
	sh.ok("segment", "create", "orders")
	stranger := sh.start(withRedis, "--log-level", "trace", "--token-file", saved(t, "\ufeff"+password+"\r\n"),
		"--tls-cert", certs.ServerCertFile, "--tls-key", certs.ServerKeyFile)
	stranger.tls = certs.ClientConfig()
	stranger.await("/readyz", http.StatusOK, "")
	stranger.body("/healthz")
	require.Equal(t, "ready\n", sh.ok("ready", stranger.url))

	known, mistaken, inTheClear := stranger, stranger, stranger
	known.token, mistaken.token = password, password+"x"
	inTheClear.token, inTheClear.tls, inTheClear.url = password, nil, "http://"+known.httpAddr()
	for _, path := range []string{"/", "/v1/id", "/v1/segment/orders", "/api/segment/get/orders", "/v1/status", "/metrics"} {
		stranger.await(path, http.StatusUnauthorized, `"code":"unauthorized"`)
		mistaken.await(path, http.StatusUnauthorized, `"code":"unauthorized"`)
	}
	require.EqualValues(t, 12, known.metric("sfnode_unauthorized_total"))
	inTheClear.await("/v1/segment/orders", http.StatusBadRequest, "HTTPS")
	require.Error(t, inTheClear.redisClient().Incr(t.Context(), "segment:orders").Err())
	require.ErrorContains(t, mistaken.redisClient().Incr(t.Context(), "segment:orders").Err(), "WRONGPASS")
	require.Contains(t, known.redisCLI("--tls", "--cacert", certs.CAFile, "INCR", "segment:orders"), "NOAUTH")

	require.Equal(t, "1", known.body("/v1/segment/orders"))
	require.EqualValues(t, 2, known.redisClient().Incr(t.Context(), "segment:orders").Val())
	require.Equal(t, "3", known.redisCLI("--tls", "--cacert", certs.CAFile, "--user", "default", "--pass", password, "INCR", "segment:orders"))
	known.stop()
	require.NotContains(t, known.Output(), password)
}

func TestBadTLSSettingsAreNamed(t *testing.T) {
	t.Parallel()
	certs, sh := fixture.Certs(t), newShell(t)
	sh.fails("go together", "serve", "--tls-cert", certs.ServerCertFile)
	sh.fails("does not match", "serve", "--tls-cert", certs.ServerCertFile, "--tls-key", certs.ClientKeyFile)
}
