// Package daemon_test runs the sfnode binary as its users do.
package daemon_test

import (
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/snowflake"
)

var shared = fixture.SharedZooKeeper{Config: testbed.ZKConfig{TLS: testbed.MutualTLS}}

func TestMain(m *testing.M) {
	fixture.SideBySide(5) // most of a test is a first node's wait
	os.Exit(shared.Run(m))
}

func newChroot() string { return "/" + rand.Text() }

// shell runs commands with its own home directory and variables, so that no
// default leads to the user's state or to a fixed port.
type shell struct {
	t    *testing.T
	home string
	env  []string
}

func newShell(t *testing.T) shell {
	home := t.TempDir()
	return shell{t, home, []string{"HOME=" + home, "LocalAppData=" + home, "XDG_STATE_HOME=", "SFNODE_LISTEN=127.0.0.1:0"}}
}

// newZooKeeperShell has SFNODE_ZK set to a chroot of its own.
func newZooKeeperShell(t *testing.T) shell {
	return newShell(t).with("SFNODE_ZK=" + shared.Server(t).Addr() + newChroot())
}

// onEachStore runs test in a shell whose commands use the file store, and in one with ZooKeeper.
func onEachStore(t *testing.T, test func(*testing.T, shell)) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) shell{"file": newShell, "zookeeper": newZooKeeperShell} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

func (s shell) with(variables ...string) shell {
	s.env = slices.Concat(s.env, variables)
	return s
}

func (s shell) command(args ...string) *exec.Cmd {
	cmd := fixture.Sfnode(s.t, args...)
	cmd.Env = append(cmd.Env, s.env...)
	return cmd
}

// ok returns the standard output of a command that must succeed.
func (s shell) ok(args ...string) string {
	s.t.Helper()
	return fixture.Output(s.t, s.command(args...))
}

// fails returns the standard error of a command that must fail, naming cause.
func (s shell) fails(cause string, args ...string) string {
	s.t.Helper()
	result := fixture.Run(s.t, s.command(args...))
	require.Equal(s.t, 1, result.ExitCode, "%q: %+v", args, result)
	require.Contains(s.t, result.Stderr, cause, args)
	require.Empty(s.t, result.Stdout, args)
	return result.Stderr
}

// clusterStatus is the output of cluster status --json, spelt out since scripts rely on it.
type clusterStatus struct {
	Cluster, Layout      string
	Range                struct{ First, Last int }
	FencedUntil          string `json:"fenced_until"`
	Live, Reserved, Free int
	Workers              []struct {
		ID                   int
		State, Name, Address string
		LeftMilli            int64 `json:"reservation_left_ms"`
	}
}

func (s shell) status(args ...string) (status clusterStatus) {
	s.t.Helper()
	require.NoError(s.t, json.Unmarshal([]byte(s.ok(append([]string{"cluster", "status", "--json"}, args...)...)), &status))
	return status
}

type daemon struct {
	*testbed.Process
	t   *testing.T
	url string
	// token and tls are what requests are sent with.
	token string
	tls   *tls.Config
}

// start returns once the daemon listens.
func (s shell) start(args ...string) daemon {
	s.t.Helper()
	d := daemon{Process: fixture.Process(s.t, s.command(append([]string{"serve"}, args...)...)), t: s.t}
	d.url = d.awaitLog(`listening.*(https?://127\.0\.0\.1:\d+)\D`)[1]
	return d
}

// serve returns once the daemon is ready.
func (s shell) serve(args ...string) daemon {
	s.t.Helper()
	d := s.start(args...)
	d.await("/readyz", http.StatusOK, "")
	return d
}

// withRedis is the flag that turns the Redis protocol on.
const withRedis = "--redis-listen=127.0.0.1:0"

func (d daemon) httpAddr() string {
	_, address, _ := strings.Cut(d.url, "://")
	return address
}

func (d daemon) redisAddr() string {
	d.t.Helper()
	return d.awaitLog(`listening.*rediss?://(127\.0\.0\.1:\d+)\D`)[1]
}

// awaitLog returns the match of pattern, and its groups.
func (d daemon) awaitLog(pattern string) []string {
	d.t.Helper()
	return fixture.AwaitOutput(d.t, d.Process, pattern)
}

// get takes headers as name, value, name, value.
func (d daemon) get(path string, headers ...string) (status int, body string) {
	d.t.Helper()
	request, err := http.NewRequest(http.MethodGet, d.url+path, nil)
	require.NoError(d.t, err)
	if d.token != "" {
		request.Header.Set("Authorization", "Bearer "+d.token)
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	client := http.Client{Timeout: fixture.Patience, Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: d.tls}}
	reply, err := client.Do(request)
	require.NoError(d.t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	require.NoError(d.t, err)
	return reply.StatusCode, string(text)
}

// body is get for a request that must succeed.
func (d daemon) body(path string, headers ...string) string {
	d.t.Helper()
	status, body := d.get(path, headers...)
	require.Equal(d.t, http.StatusOK, status, body)
	return body
}

// metric returns the value of a series, written as /metrics writes it.
func (d daemon) metric(series string) float64 {
	d.t.Helper()
	_, rest, found := strings.Cut(d.body("/metrics"), "\n"+series+" ")
	require.True(d.t, found, "/metrics lacks %s", series)
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	require.NoError(d.t, err)
	return value
}

// awaitMetric is for series that the daemon reads from its stores in the background.
func (d daemon) awaitMetric(series string, want float64) {
	d.t.Helper()
	d.await("/metrics", http.StatusOK, "\n"+series+" "+strconv.FormatFloat(want, 'g', -1, 64)+"\n")
}

func (d daemon) await(path string, wantStatus int, phrase string) {
	d.t.Helper()
	fixture.Must(d.t, d.Await(fixture.Context(d.t), func() error {
		if status, body := d.get(path); status != wantStatus || !strings.Contains(body, phrase) {
			return fmt.Errorf("%s answers %d %s, want %d with %q", path, status, body, wantStatus, phrase)
		}
		return nil
	}))
}

func (d daemon) id() snowflake.ID {
	d.t.Helper()
	id, err := snowflake.ParseID(d.body("/v1/id"))
	require.NoError(d.t, err)
	return id
}

func (d daemon) ids(count int) []snowflake.ID {
	d.t.Helper()
	body := d.body(fmt.Sprint("/v1/ids?count=", count))
	require.True(d.t, strings.HasPrefix(body, `{"ids":["`), "%.40s", body)
	var reply struct{ IDs []snowflake.ID }
	require.NoError(d.t, json.Unmarshal([]byte(body), &reply))
	require.Equal(d.t, count, len(reply.IDs))
	return reply.IDs
}

// stop sends SIGTERM, and demands a clean exit.
func (d daemon) stop() {
	d.t.Helper()
	require.NoError(d.t, d.Stop(fixture.Context(d.t)))
}

func workerOf(t *testing.T, id snowflake.ID) int {
	t.Helper()
	parts, err := snowflake.Twitter().Decode(id)
	require.NoError(t, err)
	return parts.Worker
}

// tool returns a command for a program of one of scripts/packages.txt.
func tool(t *testing.T, name string, args ...string) *exec.Cmd {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		fixture.Must(t, &testbed.MissingError{What: name, Setup: "scripts/test.sh"})
	}
	return exec.Command(name, args...)
}
