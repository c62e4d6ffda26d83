package stores_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"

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
	must(t, d.Signal(syscall.SIGTERM))
	if code, err := d.Wait(fixture.Context(t)); err != nil || code != 0 {
		t.Fatalf("exit code %d, %v", code, err)
	}
	for line := range strings.Lines(d.Stderr()) {
		if !json.Valid([]byte(line)) || strings.Contains(line, secret) {
			t.Errorf("the log has %q", line)
		}
	}
}

func run(t *testing.T, args ...string) string {
	t.Helper()
	result := fixture.Run(t, fixture.Sfnode(t, args...))
	if result.ExitCode != 0 || strings.Contains(result.Stdout+result.Stderr, secret) {
		t.Fatalf("sfnode %s: %+v", args[0], result)
	}
	return result.Stdout
}

func clusterStatus(t *testing.T, place site) (report cluster.Report) {
	t.Helper()
	must(t, json.Unmarshal([]byte(run(t, "cluster", "status", "--json", "--store", place.String())), &report))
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
		must(t, proxy.Heal())
		fixture.Await(t, d.Daemon, "/v1/id")
		if id := fixture.Await(t, d.Daemon, "/v1/segment/orders"); id != "500" {
			t.Errorf("the first segment ID is %s, want 500", id)
		}
		if _, err := d.Get(fixture.Context(t), "/v1/segment/typo"); err == nil || !strings.HasPrefix(err.Error(), "404") {
			t.Errorf("an unknown counter gave %v, want 404", err)
		}
		if report := clusterStatus(t, place); report.Live != 1 || report.Workers[0].Name != "api" {
			t.Errorf("the status is %+v, want one live node", report)
		}
		proxy.DropConnections() // which drivers like to remark on
		d.stop(t)
		if report := clusterStatus(t, place); len(report.Workers) != 0 {
			t.Errorf("after a clean stop the status is %+v", report)
		}

		wrong := place.as(place.url.User.Username(), secret+"-wrong")
		for _, flags := range [][]string{{"--store", wrong.String()}, {"--store", place.String(), "--segment-store", wrong.String()}} {
			result := fixture.Run(t, fixture.Sfnode(t, append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...))
			if result.ExitCode == 0 || !strings.Contains(result.Stderr, "refusing") || strings.Contains(result.Stderr, secret) {
				t.Errorf("with a wrong password in the last of %d flags: %+v", len(flags)/2, result)
			}
		}
	})
}

func TestDaemonNeedsAFlagForUnsafeRedis(t *testing.T) {
	t.Parallel()
	place := redisSystem.private(t, testbed.ServerConfig{Settings: []string{"appendonly=no"}})
	result := fixture.Run(t, fixture.Sfnode(t, "serve", "--listen", "127.0.0.1:0", "--store", place.String()))
	if result.ExitCode == 0 || !strings.Contains(result.Stderr, "--accept-unsafe-redis") {
		t.Errorf("without the flag: %+v", result)
	}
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
		take := func(d daemon) {
			var reply struct{ IDs []snowflake.ID }
			must(t, json.Unmarshal([]byte(fixture.Await(t, d.Daemon, batch)), &reply))
			stream.Add(reply.IDs...)
		}

		sleeper := start("sleeper")
		take(sleeper)
		must(t, sleeper.Freeze())
		successor := start("successor")
		take(successor)
		must(t, sleeper.Thaw())
		fixture.Eventually(t, func() error {
			if _, err := sleeper.Get(fixture.Context(t), batch); err == nil {
				t.Fatal("the thawed daemon issued IDs with a worker ID that it has lost")
			}
			if !strings.Contains(sleeper.Stderr(), "has taken worker ID") {
				return errors.New("the thawed daemon has not noticed its loss")
			}
			return nil
		})
		take(successor)
		successor.stop(t)
		take(sleeper)
		sleeper.stop(t)
		must(t, checker.Report().Err(4000))
	})
}
