//go:build unix

package daemon_test

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// onPipes starts a daemon whose audit log and standard error are pipes that the test holds.
func onPipes(t *testing.T, sh shell) (cmd *exec.Cmd, d daemon, readers, writers [2]*os.File) {
	t.Helper()
	cmd = sh.command("serve", "--audit-log", "-")
	for i := range readers {
		var err error
		readers[i], writers[i], err = os.Pipe()
		require.NoError(t, err)
		t.Cleanup(func() { _, _ = readers[i].Close(), writers[i].Close() })
	}
	cmd.Stdout, cmd.Stderr = writers[0], writers[1]
	require.NoError(t, cmd.Start())
	deadline := time.AfterFunc(2*fixture.Patience, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() { deadline.Stop(); _ = cmd.Process.Kill() })
	require.NoError(t, readers[1].SetReadDeadline(time.Now().Add(fixture.Patience)))
	d = daemon{t: t}
	for lines := bufio.NewScanner(readers[1]); d.url == "" && lines.Scan(); {
		d.url = regexp.MustCompile(`http://[\d.]+:\d+`).FindString(lines.Text())
	}
	fixture.Eventually(t, func() error {
		if status, body := d.get("/readyz"); status != http.StatusOK {
			return errors.New(body)
		}
		return nil
	})
	return cmd, d, readers, writers
}

func requireRelease(t *testing.T, sh shell, cmd *exec.Cmd) {
	t.Helper()
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	require.NoError(t, cmd.Wait())
	status := sh.status()
	require.Zero(t, status.Live+status.Reserved, "the worker ID is still held")
}

func TestFullLogsStopNothing(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	cmd, d, _, writers := onPipes(t, sh)
	go func() { _, _ = writers[1].Write(make([]byte, 2<<20)) }()
	const requests = 6000
	conn := send(t, d.httpAddr(), "")
	replies := bufio.NewReader(conn)
	for range requests {
		_, err := io.WriteString(conn, "GET /v1/id HTTP/1.1\r\nHost: sfnode\r\n\r\n")
		require.NoError(t, err)
		reply, err := http.ReadResponse(replies, nil)
		require.NoError(t, err)
		require.NoError(t, reply.Body.Close())
		require.Equal(t, http.StatusOK, reply.StatusCode)
	}
	require.Positive(t, d.metric("sfnode_audit_failures_total"))
	requireRelease(t, sh, cmd)
}

func TestLogsWhoseReadersHaveLeftStopNothing(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	cmd, d, readers, _ := onPipes(t, sh)
	require.NoError(t, errors.Join(readers[0].Close(), readers[1].Close()))
	fixture.Eventually(t, func() error {
		if d.id(); d.metric("sfnode_audit_failures_total") == 0 || d.metric("sfnode_log_dropped_lines_total") == 0 {
			return errors.New("the lost lines are not counted")
		}
		return nil
	})
	requireRelease(t, sh, cmd)
}

func TestAnAuditLogNeedsNoReaderAndNoWholeLastLine(t *testing.T) {
	t.Parallel()
	sh, torn := newShell(t), saved(t, `{"client":"cut sh`)
	pipe := filepath.Join(sh.home, "audit")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	for _, path := range []string{pipe, torn} {
		d := sh.serve("--audit-log", path)
		d.id()
		d.stop()
	}
	_, rest, _ := strings.Cut(fixture.Read(t, torn), "\n")
	require.Len(t, jsonLines[auditLine](t, rest), 1)
}
