package daemon_test

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/snowflake"
)

// unroundedID returns an ID that cannot pass for one that a spreadsheet rounded.
func (d daemon) unroundedID() snowflake.ID {
	for {
		if id := d.id(); id%10 != 0 {
			return id
		}
	}
}

func TestWhoisOnTheCommandLineAndThePage(t *testing.T) {
	t.Parallel()
	const hostile = "<script>alert(1)</script>\x1b[2J"
	sh := newZooKeeperShell(t).with("SFNODE_WORKERS=7-7")
	sh.fails("the cluster does not exist", "whois", "1050118621198921728")
	first := sh.serve("--name", hostile)
	old := first.unroundedID()
	first.stop()
	second := sh.serve("--name", "api-2")
	recent := second.unroundedID()

	line := sh.ok("whois", old.String())
	require.Regexp(t, `^`+old.String()+`  \S+Z  worker 7  node \S+  address `+first.httpAddr()+`  from \S+Z  until \S+Z\n$`, line)
	require.Contains(t, line, strconv.Quote(hostile))
	require.Equal(t, line, sh.ok("whois", "--short", old.Short()))
	require.Equal(t, line, sh.ok("whois", fmt.Sprintf(`{"order":"%d","items":3}`, old)))
	sh.fails("rounded by a spreadsheet", "whois", "1.05012E+18")
	sh.fails("no ID given", "whois")

	// One ID that is damaged or unknown loses no other answer.
	ancient, foreign := old-1<<40, old+1<<12
	cmd := sh.command("whois", "--exact")
	cmd.Stdin = strings.NewReader(fmt.Sprintf("id\r\n%d\r\n99999999999999999999\r\n%d\r\n%d\r\n", ancient, foreign, recent))
	result := fixture.Run(t, cmd)
	require.Equal(t, 1, result.ExitCode)
	require.Contains(t, result.Stderr, "line 3")
	require.Regexp(t, `^.*unknown: the ID is older than the history of worker ID 7.*\n.*unknown: worker ID 8 has no known owner.*\n.*node api-2 .*\n$`, result.Stdout)

	page := second.body("/?id=" + url.QueryEscape(fmt.Sprint(old, " ", recent, " ", ancient|1)))
	require.NotContains(t, page, "<script>alert")
	decoded := textOf(t, page, "decode")
	require.Contains(t, decoded, "Issued by "+hostile+" at "+first.httpAddr())
	require.Contains(t, decoded, "Issued by api-2 at "+second.httpAddr())
	require.Contains(t, decoded, "The node is unknown: the ID is older than the history")
	require.NotRegexp(t, "Issued by|The node", textOf(t, second.body("/?layout=discord&id="+old.String()), "decode"))
}

func TestWhoisUsesTheLayoutOfTheClusterAndKeepsTenEarlierOwners(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.ok("cluster", "init", "--layout", "time=39,worker=16,sequence=8,unit=10ms,epoch=2020-01-01", "--workers", "40000-40000")
	var ids []string
	for i := range 12 {
		d := sh.serve("--name", fmt.Sprint("api-", i))
		ids = append(ids, d.id().String())
		d.stop()
	}
	result := fixture.Run(t, sh.command(append([]string{"whois", "--exact"}, ids...)...))
	require.Equal(t, 1, result.ExitCode)
	require.Contains(t, result.Stderr, "1 of 12 could not be traced")
	lines := strings.Split(result.Stdout, "\n")
	require.Contains(t, lines[0], "older than the history of worker ID 40000")
	for i := 1; i < len(ids); i++ {
		require.Contains(t, lines[i], fmt.Sprintf("worker 40000  node api-%d  ", i))
	}
}

func TestWhoisAnswersForAWorkerIDThatTheClusterGaveUp(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.ok("cluster", "init", "--workers", "7-7")
	d := sh.serve("--name", "mover")
	before := d.id()
	sh.ok("cluster", "resize", "--workers", "7-8")
	sh.ok("cluster", "resize", "--workers", "8-8")
	var after snowflake.ID
	fixture.Eventually(t, func() error {
		if after = d.id(); workerOf(t, after) != 8 {
			return errors.New("the node has not moved")
		}
		return nil
	})
	require.Regexp(t, `^.*worker 7  node mover .*\n.*worker 8  node mover .*\n$`, sh.ok("whois", "--exact", before.String(), after.String()))
}
