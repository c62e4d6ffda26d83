//go:build unix

package java

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

func TestNodeLogsInThroughJAAS(t *testing.T) {
	t.Parallel()
	built(t)
	server := fixture.ZooKeeper(t, testbed.ZKConfig{
		Backend:    testbed.Local, // a container could not read the JAAS file
		Settings:   []string{"authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider"},
		Properties: []string{jaas(t, "Server", `user_ids="secret"`)},
	})
	for name, client := range map[string]struct {
		classPath []string
		java      func(*testing.T) jdk
		flags     []string
	}{
		"AloneAndWithTheDefaultACL":   {nodeClassPath(t), java8, nil},
		"BesideTheApplicationsClient": {built(t).testClassPath(t, nodeArtifact), systemJava, []string{"--zk-acl=sasl:ids:cdrwa,world:anyone:r"}},
	} {
		t.Run(name, func(t *testing.T) {
			login := func(password string) []string {
				return client.java(t).standIn(client.classPath, "-D"+jaas(t, "Client", `username="ids" password="`+password+`"`))
			}
			c := newMixedCluster(t, server.Addr(), 2)
			member := c.start("member", login("secret"), append(client.flags, shortBudget)...)
			c.AwaitIssuing(member)
			_, err := fixture.Conn(t, server.Addr()).Set("/sfnode/"+c.Cluster, nil, -1)
			require.ErrorIs(t, err, zk.ErrNoAuth)

			// A new session logs in again.
			require.NoError(t, member.Network[0].DropReply(testbed.OpSetData, "/workers/").Wait(fixture.Context(t)))
			c.awaitOutput(member, "being renewed again")

			stranger := c.start("stranger", login("wrong"), client.flags...)
			c.AwaitRefusal(stranger, "refused")
			require.ErrorContains(t, stranger.Probe(fixture.Context(t)), "JAAS")
		})
	}
}

// jaas returns the system property for a DIGEST-MD5 login.
func jaas(t *testing.T, section, options string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "jaas.conf")
	text := fmt.Sprintf("%s { org.apache.zookeeper.server.auth.DigestLoginModule required %s; };", section, options)
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	return "java.security.auth.login.config=" + file
}

func TestNodeSpeaksMutualTLS(t *testing.T) {
	t.Parallel()
	classPath := nodeClassPath(t)
	server := fixture.ZooKeeper(t, testbed.ZKConfig{TLS: testbed.MutualTLS})
	certs := server.Certs()
	keyStore := filepath.Join(t.TempDir(), "client.pem")
	require.NoError(t, os.WriteFile(keyStore, []byte(fixture.Read(t, certs.ClientKeyFile)+fixture.Read(t, certs.ClientCertFile)), 0o600))

	c := newMixedCluster(t, server.TLSAddr(), 1)
	member := c.start("member", systemJava(t).standIn(classPath,
		"-Dzookeeper.client.secure=true", "-Dzookeeper.clientCnxnSocket=org.apache.zookeeper.ClientCnxnSocketNetty",
		"-Dzookeeper.ssl.protocol=TLSv1.2", // all that a 3.8.0 server speaks
		"-Dzookeeper.ssl.keyStore.location="+keyStore, "-Dzookeeper.ssl.trustStore.location="+certs.CAFile))
	c.AwaitIssuing(member)
	member.Network.Cut()
	c.awaitOutput(member, "cannot reach the store")
	require.NoError(t, member.Network.Heal())
	c.awaitOutput(member, "being renewed again")
	require.NoError(t, member.Stop(fixture.Context(t)))
}
