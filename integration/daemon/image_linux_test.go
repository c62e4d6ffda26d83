package daemon_test

import (
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

func TestInTheImageStandaloneNeedsAMountAndTheHealthCheckFindsIt(t *testing.T) {
	t.Parallel()
	sh := newShell(t).with("SFNODE_IN_IMAGE=true", "TMPDIR="+t.TempDir())
	unmounted := "/sfnode-" + rand.Text()
	sh.fails("add -v sfnode:"+unmounted, "serve", "--standalone", "--data-dir", unmounted)
	require.NoDirExists(t, unmounted)

	volume, err := os.MkdirTemp("/dev/shm", "sfnode") //nolint:usetesting // it must be on a mount
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(volume) })
	certs := fixture.Certs(t)
	sh.start("--standalone", "--data-dir", volume, "--tls-cert", certs.ServerCertFile, "--tls-key", certs.ServerKeyFile)
	fixture.Eventually(t, func() error { return sh.command("ready").Run() })
}

// Like the image, this root directory holds the binary and /data, and no zone files.
func TestAUserOfGroupZeroInAnEmptyRoot(t *testing.T) {
	t.Parallel()
	root, sh := t.TempDir(), newShell(t).with("SFNODE_IN_IMAGE=true", "HOME=/", "TZ=Asia/Shanghai")
	binary, err := os.ReadFile(sh.command().Path)
	require.NoError(t, err)
	// A fork by another test would inherit the open file, and running it would then fail as busy.
	syscall.ForkLock.RLock()
	err = os.WriteFile(filepath.Join(root, "sfnode"), binary, 0o755)
	syscall.ForkLock.RUnlock()
	data := filepath.Join(root, "data")
	require.NoError(t, errors.Join(err, os.Mkdir(data, 0o700), os.Chmod(data, 0o770), os.Chmod(root, 0o755), os.WriteFile(filepath.Join(root, "token"), []byte("s3cret"), 0o600)))
	contained := func(args ...string) *exec.Cmd {
		cmd := sh.command(args...)
		cmd.Path, cmd.Dir, cmd.SysProcAttr = "/sfnode", "/", &syscall.SysProcAttr{Chroot: root, Credential: &syscall.Credential{Uid: 1000}}
		return cmd
	}
	created, err := contained("segment", "create", "orders").CombinedOutput()
	if errors.Is(err, syscall.EPERM) {
		t.Skip("only root may change the root directory")
	}
	require.NoError(t, err)
	require.Contains(t, string(created), "using this host's own state", "docker exec does not see the daemon's --zk")
	require.Contains(t, fixture.Run(t, contained("serve", "--token-file", "/token")).Stderr, "permission denied for user ID 1000")

	d, err := testbed.AwaitListening(fixture.Context(t), fixture.Process(t, contained("serve")))
	require.NoError(t, err)
	require.Equal(t, "1", fixture.Await(t, d, "/v1/segment/orders"))
	require.Contains(t, fixture.Await(t, d, "/decodeSnowflakeId?snowflakeId=1050118621198921728"), "(2018-10-11 04:19:24.211)")
}

func TestAReadOnlyStateDirectoryIsARefusal(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	readOnly := func(args ...string) *exec.Cmd {
		cmd := tool(t, "unshare", append([]string{"-rm", "sh", "-c", `mount -t tmpfs -o ro none "$HOME" && exec "$@"`, "sh"}, args...)...)
		cmd.Env = sh.command().Env
		return cmd
	}
	if err := readOnly("true").Run(); err != nil {
		t.Skip("this user cannot mount a file system in a namespace of its own:", err)
	}
	for _, off := range []string{"--no-segments", "--no-snowflake"} {
		result := fixture.Run(t, readOnly(sh.command().Path, "serve", "--data-dir", sh.home, off))
		require.Equal(t, 1, result.ExitCode)
		require.Contains(t, result.Stderr, "read-only file system; user ID 0 must be able to write")
	}
}
