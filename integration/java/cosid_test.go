//go:build unix

package java

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// TestComingFromCosID runs the guide's commands while the real CosId issues.
func TestComingFromCosID(t *testing.T) {
	t.Parallel()
	guide, java, libraries := fixture.Read(t, root+"/docs/how-to/migrating-from-cosid.md"), systemJava(t), t.TempDir()
	classPath := nodeClassPath(t)
	fixture.Must(t, runMaven(exec.Command("mvn", "--batch-mode", "--quiet", "-f", "testdata/cosid.xml",
		"org.apache.maven.plugins:maven-dependency-plugin:3.7.0:copy-dependencies", "-DoutputDirectory="+libraries)))
	zk := fixture.ZooKeeper(t, testbed.ZKConfig{}).Addr()
	cosID := fixture.Process(t, java.command([]string{filepath.Join(libraries, "*")}, "testdata/CosId.java", zk))
	last := fixture.AwaitOutput(t, cosID, `last (\d+)\n`)
	issued := func() (snowflakes, counts []int64) {
		for _, line := range regexp.MustCompile(`snowflake (\d+) counter (\d+)\n`).FindAllStringSubmatch(cosID.Stdout(), -1) {
			snowflakes, counts = append(snowflakes, whole(t, line[1])), append(counts, whole(t, line[2]))
		}
		return snowflakes, counts
	}

	careful := func(cmd *exec.Cmd) *exec.Cmd {
		cmd.Env = append(testbed.Environ(), "SFNODE_ALLOW_OVERLAP=false")
		return cmd
	}
	sfnode := func(line string) *exec.Cmd {
		return careful(fixture.Sfnode(t, strings.Fields(strings.ReplaceAll(line, "zk1:2181", zk))...))
	}
	checked := fixture.Run(t, sfnode("doctor --zk zk1:2181 --layout cosid"))
	require.NotZero(t, checked.ExitCode)
	require.Contains(t, checked.Stdout, "/cosid/shop")
	// It finds CosId on the worker IDs of a new cluster, and tries again until the guide has made another.
	program := append(java.standIn(classPath), "serve", "--zk", zk)
	node := fixture.Daemon(t, careful(exec.Command(program[0], program[1:]...)))
	fixture.AwaitOutput(t, node.Process, `not joined: .*/cosid/shop`)

	require.Contains(t, fixture.Read(t, "testdata/CosId.java"), regexp.MustCompile(`long last = .*`).FindString(guide)+"\n")
	margin := whole(t, regexp.MustCompile(`LAST \+ (\d+)`).FindStringSubmatch(guide)[1])
	commands := regexp.MustCompile(`(?m)^sfnode (.* --zk .*)$`).FindAllStringSubmatch(guide, -1)
	require.Len(t, commands, 3)
	for _, command := range commands {
		line := regexp.MustCompile(`\$\(\(.*\)\)`).ReplaceAllString(command[1], strconv.FormatInt(whole(t, last[1])+margin, 10))
		fixture.Output(t, sfnode(line))
	}

	oldSnowflakes, _ := issued()
	var ours, counted []int64
	draw := func() (printed int) {
		for range 5 {
			ours, counted = append(ours, listAt(t, node, "/v1/ids?count=50")...), append(counted, listAt(t, node, "/v1/segment/invoices?count=50")...)
		}
		return strings.Count(cosID.Stdout(), "\n")
	}
	before := draw()
	fixture.Eventually(t, func() error {
		if theirs := draw() - before; len(ours) < 10_000 || theirs < 3000 {
			return fmt.Errorf("side by side, sfnode has issued %d IDs and CosId %d", len(ours), theirs)
		}
		return nil
	})
	cosID.Kill()
	snowflakes, counts := issued()
	require.Greater(t, slices.Min(ours), slices.Max(oldSnowflakes))
	require.Less(t, slices.Min(ours), slices.Max(snowflakes), "the two did not issue at the same time")
	require.Greater(t, slices.Min(counted), slices.Max(counts))
	for _, all := range [][]int64{slices.Concat(ours, snowflakes), slices.Concat(counted, counts)} {
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(all))), len(all), "an ID came twice")
	}
}

func whole(t *testing.T, digits string) int64 {
	t.Helper()
	value, err := strconv.ParseInt(digits, 10, 64)
	require.NoError(t, err)
	return value
}

func listAt(t *testing.T, node testbed.Daemon, path string) (ids []int64) {
	t.Helper()
	for _, id := range fixture.AwaitIDs(t, node, path) {
		ids = append(ids, int64(id))
	}
	return ids
}
