package daemon_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

func TestDoctorOnTheJournal(t *testing.T) {
	t.Parallel()
	dir := fixture.HandOverDir(t)
	sh := newZooKeeperShell(t).with("SFNODE_DATA_DIR=" + dir)
	sh.doctor().has("ok", "journal", "it is empty").has("warning", "journal", "a power cut erases it")
	sh.doctor("--no-journal").has("ok", "journal", "none is kept")

	sh.serve("--name", "api", "--worker-id", "7").Kill()
	entries, _ := filepath.Glob(dir + "/journal/node-*/0.jsonl")
	require.Len(t, entries, 1)
	files := shell{t: t, home: dir}
	sh.doctorLeaving(files.homeSnapshot).has("ok", "journal", `worker ID 7 of node "api"`)

	require.NoError(t, os.Truncate(entries[0], 100))
	sh.doctor().passes().has("warning", "journal", "1 of its entries cannot be read")
	sh.doctor("--data-dir", entries[0]).passes().has("warning", "journal", "a restart will remember nothing")
}
