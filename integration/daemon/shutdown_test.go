package daemon_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// caller draws IDs over one connection, and returns how many it got.
type caller func() (int, error)

func httpCaller(d daemon, path string) caller {
	client := &http.Client{Timeout: fixture.Patience, Transport: &http.Transport{}}
	return func() (int, error) {
		reply, err := client.Get(d.url + path)
		if err != nil {
			return 0, err
		}
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		if err != nil || reply.StatusCode != http.StatusOK {
			return 0, errors.Join(err, fmt.Errorf("%s: %.200s", reply.Status, body))
		}
		return 1 + strings.Count(string(body), ","), nil
	}
}

func redisCaller(d daemon, key string, depth int) caller {
	client, ctx := d.redisClient(), d.t.Context()
	return func() (got int, err error) {
		pipeline := client.Pipeline()
		replies := make([]*redis.IntCmd, depth)
		for i := range replies {
			replies[i] = pipeline.Incr(ctx, key)
		}
		_, err = pipeline.Exec(ctx)
		for _, reply := range replies {
			if reply.Val() != 0 {
				got++
			}
		}
		return got, err
	}
}

func TestShutdownUnderLoadDeliversEveryIDThatWasIssued(t *testing.T) {
	t.Parallel()
	sh := newZooKeeperShell(t)
	sh.ok("segment", "create", "orders")
	sh.ok("sequence", "create", "invoices")
	audit := filepath.Join(sh.home, "audit.log")
	d := sh.serve(withRedis, "--audit-log", audit)
	callers := []caller{
		httpCaller(d, "/v1/id"), httpCaller(d, "/v1/ids?count=50000"),
		httpCaller(d, "/v1/segment/orders"), httpCaller(d, "/v1/sequence/invoices?count=100"),
		redisCaller(d, "snowflake", 1), redisCaller(d, "segment:orders", 500), redisCaller(d, "sequence:invoices", 20),
	}
	var received atomic.Int64
	var warm, running sync.WaitGroup
	endings := make([]error, len(callers))
	for i, call := range callers {
		warm.Add(1)
		running.Go(func() {
			warmed := sync.OnceFunc(warm.Done)
			defer warmed()
			for calls := 0; endings[i] == nil; calls++ {
				var got int
				got, endings[i] = call()
				if received.Add(int64(got)); calls == 3 {
					warmed()
				}
			}
		})
	}
	warm.Wait()
	d.stop()
	running.Wait()

	issued, served := 0, map[string]bool{}
	for _, line := range jsonLines[auditLine](t, fixture.Read(t, audit)) {
		issued += line.Count
		served[line.Client+" "+line.Mode] = true
	}
	require.Len(t, served, 6, "each mode over each protocol")
	require.EqualValues(t, issued, received.Load())
	for _, ending := range endings {
		require.True(t, errors.Is(ending, io.EOF) || errors.Is(ending, syscall.ECONNREFUSED) || errors.Is(ending, syscall.ECONNRESET),
			"a caller was told %v, and not just turned away", ending)
	}
	require.Empty(t, sh.status().Workers)
}

func TestShutdownWaitsForRequestsThatWaitForTheStore(t *testing.T) {
	t.Parallel()
	proxy := fixture.Proxy(t, shared.Server(t).Addr())
	sh := newShell(t).with("SFNODE_ZK=" + proxy.Addr() + newChroot())
	sh.ok("sequence", "create", "invoices")
	d := sh.serve(withRedis)
	d.body("/v1/sequence/invoices")
	overHTTP, overRedis := answered(t, send(t, d.httpAddr(), httpPing)), answered(t, send(t, d.redisAddr(), redisPing))
	idle := answered(t, send(t, d.httpAddr(), httpPing))

	proxy.Blackhole()
	_, httpErr := io.WriteString(overHTTP, "GET /v1/sequence/invoices HTTP/1.1\r\nHost: sfnode\r\n\r\n")
	_, redisErr := io.WriteString(overRedis, "INCR sequence:invoices\r\n")
	require.NoError(t, errors.Join(httpErr, redisErr, d.Signal(syscall.SIGTERM)))
	untilClosed(t, idle) // the grace for last requests is over
	require.NoError(t, proxy.Heal())

	// A write that the black hole held for too long is made again, and leaves a gap.
	id := regexp.MustCompile(`\r\n(?:\r\n|:)([2-9]|[1-9]\d+)(?:\r\n)?$`)
	var ids []string
	for _, reply := range []string{untilClosed(t, overHTTP), untilClosed(t, overRedis)} {
		require.Regexp(t, id, reply)
		ids = append(ids, id.FindStringSubmatch(reply)[1])
	}
	require.NotEqual(t, ids[0], ids[1])
	require.Zero(t, fixture.ExitCode(t, d.Process))
}
