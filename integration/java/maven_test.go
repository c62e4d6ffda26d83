package java

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const (
	root      = "../.."
	javaDir   = root + "/clients/java"
	groupPath = "io/github/sfnode"
	// mavenPatience covers a build that has to fetch everything, on a busy machine.
	mavenPatience = 12 * time.Minute
)

// scratch holds what the tests share, until the last has ended.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "sfnode-java-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	_ = os.RemoveAll(scratch)
	os.Exit(code)
}

// release is what scripts/release-java.sh made of the checkout.
type release struct {
	version    string // new for each run, or Maven would answer from its cache
	repository string
	build      string
}

var buildRelease = sync.OnceValues(func() (release, error) {
	r := release{
		version:    "0.0.0-test" + strings.ToLower(rand.Text()[:8]),
		repository: filepath.Join(scratch, "repository"),
		build:      filepath.Join(scratch, "build"),
	}
	args := []string{r.version, r.repository, "-Pclass-path", "-Dsfnode.build=" + r.build}
	// For a quick run, such as with "-pl node -am -Dmaven.javadoc.skip".
	args = append(args, strings.Fields(os.Getenv("SFNODE_TEST_MAVEN_ARGS"))...)
	return r, runMaven(exec.Command(root+"/scripts/release-java.sh", args...))
})

// built builds all modules, once for all tests.
func built(t *testing.T) release {
	t.Helper()
	r, err := buildRelease()
	fixture.Must(t, err)
	return r
}

// file returns the path of an artifact's file with an ending such as ".pom".
func (r release) file(artifact, ending string) string {
	return filepath.Join(r.repository, groupPath, artifact, r.version, artifact+"-"+r.version+ending)
}

func (r release) jar(artifact string) string { return r.file(artifact, ".jar") }

func (r release) testClasses(artifact string) string {
	return filepath.Join(r.build, artifact, "test-classes")
}

// testClassPath returns an artifact's jar, its tests, and all that they depend on.
func (r release) testClassPath(t *testing.T, artifact string) []string {
	t.Helper()
	dependencies := filepath.SplitList(read(t, filepath.Join(r.build, artifact, "class-path.txt")))
	return append([]string{r.jar(artifact), r.testClasses(artifact)}, dependencies...)
}

// runMaven runs mvn, or a script that does. It tells a failed build from a missing tool or network.
func runMaven(cmd *exec.Cmd) error {
	if _, err := exec.LookPath("mvn"); err != nil {
		return &testbed.MissingError{What: "Maven", Setup: "scripts/test.sh"}
	}
	process, err := testbed.StartProcess(cmd)
	if err != nil {
		return err
	}
	defer process.Kill()
	ctx, cancel := context.WithTimeout(context.Background(), mavenPatience)
	defer cancel()
	code, err := process.Wait(ctx)
	if err == nil && code == 0 {
		return nil
	}
	for line := range strings.Lines(process.Output()) {
		if strings.Contains(line, "Could not transfer") {
			return fmt.Errorf("%w: %s", &testbed.MissingError{What: "Maven Central", Setup: "a network that reaches it", From: testbed.FromMaven}, line)
		}
	}
	if err == nil {
		err = fmt.Errorf("status %d", code)
	}
	return fmt.Errorf("%s: %w\n%s", cmd, err, process.Output())
}

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}
