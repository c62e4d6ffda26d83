package java

import (
	"archive/zip"
	"crypto/sha1" //nolint:gosec // Maven repositories hold SHA-1 sums
	"encoding/xml"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const clientModule = "io.github.sfnode.sfnode"

func TestRepositoryIsReadyToUpload(t *testing.T) {
	t.Parallel()
	r := built(t)
	for artifact, module := range map[string]string{
		clientArtifact:  clientModule,
		"sfnode-node":   clientModule + ".node",
		starterArtifact: clientModule + ".spring",
	} {
		for _, ending := range []string{".pom", ".jar", "-sources.jar", "-javadoc.jar"} {
			content, err := os.ReadFile(r.file(artifact, ending))
			require.NoError(t, err)
			assert.Equal(t, fmt.Sprintf("%x", sha1.Sum(content)), fixture.Read(t, r.file(artifact, ending+".sha1"))) //nolint:gosec // as above
			assert.FileExists(t, r.file(artifact, ending+".md5"))
		}
		pom := fixture.Read(t, r.file(artifact, ".pom"))
		for _, element := range []string{"name", "description", "url", "licenses", "developers", "scm"} {
			assert.Contains(t, pom, "</"+element+">", artifact)
		}
		assert.NotContains(t, pom, "${", artifact)
		assert.NotContains(t, pom, "<parent>", artifact)
		assert.Contains(t, entry(t, r.jar(artifact), "META-INF/MANIFEST.MF"), "Automatic-Module-Name: "+module+"\r\n")
		assert.Contains(t, entry(t, r.jar(artifact), "META-INF/LICENSE"), "Apache License")
		assert.NotEmpty(t, entry(t, r.file(artifact, "-javadoc.jar"), "index.html"))
	}
}

// A library that came with sfnode could take the place of the application's own version.
func TestArtifactsBringNoOtherLibrary(t *testing.T) {
	t.Parallel()
	r := built(t)
	for _, artifact := range []string{clientArtifact, nodeArtifact, starterArtifact} {
		var pom struct {
			Dependencies []struct {
				Artifact string `xml:"artifactId"`
				Scope    string `xml:"scope"`
				Optional bool   `xml:"optional"`
			} `xml:"dependencies>dependency"`
		}
		require.NoError(t, xml.Unmarshal([]byte(fixture.Read(t, r.file(artifact, ".pom"))), &pom))
		for _, d := range pom.Dependencies {
			assert.True(t, d.Optional || d.Scope == "provided" || strings.HasPrefix(d.Artifact, "sfnode-"), "%s brings %s", artifact, d.Artifact)
		}
		archive, err := zip.OpenReader(r.jar(artifact))
		require.NoError(t, err)
		for _, file := range archive.File {
			if strings.HasSuffix(file.Name, ".class") {
				require.Contains(t, file.Name, "io/github/sfnode/sfnode/")
			}
		}
		require.NoError(t, archive.Close())
	}
}

// runReleasedProgram runs on today's jar what was compiled against that of the last release.
func runReleasedProgram(t *testing.T, java jdk, jar, url string) {
	sources, err := filepath.Glob(filepath.Join(fixture.ReleaseDir(t), "clients/java/client/src/main/java/io/github/sfnode/sfnode/*.java"))
	require.NoError(t, err)
	// The file's name gives it the module name that the release's manifest had.
	released := filepath.Join(t.TempDir(), clientModule+".jar")
	fixture.SlowOutput(t, exec.Command(filepath.Join(string(java), "jar"), "--create", "--file", released, "-C", java.compile(t, sources...), "."))
	program := java.compile(t, "--module-path", released, "testdata/released/module-info.java", "testdata/released/user/Main.java")

	const want = "true\ntrue\ntrue\nrefused not_found\n2017-09-20T13:43:08.849Z 569 17 25 0\n"
	assert.Equal(t, want, fixture.SlowOutput(t, java.command([]string{program, jar}, "user.Main", url)))
	assert.Equal(t, want, fixture.SlowOutput(t, java.command(nil, "--module-path", joinPath([]string{program, jar}), "--module", "user/user.Main", url)))
}

func entry(t *testing.T, jar, name string) string {
	t.Helper()
	archive, err := zip.OpenReader(jar)
	require.NoError(t, err)
	defer archive.Close()
	content, err := fs.ReadFile(archive, name)
	require.NoError(t, err, jar)
	return string(content)
}
