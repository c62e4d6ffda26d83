package daemon_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEachFormOfWorkerID(t *testing.T) {
	t.Parallel()
	sh := newShell(t).with("SFNODE_WORKERS=512-1023", "SFNODE_NAME=ids-3.ids.svc")
	forms := map[string]int{"600": 600, "17:25": 569, "ordinal": 515}
	if runtime.GOOS == "linux" { // where loopback is lo, with 127.0.0.1
		forms["ip:lo"] = 513
	}
	for form, want := range forms {
		require.Equal(t, want, workerOf(t, sh.serve("--worker-id", form).id()), form)
	}
	sh.fails("512-1023", "serve", "--worker-id", "511")
	sh.fails("want 0 to 31", "serve", "--worker-id", "32:0")
	sh.fails("does not end in -NUMBER", "serve", "--worker-id", "ordinal", "--name", "ids")
	sh.fails(`no interface "none"`, "serve", "--worker-id", "mac:none")
	sh.fails("want a number", "serve", "--worker-id", "-1")
}

func TestAClashOfWorkerIDsNamesTheHolder(t *testing.T) {
	onEachStore(t, func(t *testing.T, sh shell) {
		sh = sh.with("SFNODE_WORKER_ID=7")
		holder := sh.serve("--name", "first")
		require.Contains(t, sh.fails(`reserved by "first"`, "serve", "--name", "second"), holder.httpAddr())
		sh.fails(`reserved by "first"`, "serve", "--name", "first")
	})
}

func TestAPinnedDaemonThatWasKilledWaitsOutItsOwnReservation(t *testing.T) {
	t.Parallel()
	sh := newShell(t).with("SFNODE_WORKER_ID=7", "SFNODE_OUTAGE_BUDGET=3s", "SFNODE_NO_JOURNAL=true")
	killed := sh.serve()
	last := killed.id()
	killed.Kill()
	require.Greater(t, sh.serve().id(), last)
}
