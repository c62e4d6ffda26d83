package java

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const clientArtifact = "sfnode-client"

// Java 8 and later Javas each load their own HTTP code from the jar.
func TestClient(t *testing.T) {
	t.Parallel()
	built(t)
	onEachJava(t, func(t *testing.T, java jdk) {
		java.junit(t, "client", clientArtifact, startCluster(t).properties()...)
	})
}

func TestThroughputPrintsARate(t *testing.T) {
	t.Parallel()
	java, jar := systemJava(t), built(t).jar(clientArtifact)
	_, url := loneDaemon(t)
	printed := output(t, java.command([]string{jar}, javaDir+"/client/bench/Throughput.java", url, "2", "1"))
	require.Regexp(t, `^[1-9]\d* IDs/s\n$`, printed)
}
