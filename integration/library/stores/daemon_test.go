package stores_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/idcheck"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/snowflake"
)

type daemon struct{ testbed.Daemon }

func serve(t *testing.T, args ...string) daemon {
	t.Helper()
	common := []string{"serve", "--listen", "127.0.0.1:0", "--log-level", "trace", "--log-format", "json"}
	return daemon{fixture.Daemon(t, fixture.Sfnode(t, append(common, args...)...))}
}

// stop also checks that no driver has printed on its own, and nothing has told the password.
func (d daemon) stop(t *testing.T) {
	t.Helper()
	require.NoError(t, d.Stop(fixture.Context(t)))
	for line := range strings.Lines(d.Stderr()) {
		require.True(t, json.Valid([]byte(line)), line)
		require.NotContains(t, line, secret)
	}
}

func run(t *testing.T, args ...string) string {
	t.Helper()
	result := fixture.Run(t, fixture.Sfnode(t, args...))
	require.Zero(t, result.ExitCode)
	require.NotContains(t, result.Stdout+result.Stderr, secret)
	return result.Stdout
}

func clusterStatus(t *testing.T, place site) (report cluster.Report) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(run(t, "cluster", "status", "--json", "--store", place.String())), &report))
	return report
}

func TestDaemon(t *testing.T) {
	each(t, systems, func(t *testing.T, s *system) {
		place, counters := s.site(t), s.site(t)
		run(t, "segment", "create", "orders", "--start", "500", "--segment-store", counters.String())
		behindProxy, proxy := place.proxied(t)
		proxy.Cut()
		d := serve(t, "--name", "api", "--store", behindProxy.String(), "--segment-store", counters.String())
		fixture.Eventually(t, func() error {
			if _, err := d.Get(fixture.Context(t), "/v1/id"); err == nil || !strings.Contains(err.Error(), "503") || !strings.Contains(d.Stderr(), "connection refused") {
				return fmt.Errorf("want 503, and the cause in the log: %w", err)
			}
			return nil
		})
		require.NoError(t, proxy.Heal())
		fixture.Await(t, d.Daemon, "/v1/id")
		id := fixture.Await(t, d.Daemon, "/v1/segment/orders")
		assert.Equal(t, "500", id)
		_, err := d.Get(fixture.Context(t), "/v1/segment/typo")
		require.Error(t, err)
		require.Regexp(t, "^404", err.Error())
		fixture.Eventually(t, func() error { // a node may issue before it is listed
			if live := clusterStatus(t, place).Live; live != 1 {
				return fmt.Errorf("%d nodes are live", live)
			}
			return nil
		})
		report := clusterStatus(t, place)
		require.Equal(t, "api", report.Workers[0].Name)
		proxy.DropConnections() // which drivers like to remark on

		// A release has 5 s, which its round trips through the proxy can use up on a busy machine.
		direct := serve(t, "--name", "direct", "--store", place.String())
		fixture.Await(t, direct.Daemon, "/v1/id")
		direct.stop(t)
		fixture.Eventually(t, func() error {
			now := clusterStatus(t, place).Workers
			require.Len(t, now, 1, "the worker ID was not released")
			if now[0].ReservedUntil <= report.Workers[0].ReservedUntil {
				return errors.New("the daemon has not renewed")
			}
			return nil
		})
		d.stop(t)
		assert.NotContains(t, d.Stderr(), "Unwrap")

		wrong := place.as(place.url.User.Username(), secret+"-wrong")
		for _, flags := range [][]string{{"--store", wrong.String()}, {"--store", place.String(), "--segment-store", wrong.String()}} {
			result := fixture.Run(t, fixture.Sfnode(t, append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...))
			require.NotZero(t, result.ExitCode)
			require.Contains(t, result.Stderr, "refusing")
			require.NotContains(t, result.Stderr, secret)
		}
	})
}

func TestDaemonNeedsAFlagForUnsafeRedis(t *testing.T) {
	t.Parallel()
	place := redisSystem.private(t, testbed.ServerConfig{Settings: []string{"appendonly=no"}})
	result := fixture.Run(t, fixture.Sfnode(t, "serve", "--listen", "127.0.0.1:0", "--store", place.String()))
	require.NotZero(t, result.ExitCode)
	require.Contains(t, result.Stderr, "--accept-unsafe-redis")
	d := serve(t, "--store", place.String(), "--accept-unsafe-redis")
	fixture.Await(t, d.Daemon, "/v1/id")
	d.stop(t)
}

// There is one worker ID, so only the reservations keep the two daemons apart.
func TestDaemonFrozenPastItsReservation(t *testing.T) {
	each(t, systems, func(t *testing.T, s *system) {
		place, checker := s.site(t), idcheck.New(snowflake.Twitter())
		// One stream, as each owner's IDs must lie above those of the one before.
		stream := checker.Stream("owners in turn")
		start := func(name string) daemon {
			return serve(t, "--name", name, "--store", place.String(), "--workers", "7-7", "--outage-budget", "4s")
		}
		const batch = "/v1/ids?count=1000"
		take := func(d daemon) { stream.Add(fixture.AwaitIDs(t, d.Daemon, batch)...) }

		sleeper := start("sleeper")
		take(sleeper)
		require.NoError(t, sleeper.Freeze())
		successor := start("successor")
		take(successor)
		require.NoError(t, sleeper.Thaw())
		fixture.Eventually(t, func() error {
			_, err := sleeper.Get(fixture.Context(t), batch)
			require.Error(t, err, "the thawed daemon issued IDs with a worker ID that it has lost")
			if !strings.Contains(sleeper.Stderr(), "has taken worker ID") {
				return errors.New("the thawed daemon has not noticed its loss")
			}
			return nil
		})
		take(successor)
		successor.stop(t)
		take(sleeper)
		sleeper.stop(t)
		require.NoError(t, checker.Report().Err(4000))
	})
}
