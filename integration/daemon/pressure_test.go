package daemon_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/snowflake"
)

// hold sends request on a new connection, and returns the reply's status.
func hold(t *testing.T, address, request string) int {
	t.Helper()
	reply, err := http.ReadResponse(bufio.NewReader(send(t, address, request)), nil)
	require.NoError(t, err)
	require.NoError(t, reply.Body.Close())
	return reply.StatusCode
}

func TestCallersWithNoTokenCannotHoldTheConnections(t *testing.T) {
	t.Parallel()
	d := newShell(t).serve("--token", "s3cret", "--max-connections", "100")
	for range 200 {
		require.Equal(t, http.StatusUnauthorized, hold(t, d.httpAddr(), "GET /v1/id HTTP/1.1\r\nHost: sfnode\r\n\r\n"))
		require.Equal(t, http.StatusOK, hold(t, d.httpAddr(), httpPing))
	}
}

// zooKeeperRequests counts what has arrived at a server.
func zooKeeperRequests(t *testing.T, server *testbed.ZooKeeper) int {
	t.Helper()
	match := regexp.MustCompile(`Received: (\d+)`).FindStringSubmatch(untilClosed(t, send(t, server.Addr(), "srvr")))
	require.NotNil(t, match)
	count, err := strconv.Atoi(match[1])
	require.NoError(t, err)
	return count
}

func TestRequestsToZooKeeper(t *testing.T) {
	t.Parallel()
	server := fixture.ZooKeeper(t, testbed.ZKConfig{})
	sh := newShell(t).with("SFNODE_ZK=" + server.Addr())
	sh.ok("segment", "create", "orders")
	sh.ok("sequence", "create", "orders")
	d := sh.serve(withRedis, "--number", "ticket=T-{key}-{n}")
	unknownNamesAreRationed(t, d, server)
	anIdleDaemonSendsAtMostTenASecond(t, d, server)
}

func anIdleDaemonSendsAtMostTenASecond(t *testing.T, d daemon, server *testbed.ZooKeeper) {
	for key := range 50 {
		d.body(fmt.Sprint("/v1/number/ticket?key=", key))
	}
	// Work from before may still be on its way, so each try counts anew. It is long, as requests come in bursts.
	fixture.Eventually(t, func() error {
		before, began := zooKeeperRequests(t, server)+1, time.Now() // asking for the count is a request too
		for time.Since(began) < 15*time.Second {
			d.body("/metrics")
			time.Sleep(time.Second) // the interval of the scrapes
		}
		rate := float64(zooKeeperRequests(t, server)-before) / time.Since(began).Seconds()
		t.Logf("%.1f requests a second", rate)
		if rate > 10 {
			return errors.New("the idle daemon sends over 10 requests a second")
		}
		return nil
	})
}

func unknownNamesAreRationed(t *testing.T, d daemon, server *testbed.ZooKeeper) {
	const typos, part = 2000, 200
	d.await("/metrics", http.StatusOK, "sfnode_sequence_remaining_ids")
	d.await("/", http.StatusOK, "not used here yet")
	for _, kind := range []string{"segment:", "sequence:"} {
		before, client := zooKeeperRequests(t, server), d.redisClient()
		for range 20 {
			require.Error(t, client.Incr(t.Context(), kind+"typo").Err())
		}
		perLookup := float64(zooKeeperRequests(t, server)-before) / 20
		before, began := zooKeeperRequests(t, server), time.Now()
		// In parts, each with its own timeout: where a lookup takes over 10 ms, all of them are allowed.
		for first := 0; first < typos; first += part {
			pipeline := client.Pipeline()
			for i := first; i < first+part; i++ {
				pipeline.Incr(t.Context(), kind+[]string{fmt.Sprint(i), "Orders"}[i%2])
			}
			replies, _ := pipeline.Exec(t.Context())
			for _, reply := range replies {
				require.ErrorContains(t, reply.Err(), "[not_found]")
			}
		}
		require.EqualValues(t, 1, client.Incr(t.Context(), kind+"orders").Val())
		requests := zooKeeperRequests(t, server) - before
		t.Logf("%s %d requests to ZooKeeper in %v, and %.1f for one lookup", kind, requests, time.Since(began), perLookup)
		require.Less(t, float64(requests), perLookup*100*(2+time.Since(began).Seconds()), "100 lookups a second are allowed, after a first 100")
	}
}

