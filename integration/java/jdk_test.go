package java

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// jvmPatience covers an application's start on a busy machine.
const jvmPatience = 5 * time.Minute

// quickStart spares short-lived JVMs the optimizing compiler and collector threads.
var quickStart = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"}

// jdk is the directory of java and javac.
type jdk string

// systemJava is the JDK on the PATH, which Maven builds with: 17 or later.
func systemJava(t *testing.T) jdk {
	t.Helper()
	javac, err := exec.LookPath("javac")
	if err != nil {
		fixture.Must(t, &testbed.MissingError{What: "javac", Setup: "scripts/test.sh"})
	}
	return jdk(filepath.Dir(javac))
}

func java8(t *testing.T) jdk {
	t.Helper()
	return jdk(filepath.Join(fixture.CondaDir(t, "java8"), "bin"))
}

// onEachJava runs a test on Java 8 and on the system's, side by side.
func onEachJava(t *testing.T, test func(*testing.T, jdk)) {
	t.Helper()
	for name, find := range map[string]func(*testing.T) jdk{"Java8": java8, "SystemJava": systemJava} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, find(t))
		})
	}
}

// command returns a JVM that is yet to be started.
func (j jdk) command(classPath []string, args ...string) *exec.Cmd {
	if len(classPath) > 0 {
		args = append([]string{"-cp", joinPath(classPath)}, args...)
	}
	cmd := exec.Command(filepath.Join(string(j), "java"), slices.Concat(quickStart, args)...)
	cmd.Env = testbed.Environ()
	return cmd
}

// compile returns the directory of the classes. The arguments are javac's options and files.
func (j jdk) compile(t *testing.T, args ...string) string {
	t.Helper()
	classes := t.TempDir()
	var options []string
	for _, option := range quickStart {
		options = append(options, "-J"+option)
	}
	options = append(options, "-encoding", "UTF-8", "-proc:none", "-d", classes)
	fixture.SlowOutput(t, exec.Command(filepath.Join(string(j), "javac"), append(options, args...)...))
	return classes
}

// junit runs the tests of a module, such as "client", against its jar and in its directory.
// The options go to the JVM. A test that is skipped is a failure.
func (j jdk) junit(t *testing.T, module, artifact string, options ...string) {
	t.Helper()
	r := built(t)
	cmd := j.command(r.testClassPath(t, artifact), slices.Concat(options, []string{
		"org.junit.platform.console.ConsoleLauncher", "execute", "--scan-classpath", r.testClasses(artifact),
		"--fail-if-no-tests", "--disable-banner", "--disable-ansi-colors", "--config", "junit.jupiter.execution.timeout.default=2m",
	})...)
	cmd.Dir = filepath.Join(javaDir, module)
	report := fixture.SlowOutput(t, cmd)
	t.Log(report)
	for _, none := range []string{" 0 containers skipped", " 0 tests skipped", " 0 tests aborted"} {
		require.Contains(t, report, none)
	}
}

func joinPath(paths []string) string { return strings.Join(paths, string(os.PathListSeparator)) }
