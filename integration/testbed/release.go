package testbed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// ReleaseCommit is the last release, with which today's code must stay compatible.
const ReleaseCommit = "a1bf5dd3d7f2899ead500e3001d162177d065ed7"

// ExportRelease writes the files of ReleaseCommit into a folder of dir, unless
// they are there, and returns that folder. The working directory must lie inside
// the repository. The error is a *MissingError if git does not have the commit.
func ExportRelease(ctx context.Context, dir string) (string, error) {
	tree := filepath.Join(dir, "release-"+ReleaseCommit[:7])
	if _, err := os.Stat(tree); err == nil {
		return tree, nil
	}
	top, err := exec.CommandContext(ctx, "git", "rev-parse", "--show-toplevel").Output()
	if err != nil || exec.CommandContext(ctx, "git", "cat-file", "-e", ReleaseCommit).Run() != nil {
		return "", &MissingError{What: "the git history with release " + ReleaseCommit[:7], Setup: "a full git clone", From: FromHistory}
	}
	archive, err := exec.CommandContext(ctx, "git", "-C", string(bytes.TrimSpace(top)), "archive", ReleaseCommit).Output()
	if err != nil {
		return "", fmt.Errorf("git archive: %w", err)
	}
	partial, err := os.MkdirTemp(dir, "partial-")
	if err != nil {
		return "", err
	}
	unpack := exec.CommandContext(ctx, "tar", "-x", "-f", "-", "-C", partial)
	unpack.Stdin = bytes.NewReader(archive)
	if out, err := unpack.CombinedOutput(); err != nil {
		return "", errors.Join(fmt.Errorf("unpack the release: %w\n%s", err, out), os.RemoveAll(partial))
	}
	return tree, os.Rename(partial, tree)
}

// BuildRelease builds the sfnode command of a tree from ExportRelease, and returns its path.
func BuildRelease(ctx context.Context, tree string) (string, error) {
	return buildSfnode(ctx, tree, filepath.Join(tree, "bin"))
}
