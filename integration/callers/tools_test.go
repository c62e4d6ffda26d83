package callers

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// registry is where a package manager gets its libraries.
type registry struct {
	what string
	from testbed.Source
	// absent matches what the manager says when it cannot reach the registry, or cannot run here.
	absent string
}

var (
	mavenCentral = registry{"Maven with Maven Central", testbed.FromMaven, `Could not transfer|in offline mode`}
	npmRegistry  = registry{"Node.js 20 with npm and its registry", testbed.FromNPM, `code (EBADENGINE|ENOTFOUND|EAI_AGAIN|ECONN\w+|ENETUNREACH|ETIMEDOUT|ENOTCACHED|E40[137]|E50\d)`}
	pyPI         = registry{"Python 3.10 with pip and PyPI", testbed.FromPyPI, `No module named pip|No matching distribution`}
)

// fetch runs a package manager. It tells a failure from a missing tool or network.
func (r registry) fetch(cmd *exec.Cmd) error {
	lack := &testbed.MissingError{What: r.what, Setup: "scripts/test.sh, on a network that reaches it,", From: r.from}
	if cmd.Err != nil {
		return lack
	}
	_, err := fixture.TrySlowOutput(cmd)
	if err != nil {
		if cause := regexp.MustCompile(`.*(` + r.absent + `).*`).FindString(err.Error()); cause != "" {
			return fmt.Errorf("%w: %s", lack, cause)
		}
	}
	return err
}

// classPath holds the libraries of testdata/java/pom.xml, which stay in Maven's cache.
var classPath = sync.OnceValues(func() (string, error) {
	dir, err := os.MkdirTemp("", "sfnode-callers-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, os.DirFS("testdata/java")); err != nil {
		return "", err
	}
	cmd := exec.Command("mvn", "--batch-mode", "--quiet", "-Dmdep.outputFile=class-path.txt",
		"org.apache.maven.plugins:maven-dependency-plugin:3.7.0:build-classpath")
	cmd.Dir = dir
	// Mavens that run side by side must not share a partial download.
	cmd.Env = append(cmd.Environ(), "MAVEN_OPTS="+os.Getenv("MAVEN_OPTS")+" -Daether.connector.resumeDownloads=false -XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
	if err := mavenCentral.fetch(cmd); err != nil {
		return "", err
	}
	path, err := os.ReadFile(filepath.Join(dir, "class-path.txt"))
	return string(path), err
})

// java returns a command that runs a source file of testdata/java.
func java(t *testing.T, file string) *exec.Cmd {
	t.Helper()
	path, err := classPath()
	fixture.Must(t, err)
	return exec.Command("java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", path, filepath.Join("testdata/java", file))
}

// javaScript installs into a copy of the project, which keeps the checkout clean.
func javaScript(t *testing.T) *exec.Cmd {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/javascript")))
	install := exec.Command("npm", "install", "--prefer-offline", "--ignore-scripts", "--engine-strict",
		"--no-package-lock", "--no-audit", "--no-fund", "--no-update-notifier", "--fetch-retry-mintimeout=500", "--fetch-retry-maxtimeout=2000")
	install.Dir = dir
	fixture.Must(t, npmRegistry.fetch(install))
	return exec.Command("node", filepath.Join(dir, "callers.js"))
}

func python(t *testing.T) *exec.Cmd {
	t.Helper()
	dir := t.TempDir()
	fixture.Must(t, pyPI.fetch(exec.Command("python3", "-m", "pip", "install", "--quiet", "--no-compile", "--disable-pip-version-check",
		"--retries", "2", "--only-binary", ":all:", "--target", dir, "-r", "testdata/python/requirements.txt")))
	cmd := exec.Command("python3", "testdata/python/callers.py")
	cmd.Env = append(cmd.Environ(), "PYTHONPATH="+dir)
	return cmd
}
