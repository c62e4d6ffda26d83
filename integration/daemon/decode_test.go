package daemon_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/snowflake"
)

const decodedPair = "1050118621198921728  2018-10-10T20:19:24.211Z  worker 347 (datacenter 10, machine 27)  sequence 0\n" +
	"910499571847892992  2017-09-20T13:43:08.849Z  worker 569 (datacenter 17, machine 25)  sequence 0\n"

func (s shell) decode(input string, args ...string) fixture.Result {
	s.t.Helper()
	cmd := s.command(append([]string{"decode"}, args...)...)
	cmd.Stdin = strings.NewReader(input)
	return fixture.Run(s.t, cmd)
}

func TestDecodeTakesArguments(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	require.Equal(t, decodedPair, sh.ok("decode", "1050118621198921728,", `"910499571847892992"`))
	require.Equal(t, decodedPair, sh.ok("decode", "--short", snowflake.ID(1050118621198921728).Short(), snowflake.ID(910499571847892992).Short()))
	require.JSONEq(t, `{"id":"175928847299117063","time":"2016-04-30T11:18:25.796Z","unix_ms":1462015105796,"worker":32,"datacenter":1,"machine":0,"sequence":7}`,
		sh.ok("decode", "--layout", "discord", "--json", "175928847299117063"))
	require.Contains(t, sh.with("SFNODE_LAYOUT=discord").ok("decode", "18446744073709551615"), "worker 1023")
	sh.fails("wider than the 63 bits", "decode", "18446744073709551615")
	sh.fails("use one of twitter", "decode", "--layout", "twiter", "1")
	sh.fails("no ID given", "decode")
}

func TestDecodeTakesFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	const plain = "1050118621198921728\n910499571847892992\n"
	for _, input := range []string{
		plain,
		strings.ReplaceAll(plain, "\n", "\r"),
		"\ufeffid\r\n\r\n \"1050118621198921728\",\r\n'910499571847892992'",
		"\xff\xfe" + strings.Join(strings.Split(plain, ""), "\x00") + "\x00",
		`{"ids":["1050118621198921728","910499571847892992"]}`,
		"+----+----+\n| 编号 | at |\n+----+----+\n| 1050118621198921728 | 2018-10-10 20:19:24 |\n| 910499571847892992 | NULL |\n2 rows in set\n",
	} {
		require.Equal(t, fixture.Result{Stdout: decodedPair}, newShell(t).decode(input), "%q", input)
	}
}

func TestDecodeSaysWhatItPassesOver(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	const export = "id,ms,n\n1050118621198921728,1539202764211,1\n910499571847892992,1505914988849,2\n"
	result := sh.decode(export)
	require.Equal(t, decodedPair, result.Stdout)
	require.Zero(t, result.ExitCode)
	require.Contains(t, result.Stderr, "passed over: 2, such as 1539202764211; --all")
	require.Equal(t, 6, strings.Count(sh.decode(export, "--all").Stdout, "\n"))
	require.Contains(t, sh.ok("decode", "42"), "sequence 42")
	sh.fails(`no ID found: "order"`, "decode", "order 42")
	require.Contains(t, sh.ok("decode", "1050118621198921728", "42"), "sequence 42")
	require.Contains(t, sh.decode("1050118621198921728", "--layout", "worker=10,time=41").Stderr, "worker-first=true")
}

func TestTheRouteAndThePageFindIDsToo(t *testing.T) {
	t.Parallel()
	d := newShell(t).serve()
	const text = "10:00 GET /a/1050118621198921728，910499571847892992L 200"
	require.Regexp(t, `^{"id":"1050118621198921728",[^{]*"others":\[{"id":"910499571847892992",[^{]*\]}`, d.body("/v1/decode/"+url.PathEscape(text)))
	require.Regexp(t, `(?s)2018-10-10T20:19:24.211Z.*2017-09-20T13:43:08.849Z`, d.body("/?id="+url.QueryEscape(text)))
	require.Contains(t, d.body("/v1/decode/103270115826048975?layout=mastodon"), "2019-12-08T03:48:33.849Z")
	require.Regexp(t, `(?s)<code>0000000010</code><small>worker.*2023-06-12T10:12:01.749Z`, d.body("/?layout=seata&id=18416337030565889"))
	for _, path := range []string{"/v1/decode/1?", "/?id=1&"} {
		require.Contains(t, d.body(path+"layout=worker=10,time=41"), "worker-first=true")
	}
	status, body := d.get("/v1/decode/" + url.PathEscape("1050118621198921728 9.105E+17"))
	require.Equal(t, http.StatusBadRequest, status)
	require.Contains(t, body, "spreadsheet")
}

