package java

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const token = "the-token-of-the-java-tests"

// cluster is the daemons that RealDaemonsTest.java expects, on one ZooKeeper.
type cluster struct {
	steady, secure, rotating, killed, frozen daemon
	// tokenFile is that of rotating.
	tokenFile string
	certs     *testbed.Certs
}

type daemon struct {
	url string
	pid int
}

func startCluster(t *testing.T) cluster {
	t.Helper()
	zk := fixture.ZooKeeper(t, testbed.ZKConfig{}).Addr()
	certs := fixture.Certs(t)
	tokenFile := filepath.Join(t.TempDir(), "tokens")
	require.NoError(t, os.WriteFile(tokenFile, []byte(token), 0o600))
	start := func(name string, flags ...string) daemon {
		cmd := fixture.Sfnode(t, append([]string{"serve", "--zk", zk, "--name", name, "--listen", "127.0.0.1:0", "--segment-strict"}, flags...)...)
		started := fixture.Daemon(t, cmd)
		started.TLS = certs.ClientConfig()
		fixture.Await(t, started, "/readyz")
		return daemon{url: started.URL, pid: cmd.Process.Pid}
	}
	c := cluster{
		steady:    start("steady"),
		secure:    start("secure", "--token", token, "--tls-cert", certs.ServerCertFile, "--tls-key", certs.ServerKeyFile),
		rotating:  start("rotating", "--token-file", tokenFile),
		killed:    start("killed"),
		frozen:    start("frozen"),
		certs:     certs,
		tokenFile: tokenFile,
	}
	for _, counter := range [][2]string{{"segment", "orders"}, {"segment", "订单 a/b+c?%.."}, {"sequence", "invoices"}} {
		fixture.Output(t, fixture.Sfnode(t, counter[0], "create", counter[1], "--zk", zk))
	}
	return c
}

// properties describes the cluster to a JVM.
func (c cluster) properties() []string {
	properties := []string{"-Dsfnode.token=" + token, "-Dsfnode.ca=" + c.certs.CAFile, "-Dsfnode.rotating.tokens=" + c.tokenFile}
	for name, d := range map[string]daemon{"steady": c.steady, "secure": c.secure, "rotating": c.rotating, "killed": c.killed, "frozen": c.frozen} {
		properties = append(properties, fmt.Sprintf("-Dsfnode.%s.url=%s", name, d.url), fmt.Sprintf("-Dsfnode.%s.pid=%d", name, d.pid))
	}
	return properties
}

// loneDaemon starts ZooKeeper and one daemon, with the segment "orders" and the sequence "invoices".
func loneDaemon(t *testing.T, flags ...string) (zk, url string) {
	t.Helper()
	zk = fixture.ZooKeeper(t, testbed.ZKConfig{}).Addr()
	started := fixture.Daemon(t, fixture.Sfnode(t, append([]string{"serve", "--zk", zk, "--listen", "127.0.0.1:0"}, flags...)...))
	fixture.Await(t, started, "/readyz")
	fixture.Output(t, fixture.Sfnode(t, "segment", "create", "orders", "--zk", zk))
	fixture.Output(t, fixture.Sfnode(t, "sequence", "create", "invoices", "--zk", zk))
	return zk, started.URL
}
