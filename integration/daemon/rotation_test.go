package daemon_test

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/sfnode/sfnode/integration/idcheck"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/snowflake"
)

const oldToken, newToken = "the-old-token", "the-new-token"

// mount is a directory that changes as Kubernetes changes a mounted Secret: each
// file is a link through ..data, and that one link is swapped.
type mount struct {
	t   *testing.T
	dir string
}

func newMount(t *testing.T) mount {
	m := mount{t, t.TempDir()}
	for _, name := range []string{"tokens", "tls.crt", "tls.key"} {
		require.NoError(t, os.Symlink(filepath.Join("..data", name), m.path(name)))
	}
	return m
}

func (m mount) path(name string) string { return filepath.Join(m.dir, name) }

func (m mount) publish(tokens, certFile, keyFile string) {
	version := m.path(".." + rand.Text())
	require.NoError(m.t, os.Mkdir(version, 0o700))
	for name, text := range map[string]string{"tokens": tokens, "tls.crt": fixture.Read(m.t, certFile), "tls.key": fixture.Read(m.t, keyFile)} {
		require.NoError(m.t, os.WriteFile(filepath.Join(version, name), []byte(text), 0o600))
	}
	require.NoError(m.t, os.Symlink(version, m.path("..next")))
	require.NoError(m.t, os.Rename(m.path("..next"), m.path("..data")))
}

// crowd is callers that take IDs until it is stopped, with the token of the moment.
type crowd struct {
	t       *testing.T
	token   atomic.Pointer[string]
	stopped atomic.Bool
	callers errgroup.Group
	calls   []*atomic.Int64
	checker *idcheck.Checker
}

func (c *crowd) add(name string, take func() (string, error)) {
	calls, stream := new(atomic.Int64), c.checker.Stream(name)
	c.calls = append(c.calls, calls)
	c.callers.Go(func() error {
		defer c.stopped.Store(true)
		for ; !c.stopped.Load(); time.Sleep(10 * time.Millisecond) { // the pause spares other tests
			text, err := take()
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			id, err := snowflake.ParseID(text)
			if err != nil {
				return fmt.Errorf("%s got %q: %w", name, text, err)
			}
			stream.Add(id)
			calls.Add(1)
		}
		return nil
	})
}

func (c *crowd) callOn(d daemon) {
	for _, reconnects := range []bool{false, true} {
		client := &http.Client{Timeout: fixture.Patience, Transport: &http.Transport{TLSClientConfig: d.tls, DisableKeepAlives: reconnects}}
		c.t.Cleanup(client.CloseIdleConnections)
		c.add(fmt.Sprint(d.url, " reconnects=", reconnects), func() (string, error) {
			request, err := http.NewRequest(http.MethodGet, d.url+"/v1/id", nil)
			if err != nil {
				return "", err
			}
			request.Header.Set("Authorization", "Bearer "+*c.token.Load())
			reply, err := client.Do(request)
			if err != nil {
				return "", err
			}
			defer reply.Body.Close()
			body, err := io.ReadAll(reply.Body)
			return string(body), err
		})
	}
	// Its open connection keeps the old token, so it relies on go-redis's usual retry.
	pool := redis.NewClient(&redis.Options{
		Addr: d.redisAddr(), TLSConfig: d.tls, DialTimeout: fixture.Patience, ReadTimeout: fixture.Patience,
		CredentialsProvider: func() (string, string) { return "", *c.token.Load() },
	})
	c.t.Cleanup(func() { _ = pool.Close() })
	c.add(d.redisAddr(), func() (string, error) { return pool.LPop(context.Background(), "snowflake").Result() })
}

// awaitCalls returns once each caller has made 10 more calls.
func (c *crowd) awaitCalls() {
	for _, calls := range c.calls {
		want := calls.Load() + 10
		require.Eventually(c.t, func() bool { return calls.Load() >= want || c.stopped.Load() }, fixture.Patience, 10*time.Millisecond)
	}
	if c.stopped.Load() {
		require.NoError(c.t, c.stop())
	}
}

func (c *crowd) stop() error {
	c.stopped.Store(true)
	return c.callers.Wait()
}

func (d daemon) requireCertificate(certs *testbed.Certs, file string) {
	d.t.Helper()
	for _, address := range []string{d.httpAddr(), d.redisAddr()} {
		conn, err := tls.Dial("tcp", address, certs.ClientConfig())
		require.NoError(d.t, err)
		leaf := conn.ConnectionState().PeerCertificates[0]
		_ = conn.Close()
		require.EqualValues(d.t, leaf.NotAfter.Unix(), d.metric(fmt.Sprintf("sfnode_certificate_expiry_timestamp_seconds{file=%q}", file)))
		require.EqualValues(d.t, leaf.NotBefore.Unix(), d.metric(fmt.Sprintf("sfnode_certificate_start_timestamp_seconds{file=%q}", file)))
	}
}

