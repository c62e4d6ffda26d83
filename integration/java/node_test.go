package java

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const (
	nodeArtifact = "sfnode-node"
	nodePackage  = "io.github.sfnode.sfnode.node"

	// The newest ZooKeeper client is the one in the node's pom.
	oldestClient = "3.4.6"
	middleClient = "3.6.4"
	newestClient = ""
)

// TestNodeUnitTests pairs the oldest Java with the oldest client, and the newest with the newest.
func TestNodeUnitTests(t *testing.T) {
	t.Parallel()
	built(t)
	server := "-Dsfnode.zookeeper=" + fixture.ZooKeeper(t, testbed.ZKConfig{}).Addr()
	t.Run("Java8", func(t *testing.T) {
		t.Parallel()
		// The last class path on a command line counts.
		java8(t).junit(t, "node", nodeArtifact, server, "-cp", joinPath(nodeClassPath(t, oldestClient)))
	})
	t.Run("SystemJava", func(t *testing.T) {
		t.Parallel()
		systemJava(t).junit(t, "node", nodeArtifact, server)
	})
}

// nodeClassPath returns the node and its tests, with a version of the ZooKeeper client.
func nodeClassPath(t *testing.T, client string) []string {
	t.Helper()
	classPath := built(t).testClassPath(t, nodeArtifact)
	if client == newestClient {
		return classPath
	}
	jars, err := otherClients()
	fixture.Must(t, err)
	classPath = slices.DeleteFunc(classPath, func(jar string) bool { return strings.HasPrefix(filepath.Base(jar), "zookeeper-") })
	for _, jar := range jars {
		if strings.HasSuffix(jar, "-"+client+".jar") || strings.HasPrefix(filepath.Base(jar), "log4j") {
			classPath = append(classPath, jar)
		}
	}
	return classPath
}

var otherClients = sync.OnceValues(func() ([]string, error) {
	dir := filepath.Join(scratch, "zookeeper-clients")
	err := runMaven(exec.Command("mvn", "--batch-mode", "-f", "testdata/zookeeper-clients.xml", "dependency:copy",
		"-DoutputDirectory="+dir, "-Doldest="+oldestClient, "-Dmiddle="+middleClient))
	if err != nil {
		return nil, err
	}
	return filepath.Glob(filepath.Join(dir, "*.jar"))
})

// standIn returns a program that takes the place of sfnode in a fleet. The options go to the JVM.
func (j jdk) standIn(classPath []string, options ...string) []string {
	return j.command(classPath, slices.Concat([]string{"-Xmx64m"}, options, []string{nodePackage + ".StandIn"})...).Args
}
