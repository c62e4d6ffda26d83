package release_test

import (
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const (
	owner  = "github.com/sfnode"
	module = owner + "/sfnode"
	// maxModules allows for this one, zk, hclog, and what hclog and its tests need.
	maxModules = 15
)

// publish tags the working tree in a new git repository, and returns a shell in
// an empty directory whose go command finds the module there.
//
// That shell has a module cache of its own, fed from the user's, so the made-up
// version is kept nowhere. With the flags of a release, which leave paths out,
// it still shares the build cache.
func publish(t *testing.T) shell {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		fixture.Must(t, &testbed.MissingError{What: "git", Setup: "scripts/test.sh"})
	}
	repository := t.TempDir()
	noConfig := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	newShell(repository, noConfig...).run(t, "git", "init", "--bare")
	checkout := newShell(root, append(noConfig, "GIT_DIR="+repository, "GIT_WORK_TREE=.")...)
	checkout.run(t, "git", "add", "--all")
	checkout.run(t, "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "Release")
	checkout.run(t, "git", "tag", version)

	fileURL := func(path ...string) string {
		return (&url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(path...))}).String()
	}
	goEnv := func(name string) string { return newShell(root).run(t, "go", "env", name) }
	dir := t.TempDir()
	return newShell(dir, append(noConfig,
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url."+fileURL(repository)+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
		"GONOPROXY="+owner, "GOSUMDB=off", "GOWORK=off",
		"GOPROXY="+fileURL(goEnv("GOMODCACHE"), "cache", "download")+","+goEnv("GOPROXY"),
		"GOMODCACHE="+t.TempDir(), "GOBIN="+dir,
		"CGO_ENABLED=0", "GOFLAGS=-trimpath -modcacherw -buildvcs=false",
	)...)
}

func TestGoInstallFromGitServesIDs(t *testing.T) {
	t.Parallel()
	user := publish(t)
	user.run(t, "go", "install", module+"/cmd/sfnode@"+version)
	checkMainJob(t, filepath.Join(user.dir, "sfnode"))
}

func TestANewModuleJoinsWithFewDependencies(t *testing.T) {
	t.Parallel()
	user := publish(t)
	user.run(t, "go", "mod", "init", "example.com/shop")
	require.NoError(t, os.WriteFile(filepath.Join(user.dir, "main.go"), []byte(fixture.Read(t, root+"/examples/embed/main.go")), 0o600))
	user.run(t, "go", "get", module+"/node@"+version)
	user.run(t, "go", "mod", "tidy")

	server := fixture.ZooKeeper(t, testbed.ZKConfig{})
	require.Regexp(t, `^[1-9]\d+$`, user.run(t, "go", "run", ".", server.Addr()))

	modules := map[string]bool{}
	for line := range strings.Lines(fixture.Read(t, filepath.Join(user.dir, "go.sum"))) {
		modules[strings.Fields(line)[0]] = true
	}
	names := slices.Sorted(maps.Keys(modules))
	t.Logf("go.sum names %d modules: %s", len(names), names)
	require.Contains(t, names, module)
	require.LessOrEqual(t, len(names), maxModules)
}
