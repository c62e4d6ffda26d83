package testbed

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

const sfnodePackage = "github.com/sfnode/sfnode/cmd/sfnode"

// GoBuild returns a go build with the settings of a release, so that the two share the build cache.
func GoBuild(ctx context.Context, args ...string) *exec.Cmd {
	build := exec.CommandContext(ctx, "go", append([]string{"build", "-trimpath", "-buildvcs=false"}, args...)...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	return build
}

// BuildSfnode builds the sfnode command into dir and returns its path. The
// working directory must lie inside the module. A binary that is already there
// and up to date is kept.
func BuildSfnode(ctx context.Context, dir string) (string, error) {
	return buildSfnode(ctx, "", dir)
}

// buildSfnode builds the module that holds the directory source.
func buildSfnode(ctx context.Context, source, dir string) (string, error) {
	binary := filepath.Join(dir, "sfnode")
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	build := GoBuild(ctx, "-o", binary, sfnodePackage)
	build.Dir = source
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build sfnode: %w\n%s", err, out)
	}
	return binary, nil
}