func TestACallerWhoHangsUpIsNoError(t *testing.T) {
	t.Parallel()
	zooKeeper := fixture.Proxy(t, shared.Server(t).Addr())
	d := newShell(t).serve("--zk", zooKeeper.Addr()+newChroot(), "--layout", "js53")
	zooKeeper.Blackhole()
	for mode, path := range map[string]string{"snowflake": "/v1/ids?count=100000", "segment": "/v1/segment/orders", "sequence": "/v1/sequence/orders?count=2"} {
		require.NoError(t, send(t, d.httpAddr(), "GET "+path+" HTTP/1.1\r\nHost: sfnode\r\n\r\n").Close())
		d.awaitMetric(`sfnode_abandoned_requests_total{mode="`+mode+`"}`, 1)
		require.Zero(t, d.metric(`sfnode_errors_total{cause="unavailable",mode="`+mode+`"}`))
	}
}

// queuedInKernel sums what the sockets of a local port have yet to send or to hand over.
func queuedInKernel(t *testing.T, address string) (total int64) {
	t.Helper()
	table, err := os.ReadFile("/proc/net/tcp")
	if err != nil {
		t.Skip("there is no table of sockets:", err)
	}
	local, err := net.ResolveTCPAddr("tcp", address)
	require.NoError(t, err)
	for _, socket := range regexp.MustCompile(fmt.Sprintf(`\d: \w+:%04X \S+ 01 (\w+):(\w+)`, local.Port)).FindAllStringSubmatch(string(table), -1) {
		for _, queue := range socket[1:] {
			queued, err := strconv.ParseInt(queue, 16, 64)
			require.NoError(t, err)
			total += queued
		}
	}
	return total
}

func TestSlowReadersHoldLittleInTheKernel(t *testing.T) {
	t.Parallel()
	const readers = 150
	d := newShell(t).serve("--layout", "time=41,worker=2,sequence=20,unit=1ms,epoch=2010-01-01")
	for range readers {
		answered(t, send(t, d.httpAddr(), strings.Repeat("GET /v1/ids?count=100000 HTTP/1.1\r\nHost: sfnode\r\n\r\n", 3)))
	}
	d.ids(100_000)
	queued := queuedInKernel(t, d.httpAddr())
	t.Logf("the kernel holds %d MiB", queued>>20)
	require.Positive(t, queued)
	require.Less(t, queued, int64(readers*256<<10))
}

func TestARedisPipelineIsAnsweredUpToItsLimitAndRefusedPastIt(t *testing.T) {
	t.Parallel()
	const command = "*2\r\n$4\r\nINCR\r\n$9\r\nsnowflake\r\n"
	d := newShell(t).serve(withRedis)
	require.Equal(t, 280_000, strings.Count(untilClosed(t, send(t, d.redisAddr(), strings.Repeat(command, 280_000)+"QUIT\r\n")), ":"))
	began := time.Now()
	replies := untilClosed(t, send(t, d.redisAddr(), strings.Repeat(command, 1_000_000)))
	t.Logf("refused in %v", time.Since(began))
	require.Regexp(t, `\d\r\n-ERR the pipeline is too long.* 8 MiB of commands\r\n\z`, replies[len(replies)-200:])
}

func TestOverloadWastesNoID(t *testing.T) {
	t.Parallel()
	js53, err := snowflake.ParseLayout("js53")
	require.NoError(t, err)
	d := newShell(t).serve("--layout", "js53")
	var crowd []net.Conn
	for range 600 {
		crowd = append(crowd, send(t, d.httpAddr(), "GET /v1/ids?count=1024 HTTP/1.0\r\n"))
	}
	for _, conn := range crowd {
		_, err := io.WriteString(conn, "\r\n")
		require.NoError(t, err)
	}
	d.id()
	served, ticks := 0, map[int64]int{}
	for _, conn := range crowd {
		head, body, _ := strings.Cut(untilClosed(t, conn), "\r\n\r\n")
		var reply struct{ IDs []snowflake.ID }
		require.NoError(t, json.Unmarshal([]byte(body), &reply))
		if len(reply.IDs) == 0 {
			require.Contains(t, head, "Retry-After")
			require.Contains(t, body, "would wait behind others")
			continue
		}
		served++
		for _, id := range reply.IDs {
			ticks[int64(id)>>(js53.WorkerBits+js53.SequenceBits)]++
		}
	}
	require.GreaterOrEqual(t, served, 25)
	require.Less(t, served, len(crowd))
	require.Greater(t, served*1024/len(ticks), 128, "the ticks that were used went mostly to those who were served")
}
