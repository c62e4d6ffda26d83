package demo_test

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const imageVersion = "v0.0.0-image"

// imageContext returns a build context whose Dockerfile has the real final
// stage. The build stage's own command runs on the host, where the build cache
// is, and a stage of what it made takes its place.
func imageContext(t *testing.T) string {
	t.Helper()
	// The classic builder leaves the first stage behind as an image with no name.
	label := "sfnode.stage=" + rand.Text()
	t.Cleanup(func() {
		for _, image := range strings.Fields(docker(t, "images", "-q", "--filter", "label="+label)) {
			docker(t, "rmi", image)
		}
	})
	dockerfile, err := os.ReadFile(root + "/Dockerfile")
	require.NoError(t, err)
	parts := regexp.MustCompile(`(?s)\nRUN ([^\n]*go build[^\n]*)\n.*?(\nFROM .*)`).FindStringSubmatch(string(dockerfile))
	require.NotNil(t, parts, "the Dockerfile has no go build that a final stage follows")
	command, finalStage := parts[1], parts[2]

	dir := t.TempDir()
	build := exec.Command("sh", "-c", "umask 022 && "+strings.ReplaceAll(command, " /out/", ` "$STAGE"/out/`))
	build.Dir = root
	build.Env = append(os.Environ(), "STAGE="+filepath.Join(dir, "stage"), "VERSION="+imageVersion, "GOOS=linux", "GOARCH="+runtime.GOARCH)
	output(t, build)

	licence, err := os.ReadFile(root + "/LICENSE")
	require.NoError(t, err)
	for name, content := range map[string][]byte{
		"Dockerfile":        []byte("FROM scratch AS build\nLABEL " + label + "\nCOPY stage /\n" + finalStage),
		"stage/src/LICENSE": licence,
		// The Go image has the real list. The stack uses no TLS.
		"stage/etc/ssl/certs/ca-certificates.crt": nil,
	} {
		file := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
		require.NoError(t, os.WriteFile(file, content, 0o644))
	}
	return dir
}

// checkImage runs the image outside the stack, with no network.
func checkImage(t *testing.T, image string) {
	t.Helper()
	require.Equal(t, "65532:65532", docker(t, "image", "inspect", "-f", "{{.Config.User}}", image))

	container := docker(t, "run", "-d", "--network=none", "--read-only", "--user=1000", "-v", "/data", image, "serve", "--standalone", "--listen", ":9090")
	t.Cleanup(func() { docker(t, "rm", "-fv", container) })
	require.Contains(t, docker(t, "exec", container, "/sfnode", "version"), "sfnode "+imageVersion+" ")
	docker(t, "exec", container, "/sfnode", "segment", "create", "orders")
	eventually(t, func() error { return exec.Command("docker", "exec", container, "/sfnode", "ready").Run() })
}
