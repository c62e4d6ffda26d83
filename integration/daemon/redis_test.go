package daemon_test

import (
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/snowflake"
)

// redisTool points redis-cli or redis-benchmark at the daemon.
func (d daemon) redisTool(name string, args ...string) *exec.Cmd {
	d.t.Helper()
	host, port, err := net.SplitHostPort(d.redisAddr())
	require.NoError(d.t, err)
	return tool(d.t, name, append([]string{"-h", host, "-p", port}, args...)...)
}

func (d daemon) redisCLI(args ...string) string {
	d.t.Helper()
	return strings.TrimSpace(fixture.Output(d.t, d.redisTool("redis-cli", args...)))
}

// redisClient never retries, so that no failure is hidden.
func (d daemon) redisClient() *redis.Client {
	client := redis.NewClient(&redis.Options{
		Addr: d.redisAddr(), Password: d.token, TLSConfig: d.tls,
		MaxRetries: -1, DialTimeout: fixture.Patience, ReadTimeout: fixture.Patience,
	})
	d.t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestRedisCLIGetsEveryKindOfID(t *testing.T) {
	t.Parallel()
	sh := newZooKeeperShell(t)
	sh.ok("segment", "create", "orders", "--start", "500")
	sh.ok("sequence", "create", "发票:2026")
	d := sh.serve(withRedis, "--worker-id", "7")

	for _, protocol := range []string{"-2", "-3"} {
		id, err := snowflake.ParseID(d.redisCLI(protocol, "incr", "snowflake"))
		require.NoError(t, err)
		require.Equal(t, 7, workerOf(t, id))
	}
	require.Equal(t, "500", d.redisCLI("INCR", "segment:orders"))
	require.Equal(t, "501\n502\n503", d.redisCLI("LPOP", "segment:orders", "3"))
	require.Equal(t, "1", d.redisCLI("INCR", "sequence:发票:2026"))
	require.Equal(t, "2\n3", d.redisCLI("LPOP", "sequence:发票:2026", "2"))
	require.Contains(t, d.redisCLI("INCR", "sequence:typo"), "ERR [not_found]")
	require.Contains(t, d.redisCLI("LPOP", "snowflake", "100001"), "from 1 to 100000")
	require.Contains(t, d.redisCLI("DEL", "segment:orders"), "unknown command")

	pipe := d.redisTool("redis-cli", "--pipe")
	pipe.Stdin = strings.NewReader(strings.Repeat("INCR segment:orders\r\n", 5000))
	require.Contains(t, fixture.Output(t, pipe), "errors: 0, replies: 5000")
	require.Equal(t, "5504", d.body("/v1/segment/orders"))
}

func TestRedisBenchmarkGetsAnIDForEachCommand(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.ok("segment", "create", "orders")
	d := sh.serve(withRedis)
	const each = 3200 // a multiple of what the clients have under way, or more would be sent
	for _, depth := range []string{"1", "16"} {
		for _, key := range []string{"snowflake", "segment:orders"} {
			result := fixture.Run(t, d.redisTool("redis-benchmark", "-q", "-c", "4", "-n", fmt.Sprint(each), "-P", depth, "INCR", key))
			require.Zero(t, result.ExitCode)
			require.Empty(t, result.Stderr)
			require.Contains(t, result.Stdout, "requests per second")
		}
	}
	require.EqualValues(t, 2*each, d.metric(`sfnode_ids_issued_total{client="unknown",mode="snowflake"}`))
	require.Equal(t, fmt.Sprint(2*each+1), d.body("/v1/segment/orders"))
}

func TestGoRedisPipelinesASequenceAndLosesNoIDToATransaction(t *testing.T) {
	t.Parallel()
	sh, ctx := newZooKeeperShell(t), t.Context()
	sh.ok("sequence", "create", "invoices")
	client := sh.serve(withRedis).redisClient()
	const key = "sequence:invoices"

	_, err := client.TxPipelined(ctx, func(transaction redis.Pipeliner) error { return transaction.Incr(ctx, key).Err() })
	require.ErrorContains(t, err, "use a pipeline without one")

	pipeline := client.Pipeline()
	first, batch, byOne := pipeline.Incr(ctx, key), pipeline.LPopCount(ctx, key, 1500), pipeline.IncrBy(ctx, key, 1)
	_, err = pipeline.Exec(ctx)
	require.NoError(t, err)
	require.Equal(t, []int64{1, 1502}, []int64{first.Val(), byOne.Val()})
	require.Len(t, slices.Compact(batch.Val()), 1500)
}
