//go:build unix

package java

import (
	"strings"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/faults/fleet"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

func TestGoAndJavaNodesOfSeveralHostsShareAClusterUnderKerberos(t *testing.T) {
	t.Parallel()
	classPath := nodeClassPath(t)
	kdc, server := fixture.KDC(t, testbed.NoTLS, "sfnode/h1", "sfnode/h2", "sfnode/h3")
	c := newMixedCluster(t, server.Addr(), 3)
	asGo := func(host string) []string {
		return []string{"env", "KRB5_CONFIG=" + kdc.Krb5Conf(), "SFNODE_ZK_KEYTAB=" + kdc.Keytab("sfnode/"+host), fixture.Sfnode(t).Path}
	}
	properties, err := kdc.JAAS("Client", "sfnode/h2")
	require.NoError(t, err)
	asJava := systemJava(t).standIn(classPath, "-D"+properties[0], "-D"+properties[1], "-Dzookeeper.server.principal=zookeeper/localhost")
	administer := func(args ...string) (exitCode int, output string) {
		cmd := fixture.Sfnode(t, append(args, "--zk", server.Addr(), "--cluster", c.Cluster, "--zk-keytab", kdc.Keytab("sfnode/h1"), "--zk-principal", "sfnode/h1")...)
		cmd.Env = append(cmd.Env, "KRB5_CONFIG="+kdc.Krb5Conf())
		result := fixture.Run(t, cmd)
		return result.ExitCode, result.Stdout + result.Stderr
	}
	allow := func(host string) string { return "--allow=sasl:sfnode/" + host + "@" + testbed.Realm }

	first := c.start("h1", asGo("h1"))
	c.AwaitIssuing(first)
	java := c.start("h2", asJava)
	c.AwaitIssuing(java)
	c.awaitOutput(first, "anyone can change")
	c.awaitOutput(java, "anyone can change")

	code, output := administer("cluster", "acl")
	require.Equal(t, 1, code, output)
	require.Contains(t, output, `"h2" (sasl:sfnode/h2@`+testbed.Realm+")")
	code, output = administer("cluster", "acl", allow("h2"), allow("h3"))
	require.Zero(t, code, output)
	for _, kind := range []string{"segment", "sequence"} {
		code, output = administer(kind, "create", "orders")
		require.Zero(t, code, output)
	}

	// Each new node creates a record under its name, and one of them that of the last worker ID.
	failures := first.Stats().Errors
	require.NoError(t, java.Stop(fixture.Context(t)))
	later := []*fleet.Daemon{c.start("h2-again", asJava), c.start("h3", asGo("h3"))}
	c.AwaitIssuing(append(later, first)...)
	assert.Equal(t, failures, first.Stats().Errors, first.Stats().LastError)

	stranger, top := fixture.Conn(t, server.Addr()), "/sfnode/"+c.Cluster
	want, _, err := stranger.GetACL(top)
	require.NoError(t, err)
	require.Len(t, want, 4)
	for _, znode := range strings.Fields("/workers/0 /workers/1 /workers/2 /nodes/h2-again /nodes/h3 /segments/orders /sequences/orders") {
		var acl []zk.ACL
		fixture.Eventually(t, func() (err error) {
			acl, _, err = stranger.GetACL(top + znode)
			return err
		})
		assert.Equal(t, want, acl, znode)
		_, err = stranger.Set(top+znode, nil, -1)
		assert.ErrorIs(t, err, zk.ErrNoAuth, znode)
	}
}