func TestAMisleadingOrderIsAWarningAndKeepsItsMeaning(t *testing.T) {
	t.Parallel()
	sh := newShell(t).with("SFNODE_LAYOUT=worker=10,time=41")
	created := fixture.Run(t, sh.command("cluster", "init"))
	require.Zero(t, created.ExitCode, created.Stderr)
	require.Contains(t, created.Stderr, "the layout lists worker, time")
	require.Equal(t, "time=41,worker=10,sequence=12,unit=1ms,epoch=1288834974657", sh.status().Layout)
	sh.serve().awaitLog("WARN.*the layout lists worker, time")
}

func TestALayoutThatOnlyDecodesDoesNotServe(t *testing.T) {
	t.Parallel()
	for _, layout := range snowflake.DecodeOnlyPresets() {
		newShell(t).fails(layout+" only decodes", "serve", "--listen", "127.0.0.1:0", "--layout", layout)
	}
}

func TestDecodeNamesEachBadLineAndGoesOn(t *testing.T) {
	t.Parallel()
	result := newShell(t).decode("1050118621198921728\n1.05012E+18\n1050118621198920000\n10501186211989217O8\x1b[2J\n910499571847892992\n")
	require.Equal(t, 1, result.ExitCode)
	require.Equal(t, decodedPair, result.Stdout)
	require.Regexp(t, `(?s)line 2: .*spreadsheet.*line 3: .*spreadsheet.*--exact.*line 4: .*not an ID`, result.Stderr)
	require.NotContains(t, result.Stderr, "\x1b")
	require.Zero(t, newShell(t).decode("1050118621198920000", "--exact").ExitCode)
}

func TestALongNumberThatIsNoIDIsOnlyNoted(t *testing.T) {
	t.Parallel()
	for input, note := range map[string]string{
		"支付失败 订单号2136448261429395457 transaction_id=4200001234202612301234567890":                                 `line 1: "4200001234202612301234567890" is not an ID`,
		"\nINSERT INTO photo VALUES (2136448261429395457, 0x89504E470D0A1A0A0000000D49484452000000010000000108);": `line 2: "0x89504E47`,
		"2136448261429395457,18446744073709551615":                                                                "wider than the 63 bits",
	} {
		result := newShell(t).decode(input)
		require.Zero(t, result.ExitCode, result.Stderr)
		require.Regexp(t, `^2136448261429395457 .*\n$`, result.Stdout)
		require.Contains(t, result.Stderr, note)
	}
	require.Equal(t, 1, fixture.Run(t, newShell(t).command("decode", "2136448261429395457", "18446744073709551615")).ExitCode)
}

func TestDecodeDoesNotFloodTheTerminal(t *testing.T) {
	t.Parallel()
	result := newShell(t).decode(strings.Repeat("1.05012E+18\n", 1000))
	require.Contains(t, result.Stderr, "1000 of 1000")
	require.Equal(t, 21, strings.Count(result.Stderr, "\n"))
	require.Regexp(t, `\Asfnode: line 1: "1{40}" is not an ID.*\nsfnode: no ID found`, newShell(t).decode(strings.Repeat("1", 1<<20)).Stderr)
}

type lineCounter int

func (c *lineCounter) Write(text []byte) (int, error) {
	*c += lineCounter(bytes.Count(text, []byte("\n")))
	return len(text), nil
}

func TestDecodeStreamsAMillionIDsOnOneLine(t *testing.T) {
	t.Parallel()
	var lines lineCounter
	cmd := newShell(t).command("decode")
	cmd.Stdout = &lines
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	_, err = io.WriteString(input, strings.Repeat("1050118621198921728,", 1_000_000))
	require.NoError(t, err)
	if runtime.GOOS == "linux" {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		require.NoError(t, err)
		peakKiB, err := strconv.Atoi(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(string(status))[1])
		require.NoError(t, err)
		t.Logf("peak memory: %d MiB", peakKiB>>10)
		require.Less(t, peakKiB, 64<<10)
	}
	require.NoError(t, errors.Join(input.Close(), cmd.Wait()))
	require.EqualValues(t, 1_000_000, lines)
}

func TestVersionHelpAndCompletion(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	words := strings.Fields(sh.ok("version"))
	require.Regexp(t, `^sfnode \S+ go\S+ \w+/\w+$`, strings.Join(words, " "))
	require.Contains(t, sh.ok("--version"), words[1])
	require.Contains(t, sh.ok("--help"), "SFNODE_")
	require.Contains(t, sh.ok("completion", "bash"), "sfnode")
	sh.fails("serve", "serv")
}
