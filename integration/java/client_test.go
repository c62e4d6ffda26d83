package java

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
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

func TestProgramsOfTheClient(t *testing.T) {
	t.Parallel()
	java, jar := systemJava(t), built(t).jar(clientArtifact)
	_, url := loneDaemon(t)
	t.Run("OfTheDocs", func(t *testing.T) { runExampleOfTheDocs(t, java, jar, url) })
	t.Run("OfTheLastRelease", func(t *testing.T) { runReleasedProgram(t, java, jar, url) })
	t.Run("Throughput", func(t *testing.T) {
		printed := fixture.SlowOutput(t, java.command([]string{jar}, javaDir+"/client/bench/Throughput.java", url, "2", "1"))
		require.Regexp(t, `^[1-9]\d* IDs/s\n$`, printed)
	})
}

func runExampleOfTheDocs(t *testing.T, java jdk, jar, url string) {
	block := regexp.MustCompile("(?s)```java\n(try \\(SfnodeClient.*?)```").FindStringSubmatch(fixture.Read(t, root+"/docs/reference/java-client.md"))
	require.NotNil(t, block)
	source := filepath.Join(t.TempDir(), "Use.java")
	require.NoError(t, os.WriteFile(source, []byte("import io.github.sfnode.sfnode.*; import java.time.*;\n"+
		"class Use { public static void main(String[] args) {\n"+
		regexp.MustCompile(`http://ids-\d:8080`).ReplaceAllString(block[1], url)+"}}"), 0o600))
	require.Regexp(t, `^\d{19} [1-9]\d* [1-9]\d* 20\d\d-\S+Z\n$`, fixture.SlowOutput(t, java.command([]string{jar}, source)))
}
