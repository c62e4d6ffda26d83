package daemon_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// Like the image, this root directory holds the binary and no zone files.
func TestLeafsDecodeRouteFollowsTZInAnEmptyRoot(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	cmd := newShell(t).with("TZ=Asia/Shanghai").command("serve", "--no-snowflake", "--data-dir", "/data")
	binary, err := os.ReadFile(cmd.Path)
	require.NoError(t, err)
	// A fork by another test would inherit the open file, and running it would then fail as busy.
	syscall.ForkLock.RLock()
	err = os.WriteFile(filepath.Join(root, "sfnode"), binary, 0o700)
	syscall.ForkLock.RUnlock()
	require.NoError(t, err)
	cmd.Path, cmd.Dir, cmd.SysProcAttr = "/sfnode", "/", &syscall.SysProcAttr{Chroot: root}

	process, err := testbed.StartProcess(cmd)
	if errors.Is(err, syscall.EPERM) {
		t.Skip("only root may change the root directory")
	}
	fixture.Must(t, err)
	t.Cleanup(process.Kill)
	d, err := testbed.AwaitListening(fixture.Context(t), process)
	require.NoError(t, err)
	require.Contains(t, fixture.Await(t, d, "/decodeSnowflakeId?snowflakeId=1050118621198921728"), "(2018-10-11 04:19:24.211)")
}
