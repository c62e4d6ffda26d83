package java

import (
	"archive/zip"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const (
	root      = "../.."
	javaDir   = root + "/clients/java"
	groupPath = "io/github/sfnode"
)

// scratch holds what the tests share, until the last has ended.
var scratch string

// version is new for each run, or Maven would answer from its cache.
var version = "0.0.0-test" + strings.ToLower(rand.Text()[:8])

func TestMain(m *testing.M) {
	fixture.SideBySide(4)
	var err error
	if scratch, err = os.MkdirTemp("", "sfnode-java-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	_ = os.RemoveAll(scratch)
	uncache()
	os.Exit(code)
}

// release is what scripts/release.sh made of the checkout.
type release struct {
	version    string
	repository string
	build      string
}

var buildRelease = sync.OnceValues(func() (release, error) {
	r := release{
		version:    version,
		repository: filepath.Join(scratch, "repository"),
		build:      filepath.Join(scratch, "build"),
	}
	cmd := exec.Command(root+"/scripts/release.sh", "v"+r.version, "maven")
	// SFNODE_TEST_MAVEN_ARGS is for a quick run, such as with "-pl node -am -Dmaven.javadoc.skip".
	cmd.Env = append(os.Environ(), "DIST="+scratch,
		"MAVEN_ARGS=-Pclass-path -Dsfnode.build="+r.build+" "+os.Getenv("SFNODE_TEST_MAVEN_ARGS"))
	if err := runMaven(cmd); err != nil {
		return r, err
	}
	archive, err := zip.OpenReader(filepath.Join(scratch, "sfnode_v"+r.version+"_maven.zip"))
	if err != nil {
		return r, err
	}
	defer archive.Close()
	return r, os.CopyFS(r.repository, archive)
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
	dependencies := filepath.SplitList(fixture.Read(t, filepath.Join(r.build, artifact, "class-path.txt")))
	return append([]string{r.jar(artifact), r.testClasses(artifact)}, dependencies...)
}

// buildOutside builds a copy of a project against the release, as a user would, and returns the copy.
func (r release) buildOutside(project string, goals ...string) (string, error) {
	dir := filepath.Join(scratch, filepath.Base(project))
	if err := os.CopyFS(dir, os.DirFS(project)); err != nil {
		return "", err
	}
	pomFile := filepath.Join(dir, "pom.xml")
	pom, err := os.ReadFile(pomFile)
	if err != nil {
		return "", err
	}
	repositories := "<repositories><repository><id>sfnode</id><url>file://" + r.repository + "</url></repository></repositories>"
	if err := os.WriteFile(pomFile, []byte(strings.Replace(string(pom), "</project>", repositories+"</project>", 1)), 0o600); err != nil {
		return "", err
	}
	args := []string{"--batch-mode", "--no-transfer-progress", "--quiet", "-f", pomFile, "-Dsfnode.version=" + r.version}
	return dir, runMaven(exec.Command("mvn", append(args, goals...)...))
}

// uncache removes this run's version from Maven's cache, if that is in its usual place.
func uncache() {
	home, _ := os.UserHomeDir()
	cached, _ := filepath.Glob(filepath.Join(home, ".m2/repository", groupPath, "*", version))
	for _, dir := range cached {
		_ = os.RemoveAll(dir)
	}
}

// runMaven runs mvn, or a script that does. It tells a failed build from a missing tool or network.
func runMaven(cmd *exec.Cmd) error {
	for _, tool := range []string{"mvn", "zip"} {
		if _, err := exec.LookPath(tool); err != nil {
			return &testbed.MissingError{What: tool, Setup: "scripts/test.sh", From: testbed.FromMaven}
		}
	}
	// Mavens that run side by side must not share a partial download.
	options := append([]string{os.Getenv("MAVEN_OPTS"), "-Daether.connector.resumeDownloads=false"}, quickStart...)
	cmd.Env = append(cmd.Environ(), "MAVEN_OPTS="+strings.Join(options, " "))
	_, err := fixture.TrySlowOutput(cmd)
	if line := regexp.MustCompile(`.*Could not transfer.*`).FindString(fmt.Sprint(err)); line != "" {
		return fmt.Errorf("%w: %s", &testbed.MissingError{What: "Maven Central", Setup: "a network that reaches it", From: testbed.FromMaven}, line)
	}
	return err
}
