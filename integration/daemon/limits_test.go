package daemon_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const (
	httpPing  = "GET /healthz HTTP/1.1\r\nHost: sfnode\r\n\r\n"
	redisPing = "PING\r\n"
)

// send opens a connection and writes text to it.
func send(t *testing.T, address, text string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(fixture.Patience)))
	_, err = io.WriteString(conn, text)
	require.NoError(t, err)
	return conn
}

// answered returns conn once the daemon has begun to reply on it.
func answered(t *testing.T, conn net.Conn) net.Conn {
	t.Helper()
	_, err := conn.Read(make([]byte, 1))
	require.NoError(t, err)
	return conn
}

// untilClosed returns all that the daemon says before it hangs up.
func untilClosed(t *testing.T, conn net.Conn) string {
	t.Helper()
	text, err := io.ReadAll(conn)
	require.NoError(t, err)
	return string(text)
}

func TestConnectionsPastTheLimitAreToldSoButProbesAreAnswered(t *testing.T) {
	t.Parallel()
	d := newShell(t).start(withRedis, "--max-connections", "2")
	answered(t, send(t, d.httpAddr(), httpPing))
	held := answered(t, send(t, d.redisAddr(), redisPing))

	require.Regexp(t, `(?s)^HTTP/1.1 503 .*Retry-After: 1.*"code":"overloaded"`, untilClosed(t, send(t, d.httpAddr(), "GET /v1/id HTTP/1.1\r\nHost: sfnode\r\n\r\n")))
	for range 100 { // silent ones must not use up the room for probes
		send(t, d.httpAddr(), "")
	}
	require.Contains(t, untilClosed(t, send(t, d.httpAddr(), httpPing)), "200 OK")
	require.Equal(t, "-ERR max number of clients reached\r\n", untilClosed(t, send(t, d.redisAddr(), redisPing)))
	require.NoError(t, held.Close())
	fixture.Eventually(t, func() error {
		if reply := untilClosed(t, send(t, d.httpAddr(), "GET /metrics HTTP/1.0\r\n\r\n")); !strings.Contains(reply, "\nsfnode_connections 2\n") {
			return fmt.Errorf("the freed place is not given out: %.200s", reply)
		}
		return nil
	})
}

func TestTheLimitOnConnectionsFitsThatOnMemory(t *testing.T) {
	t.Parallel()
	d := newShell(t).with("GOMEMLIMIT=32MiB").start()
	require.EqualValues(t, 512, d.metric("sfnode_connections_limit"))
	d.awaitLog("on memory allows fewer connections")
}

func TestWhatIsTooLongIsRefusedBeforeItEnds(t *testing.T) {
	t.Parallel()
	d := newShell(t).serve(withRedis)
	d.body("/v1/id", "Cookie", strings.Repeat("x", 15<<10))
	require.Contains(t, untilClosed(t, send(t, d.httpAddr(), "GET /v1/id HTTP/1.1\r\nCookie: "+strings.Repeat("x", 17<<10))), " 431 ")
	require.Contains(t, untilClosed(t, send(t, d.redisAddr(), "*2\r\n$4\r\nINCR\r\n$999999999\r\n"+strings.Repeat("x", 5<<10))), "up to 4096 bytes")
	d.await("/v1/segment/"+strings.Repeat("n", 129), http.StatusBadRequest, "128")
}

func TestIdleConnectionsAreClosed(t *testing.T) {
	t.Parallel()
	d, began := newShell(t).serve(withRedis, "--idle-timeout", "1s"), time.Now()
	overHTTP, overRedis := send(t, d.httpAddr(), httpPing), send(t, d.redisAddr(), redisPing)
	require.Contains(t, untilClosed(t, overHTTP), "200 OK")
	require.GreaterOrEqual(t, time.Since(began), time.Second)
	require.Equal(t, "+PONG\r\n", untilClosed(t, overRedis))
}

// withstands checks that others are served after crowd has connected, and that it costs at most mostBytes.
func (d daemon) withstands(mostBytes float64, crowd func(overHTTP, overRedis string)) {
	d.t.Helper()
	if runtime.GOOS != "linux" {
		d.t.Skip("the bounds on memory are for Linux")
	}
	const memory = "process_resident_memory_bytes"
	before := d.metric(memory)
	crowd(d.httpAddr(), d.redisAddr())
	d.ids(2000)
	require.Len(d.t, d.redisClient().LPopCount(d.t.Context(), "snowflake", 2000).Val(), 2000)
	grown := d.metric(memory) - before
	d.t.Logf("memory grew by %.0f MiB", grown/(1<<20))
	require.Less(d.t, grown, mostBytes)
}

func TestTenThousandIdleConnectionsStarveNobody(t *testing.T) {
	t.Parallel()
	const idle = 10_000
	d := newShell(t).serve(withRedis)
	if d.metric("sfnode_connections_limit") < idle+100 {
		fixture.Must(t, &testbed.MissingError{What: "room for 11,000 open files", Setup: "ulimit -n 11000"})
	}
	d.withstands(idle*32<<10, func(overHTTP, overRedis string) {
		for range idle / 100 { // few enough at a time for any listen backlog
			var batch []net.Conn
			for range 50 {
				batch = append(batch, send(t, overHTTP, httpPing), send(t, overRedis, redisPing))
			}
			for _, conn := range batch {
				answered(t, conn)
			}
		}
	})
	require.Greater(t, d.metric("sfnode_connections"), float64(idle))
}

func TestStalledClientsStarveNobodyAndTheirRepliesAreNotHeld(t *testing.T) {
	t.Parallel()
	// Each asks for more than a socket's buffers take, in replies of over 2 MiB.
	const stalled, requests = 64, 20
	d := newShell(t).serve(withRedis, "--layout", "time=41,worker=2,sequence=20,unit=1ms,epoch=2010-01-01")
	d.withstands(stalled<<20, func(overHTTP, overRedis string) {
		for range stalled / 2 {
			answered(t, send(t, overHTTP, strings.Repeat("GET /v1/ids?count=100000 HTTP/1.1\r\nHost: sfnode\r\n\r\n", requests)))
			answered(t, send(t, overRedis, strings.Repeat("LPOP snowflake 100000\r\n", requests)))
			send(t, overHTTP, "GET /v1/id HT")
			send(t, overRedis, "*2\r\n$4\r\nIN")
		}
	})
}
