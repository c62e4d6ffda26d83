package daemon_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const (
	password    = "hunter2"
	credentials = "digest:app:" + password
)

func saved(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "saved")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestCredentialsComeFromAFlagAVariableOrAFile(t *testing.T) {
	t.Parallel()
	sh := newZooKeeperShell(t).with("SFNODE_LOG_LEVEL=trace")
	sh.ok("cluster", "init", "--zk-auth", credentials)
	sh.fails("no credentials were given", "serve")

	for _, d := range []daemon{
		sh.serve("--zk-auth", credentials),
		sh.with("SFNODE_ZK_AUTH=" + credentials).serve(),
		sh.serve("--zk-auth-file", saved(t, "\ufeff"+credentials+"\r\n")),
		sh.with("SFNODE_ZK_AUTH_FILE=" + saved(t, credentials)).serve(),
	} {
		d.id()
		_, metrics := d.get("/metrics")
		status := sh.ok("cluster", "status")
		d.stop()
		require.NotContains(t, d.Output()+metrics+status, password)
	}
}

func TestMistakesWithCredentialsNeverPrintThem(t *testing.T) {
	t.Parallel()
	sh := newZooKeeperShell(t).with("SFNODE_LOG_LEVEL=trace")
	sh.ok("cluster", "init", "--zk-auth", credentials)
	for _, said := range []string{
		sh.fails("credentials are probably wrong", "serve", "--zk-auth", credentials+"x"),
		sh.fails("credentials are probably wrong", "cluster", "fence", "--zk-auth", credentials+"x"),
		sh.fails("digest:user:password", "serve", "--zk-auth", "app:"+password),
		sh.fails("--zk-auth-file", "serve", "--zk-auth-file", credentials),
		sh.fails("exactly one line", "serve", "--zk-auth-file", saved(t, credentials+"\n"+credentials)),
		sh.fails("not both", "serve", "--zk-auth", credentials, "--zk-auth-file", saved(t, credentials)),
		sh.fails("--zk", "serve", "--zk", credentials),
		sh.fails("unknown flag", "serve", "--zk-auht="+credentials),
		sh.fails("unknown command", "serve", credentials),
		sh.fails("mysql://app:…@db", "serve", `mysql://app:"`+password+"@db/ids"),
		sh.fails("unknown shorthand", "serve", "-store=mysql://app:"+password+"@db/ids"),
		newShell(t).fails("no --zk", "serve", "--zk-auth", credentials),
		sh.with("SFNODE_ZK_AUTH="+credentials).ok("serve", "--help"),
	} {
		require.NotContains(t, said, password)
	}
}

func TestMutualTLSFromFlags(t *testing.T) {
	t.Parallel()
	certs := shared.Server(t).Certs()
	sh := newShell(t).with("SFNODE_ZK=" + shared.Server(t).TLSAddr() + newChroot())
	sh.serve("--zk-tls-ca", certs.CAFile, "--zk-tls-cert", certs.ClientCertFile, "--zk-tls-key", certs.ClientKeyFile).id()

	sh.fails("client certificate", "serve", "--zk-tls-ca", certs.CAFile)
	sh.fails("check the CA", "serve", "--zk-tls-ca", fixture.Certs(t).CAFile)
	sh.fails("no PEM certificate", "serve", "--zk-tls-ca", saved(t, "\xfe\xed\xfe\xed"))
	sh.fails("go together", "serve", "--zk-tls-cert", certs.ClientCertFile)
}
