//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// asCommand makes the test binary run main.
const asCommand = "SOAK_TEST_AS_COMMAND"

// quickSeed starts with a round that restarts no server.
const quickSeed = 1

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func command(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.Command(self, args...)
	cmd.Env = append(os.Environ(), asCommand+"=1")
	return cmd
}

func TestVerdicts(t *testing.T) {
	t.Parallel()
	ensemble := fixture.Ensemble(t, testbed.ZKConfig{Backend: testbed.Local})
	tiny := options{ids: 200_000, seed: quickSeed, timeout: time.Hour, budget: 2 * time.Second, batch: 1000, binary: fixture.Sfnode(t).Path}

	t.Run("a tiny run passes", func(t *testing.T) {
		var out strings.Builder
		require.NoError(t, soak(t.Context(), ensemble, tiny, &out))
		require.Regexp(t, `\d{6,} IDs in .*: 0 duplicates`, out.String())
		require.Regexp(t, `node-1 .* MiB at age .* MiB at age `, out.String())
	})

	t.Run("each kind of loss and restart is survived", func(t *testing.T) {
		trial := newTrial(ensemble, tiny, t.Output())
		defer trial.close()
		require.NoError(t, trial.startDaemons(t.Context()))
		require.NoError(t, trial.backUp(t.Context()))
		time.Sleep(minBackupAge)
		for _, loss := range lossFaults() {
			require.NoError(t, trial.play(t.Context(), round{loss: &loss}))
			require.NoError(t, trial.awaitTraffic(t.Context()))
		}
		require.Equal(t, map[string]int{"wipe": 1, "restore": 1, "delete the tree": 1}, trial.faults)
		for _, fault := range nodeFaults() {
			if strings.HasPrefix(fault.name, "restart") {
				require.NoError(t, trial.play(t.Context(), round{strikes: []strike{{fault, 1}, {fault, 2}}}))
				require.NoError(t, trial.awaitTraffic(t.Context()))
			}
		}
		require.NoError(t, trial.fleet.Report().Err(1))
		require.NoError(t, trial.judgeNumbers())
	})

	t.Run("too little traffic fails", func(t *testing.T) {
		hurried := tiny
		hurried.ids, hurried.timeout = 1e12, time.Millisecond
		require.ErrorContains(t, soak(t.Context(), ensemble, hurried, t.Output()), "too little traffic")
	})

	t.Run("a duplicate fails", func(t *testing.T) {
		split := tiny
		split.ids, split.timeout, split.binary = 1e12, fixture.Patience, filepath.Join(t.TempDir(), "sfnode")
		script, err := filepath.Abs("testdata/split-cluster.sh")
		require.NoError(t, err)
		require.NoError(t, os.Symlink(script, split.binary))
		require.NoError(t, os.Symlink(tiny.binary, split.binary+"-real"))
		err = soak(t.Context(), ensemble, split, t.Output())
		require.ErrorContains(t, err, "of worker 1, came twice")
		require.ErrorContains(t, err, "numbers: ")
	})
}

func TestInterruptCleansUp(t *testing.T) {
	t.Parallel()
	fixture.NeedZooKeeper(t)
	scratch := t.TempDir()
	cmd := command(t, "-batch", "100", "-seed", fmt.Sprint(quickSeed), "-sfnode", fixture.Sfnode(t).Path)
	cmd.Env = append(cmd.Env, "TMPDIR="+scratch)
	process := fixture.Process(t, cmd)
	_, err := process.WaitOutput(t.Context(), regexp.MustCompile(`in (containers|local processes)\n.*round 1`))
	require.NoError(t, err)
	leftovers := func() []os.DirEntry {
		entries, err := os.ReadDir(scratch)
		require.NoError(t, err)
		return entries
	}
	require.NotEmpty(t, leftovers())

	require.NoError(t, process.Signal(os.Interrupt))
	code, err := process.Wait(fixture.Context(t))
	require.NoError(t, err)
	require.Equal(t, 1, code)
	require.Regexp(t, `^FAIL \(-seed \d+\): interrupted\n$`, process.Stderr(), "removing the servers must give no error")
	require.Empty(t, leftovers(), "the ensemble's directory goes after its servers")
}

func TestBadFlagsStartNothing(t *testing.T) {
	for _, args := range [][]string{{"-ids", "0"}, {"-batch", "100001"}, {"-timeout", "0s"}, {"-budget", "1m"}, {"1000"}} {
		result := fixture.Run(t, command(t, args...))
		require.Equal(t, 2, result.ExitCode, args)
		require.Contains(t, result.Stderr, "soak: want", args)
	}
}

func TestASeedRepeatsItsFaultsAndReachesEveryKind(t *testing.T) {
	plan := func(seed uint64) string {
		var rounds strings.Builder
		planner := newPlanner(seed, time.Second)
		for range 1000 {
			fmt.Fprintln(&rounds, planner.next())
		}
		return rounds.String()
	}
	first := plan(7)
	require.Equal(t, first, plan(7))
	require.NotEqual(t, first, plan(8))
	for _, fault := range nodeFaults() {
		require.Contains(t, first, fault.name+" node-2")
		require.Equal(t, !fault.endsProcess, strings.Contains(first, fault.name+" node-1"), fault.name)
	}
	for _, fault := range lossFaults() {
		require.Contains(t, first, fault.name)
	}
	for _, fault := range serverFaults() {
		require.Contains(t, first, fault.name)
	}
}
