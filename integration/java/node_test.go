package java

import (
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const (
	nodeArtifact = "sfnode-node"
	nodePackage  = "io.github.sfnode.sfnode.node"
)

// The tests pass ZooKeeper's types to the node's classes, so they run on those, and not on the jar that renames them.
func TestNodeUnitTests(t *testing.T) {
	t.Parallel()
	r := built(t)
	server := "-Dsfnode.zookeeper=" + fixture.ZooKeeper(t, testbed.ZKConfig{}).Addr()
	classPath := r.testClassPath(t, nodeArtifact)
	classPath[0] = filepath.Join(r.build, nodeArtifact, "classes")
	onEachJava(t, func(t *testing.T, java jdk) {
		java.junit(t, "node", nodeArtifact, server, "-cp", joinPath(classPath)) // the last class path counts
	})
}

// nodeClassPath returns the node's jar and its tests, without the libraries that the jar bundles.
func nodeClassPath(t *testing.T) []string {
	t.Helper()
	return slices.DeleteFunc(built(t).testClassPath(t, nodeArtifact), func(jar string) bool {
		return bundledJar.MatchString(filepath.Base(jar))
	})
}

var bundledJar = regexp.MustCompile(`^(zookeeper|netty|slf4j|commons-io)-`)

// standIn returns a program that takes the place of sfnode in a fleet. The options go to the JVM.
func (j jdk) standIn(classPath []string, options ...string) []string {
	return j.command(classPath, slices.Concat([]string{"-Xmx64m"}, options, []string{nodePackage + ".StandIn"})...).Args
}