func TestTokensAndCertificatesRotateUnderLoad(t *testing.T) {
	t.Parallel()
	sh, secrets := newZooKeeperShell(t), newMount(t)
	first, second := fixture.Certs(t), fixture.Certs(t)
	trustsBoth := first.ClientConfig()
	trustsBoth.RootCAs = trustsBoth.RootCAs.Clone()
	require.True(t, trustsBoth.RootCAs.AppendCertsFromPEM([]byte(fixture.Read(t, second.CAFile))))
	secrets.publish(oldToken, first.ServerCertFile, first.ServerKeyFile)

	load := &crowd{t: t, checker: idcheck.New(snowflake.Twitter())}
	defer func() { _ = load.stop() }()
	load.token.Store(new(oldToken))
	daemons := make([]daemon, 2)
	for i := range daemons {
		d := sh.start(withRedis, "--name", fmt.Sprint("daemon-", i), "--log-level", "trace",
			"--token-file", secrets.path("tokens"), "--tls-cert", secrets.path("tls.crt"), "--tls-key", secrets.path("tls.key"))
		d.tls, d.token = trustsBoth, oldToken
		d.await("/readyz", http.StatusOK, "")
		d.requireCertificate(first, secrets.path("tls.crt"))
		load.callOn(d)
		daemons[i] = d
	}
	leftBehind := daemons[0].redisClient()
	require.NoError(t, leftBehind.Incr(t.Context(), "snowflake").Err())
	load.awaitCalls()

	// Bad files change nothing: no token, and a certificate whose key has not come yet.
	secrets.publish("\n", second.ServerCertFile, first.ServerKeyFile)
	for _, d := range daemons {
		d.awaitMetric("sfnode_secret_files_rejected", 2)
		d.requireCertificate(first, secrets.path("tls.crt"))
	}
	load.awaitCalls()

	secrets.publish(oldToken+"\n"+newToken+"\n", second.ServerCertFile, second.ServerKeyFile)
	for _, d := range daemons {
		d.awaitMetric("sfnode_secret_files_rejected", 0)
		d.requireCertificate(second, secrets.path("tls.crt"))
	}
	load.token.Store(new(newToken))
	load.awaitCalls()
	require.NoError(t, leftBehind.Incr(t.Context(), "snowflake").Err())

	secrets.publish(newToken, second.ServerCertFile, second.ServerKeyFile)
	for _, d := range daemons {
		d.await("/v1/id", http.StatusUnauthorized, "")
	}
	require.Error(t, leftBehind.Incr(t.Context(), "snowflake").Err())
	require.ErrorContains(t, leftBehind.Incr(t.Context(), "snowflake").Err(), "WRONGPASS")
	load.awaitCalls()

	require.NoError(t, load.stop())
	report := load.checker.Report()
	require.NoError(t, report.Err(240))
	require.Len(t, report.Workers, 2)
	t.Logf("%d calls", report.IDs)
	for _, d := range daemons {
		d.stop()
		require.Equal(t, 2, strings.Count(d.Output(), "cannot use a secret's file"), d.Output())
		for _, secret := range []string{oldToken, newToken, strings.Fields(fixture.Read(t, second.ServerKeyFile))[3]} {
			require.NotContains(t, d.Output(), secret)
		}
	}
}

func TestSIGHUPReopensTheAuditLog(t *testing.T) {
	t.Parallel()
	audit := filepath.Join(t.TempDir(), "audit.log")
	d := newShell(t).serve("--audit-log", audit)
	before := d.body("/v1/id")
	require.NoError(t, os.Rename(audit, audit+".1"))

	require.NoError(t, os.Mkdir(audit, 0o700))
	require.NoError(t, d.Signal(syscall.SIGHUP))
	d.awaitLog(`(?s)cannot reopen the audit log.*got SIGHUP`)
	meanwhile := d.body("/v1/id")

	require.NoError(t, os.Remove(audit))
	fixture.Eventually(t, func() error { // a line that took over 100 ms is written after its reply
		if !strings.Contains(fixture.Read(t, audit+".1"), meanwhile) {
			return fmt.Errorf("the old log lacks %s", meanwhile)
		}
		return nil
	})
	require.NoError(t, d.Signal(syscall.SIGHUP))
	d.awaitLog(`(?s)got SIGHUP.*got SIGHUP`)
	after := d.body("/v1/id")
	d.stop()
	require.Contains(t, fixture.Read(t, audit+".1"), before)
	require.Len(t, jsonLines[auditLine](t, fixture.Read(t, audit)), 1)
	require.Contains(t, fixture.Read(t, audit), after)
}
