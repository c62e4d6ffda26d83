package testbed_test

import (
	"net/url"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// caller is how a server's own command-line client presents itself.
type caller struct {
	url        *url.URL
	password   string
	certs      *testbed.Certs // nil for no TLS
	clientCert bool
}

// tlsFlags names the certificate files to a client that has these three flags.
func (c caller) tlsFlags(ca, cert, key string) []string {
	if c.certs == nil {
		return nil
	}
	flags := []string{ca, c.certs.CAFile}
	if c.clientCert {
		flags = append(flags, cert, c.certs.ClientCertFile, key, c.certs.ClientKeyFile)
	}
	return flags
}

type serverKind struct {
	start       func(testing.TB, testbed.ServerConfig) *testbed.Server
	client      string
	args        func(caller) []string
	write, read []string
	setting     string
	show        []string // prints the 77 of the setting
}

func serverKinds() map[string]serverKind {
	return map[string]serverKind{
		"mariadb": {
			start: fixture.MariaDB, client: "mariadb",
			args: func(c caller) []string {
				args := []string{"--no-defaults", "-h", c.url.Hostname(), "-P", c.url.Port(), "-u", c.url.User.Username(), "--password=" + c.password, "-D", c.url.Path[1:]}
				return append(args, c.tlsFlags("--ssl-ca", "--ssl-cert", "--ssl-key")...)
			},
			write: []string{"-e", "CREATE TABLE t AS SELECT 'kept' AS v"}, read: []string{"-e", "SELECT v FROM t"},
			setting: "max-connections=77", show: []string{"-e", "SELECT @@max_connections"},
		},
		"postgres": {
			start: fixture.Postgres, client: "psql",
			args: func(c caller) []string {
				target, query := *c.url, c.url.Query()
				if c.certs == nil {
					query.Set("sslmode", "disable")
				}
				if !c.clientCert {
					query.Del("sslcert")
					query.Del("sslkey")
				}
				target.User, target.RawQuery = url.UserPassword(c.url.User.Username(), c.password), query.Encode()
				return []string{"-X", "-w", "-d", target.String()}
			},
			write: []string{"-c", "CREATE TABLE t AS SELECT 'kept' AS v"}, read: []string{"-c", "SELECT v FROM t"},
			setting: "max_connections=77", show: []string{"-c", "SHOW max_connections"},
		},
		"redis": {
			start: fixture.Redis, client: "redis-cli",
			args: func(c caller) []string {
				args := []string{"-e", "-h", c.url.Hostname(), "-p", c.url.Port()}
				if c.password != "" {
					args = append(args, "-a", c.password)
				}
				if c.certs != nil {
					args = append(args, "--tls")
				}
				return append(args, c.tlsFlags("--cacert", "--cert", "--key")...)
			},
			write: []string{"SET", "k", "kept"}, read: []string{"GET", "k"},
			setting: "maxclients=77", show: []string{"CONFIG", "GET", "maxclients"},
		},
		"etcd": {
			start: fixture.Etcd, client: "etcdctl",
			args: func(c caller) []string {
				args := []string{"--endpoints", c.url.Host}
				if c.password != "" {
					args = append(args, "--user", c.url.User.Username(), "--password", c.password)
				}
				return append(args, c.tlsFlags("--cacert", "--cert", "--key")...)
			},
			write: []string{"put", "k", "kept"}, read: []string{"get", "k"},
			setting: "advertise-client-urls=http://localhost:77", show: []string{"member", "list"},
		},
	}
}

func (k serverKind) run(t *testing.T, c caller, command []string) fixture.Result {
	t.Helper()
	if _, err := exec.LookPath(k.client); err != nil {
		fixture.Must(t, &testbed.MissingError{What: k.client, Setup: "scripts/test.sh"})
	}
	return fixture.Run(t, exec.Command(k.client, append(k.args(c), command...)...))
}

func (k serverKind) output(t *testing.T, c caller, command []string) string {
	t.Helper()
	result := k.run(t, c, command)
	require.Zero(t, result.ExitCode, result.Stderr)
	return result.Stdout
}

func callerOf(t *testing.T, server *testbed.Server) caller {
	t.Helper()
	parsed, err := url.Parse(server.URL())
	require.NoError(t, err)
	password, _ := parsed.User.Password()
	return caller{url: parsed, password: password, certs: server.Certs()}
}

func eachServerKind(t *testing.T, test func(*testing.T, serverKind)) {
	t.Helper()
	t.Parallel()
	for name, kind := range serverKinds() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, kind)
		})
	}
}

func TestServerKeepsAWriteAcrossACrashAndSpeaksOnlyTLS(t *testing.T) {
	eachServerKind(t, func(t *testing.T, kind serverKind) {
		server := kind.start(t, testbed.ServerConfig{TLS: testbed.ServerTLS, Settings: []string{kind.setting}})
		c := callerOf(t, server)
		require.Regexp(t, `\b77\b`, kind.output(t, c, kind.show))
		kind.output(t, c, kind.write)

		require.NoError(t, server.Kill(t.Context()))
		requireRefused(t, server.Addr())
		require.NoError(t, server.Start(t.Context()))
		require.Contains(t, kind.output(t, c, kind.read), "kept")

		c.certs = nil
		if kind.client == "mariadb" {
			kind.read = append(kind.read, "--skip-ssl")
		}
		require.NotZero(t, kind.run(t, c, kind.read).ExitCode)
	})
}

func TestServerDemandsPasswordAndCertificate(t *testing.T) {
	eachServerKind(t, func(t *testing.T, kind serverKind) {
		c := callerOf(t, kind.start(t, testbed.ServerConfig{TLS: testbed.MutualTLS, Password: `p@ss 'w\ord:/é`}))
		c.clientCert = true
		kind.output(t, c, kind.write)
		require.Contains(t, kind.output(t, c, kind.read), "kept")

		wrongPassword, noCertificate := c, c
		wrongPassword.password, noCertificate.clientCert = "wrong", false
		require.NotZero(t, kind.run(t, wrongPassword, kind.read).ExitCode)
		require.NotZero(t, kind.run(t, noCertificate, kind.read).ExitCode)
	})
}
