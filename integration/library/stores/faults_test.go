package stores_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/idcheck"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/snowflake"
)

// load calls take until stop or the end of the test, and counts its successes.
type load struct {
	successes atomic.Int64
	stop      func()
}

func startLoad(t *testing.T, take func(context.Context) error) *load {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	l := &load{stop: func() { cancel(); running.Wait() }}
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			if take(ctx) == nil {
				l.successes.Add(1)
			}
		}
	})
	t.Cleanup(l.stop)
	return l
}

func snowflakeLoad(t *testing.T, n *node.Node, stream *idcheck.Stream) *load {
	return startLoad(t, func(context.Context) error {
		var ids [100]snowflake.ID
		err := n.Fill(ids[:])
		if err == nil {
			stream.Add(ids[:]...)
		}
		return err
	})
}

func counterLoad(t *testing.T, counter *segment.Counter, dense *denseIDs) *load {
	return startLoad(t, func(ctx context.Context) error {
		id, err := counter.Next(ctx)
		if err == nil {
			dense.add(t, nil, id)
		} else if errors.Is(err, segment.ErrRewound) || errors.Is(err, segment.ErrNotFound) || errors.Is(err, segment.ErrRefused) {
			assert.Failf(t, "an outage was reported as an answer", "%v", err)
		}
		return err
	})
}

// progress waits until each load has had 20 more successes.
func progress(t *testing.T, loads ...*load) {
	t.Helper()
	for i, l := range loads {
		goal := l.successes.Load() + 20
		fixture.Eventually(t, func() error {
			if done := l.successes.Load(); done < goal {
				return fmt.Errorf("load %d has had %d successes, want %d", i, done, goal)
			}
			return nil
		})
	}
}

func join(t *testing.T, store lease.Store, options ...node.Option) *node.Node {
	t.Helper()
	n, err := node.New(fixture.Context(t), store, options...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = n.Close() })
	return n
}

func TestServerKilledUnderLoad(t *testing.T) {
	each(t, systems, func(t *testing.T, s *system) {
		place := s.private(t, testbed.ServerConfig{Password: password})
		checker := idcheck.New(snowflake.Twitter())
		var dense denseIDs
		var loads []*load
		issue := func(name string, budget time.Duration) (*node.Node, *load) {
			n := join(t, place.leases(t), node.WithName(name), node.WithWorkers(0, 2), node.WithOutageBudget(budget))
			return n, snowflakeLoad(t, n, checker.Stream(name))
		}
		patient, patientLoad := issue("patient", time.Hour)
		hasty, hastyLoad := issue("hasty", 2*time.Second)
		require.NoError(t, place.counters(t).Create(fixture.Context(t), "orders", 1, 10))
		count := func(option segment.Option) *load {
			return counterLoad(t, openCounter(t, []segment.Store{place.counters(t)}, option), &dense)
		}
		loads = append(loads, patientLoad, hastyLoad, count(segment.WithStrict()), count(segment.WithMaxStep(1)))
		progress(t, loads...)

		acknowledged := patient.Status().ReservedUntil
		require.NoError(t, place.server.Kill(fixture.Context(t)))
		fixture.Eventually(t, func() error {
			if err := hasty.Status().Err; !errors.Is(err, node.ErrUnavailable) {
				return fmt.Errorf("the short reservation has not ended: %w", err)
			}
			return nil
		})
		progress(t, patientLoad)
		require.NoError(t, place.server.Start(fixture.Context(t)))
		fixture.Eventually(t, func() error {
			if status := patient.Status(); !status.ReservedUntil.After(acknowledged) || status.StoreErr != nil {
				return fmt.Errorf("the reservation has not been renewed: %+v", status)
			}
			return nil
		})
		progress(t, loads...)

		// Newcomers know only what the server kept.
		_, newLoad := issue("newcomer", time.Hour)
		loads = append(loads, newLoad, count(segment.WithMaxStep(1)))
		progress(t, loads...)
		for _, l := range loads {
			l.stop()
		}
		require.NoError(t, checker.Report().Err(10_000))
	})
}

// commitFragment is in the request after which a write to key stands.
func commitFragment(s *system, value string) string {
	switch s {
	case mariaDB:
		return "COMMIT"
	case postgres:
		return "commit\x00" // not synchronous_commit, nor "read committed"
	}
	return value
}

// sabotaged loses the reply to the first write of a worker record.
type sabotaged struct {
	lease.Store
	once func()
}

func (s sabotaged) Swap(ctx context.Context, key string, version lease.Version, value []byte) error {
	if key == "default/workers/7" {
		s.once()
	}
	return s.Store.Swap(ctx, key, version, value)
}

func TestLostReply(t *testing.T) {
	each(t, systems, func(t *testing.T, s *system) {
		place, proxy := s.site(t).proxied(t)
		ctx, leases, counters := fixture.Context(t), place.leases(t), place.counters(t)
		wasWritten := func(trap *testbed.Trap, check func() error) {
			t.Helper()
			require.NoError(t, trap.Wait(ctx))
			fixture.Eventually(t, check)
		}

		// The only worker ID is claimed, and the node must find that the claim is its own.
		var trap *testbed.Trap
		n := join(t, sabotaged{leases, sync.OnceFunc(func() { trap = proxy.LoseReply(commitFragment(s, `"token"`)) })}, node.WithWorkers(7, 7))
		require.NoError(t, trap.Wait(ctx))
		require.NoError(t, errOf(n.Next()))
		_ = n.Close() // or a heartbeat would set off the next trap; other tests time a release, with no proxy

		trap = proxy.LoseReply(commitFragment(s, "unheard"))
		err := leases.Swap(ctx, "c", 0, []byte(`"unheard"`))
		require.Error(t, err)
		require.NotErrorIs(t, err, lease.ErrConflict)
		require.NotErrorIs(t, err, lease.ErrRefused)
		wasWritten(trap, func() error {
			if entry, err := leases.Get(ctx, "c"); entry.Version == 0 {
				return fmt.Errorf("the write is not there: %w", err)
			}
			return nil
		})

		require.NoError(t, counters.Create(ctx, "orders", 1, 10))
		fragment := commitFragment(s, `"next"`)
		if s == redisSystem {
			fragment = "INCRBY"
		}
		trap = proxy.LoseReply(fragment)
		_, err = counters.Advance(ctx, "orders", 10)
		require.Error(t, err)
		wasWritten(trap, func() error {
			if record, err := counters.Read(ctx, "orders"); record.Next != 11 {
				return fmt.Errorf("the counter is at %d, want it advanced once: %w", record.Next, err)
			}
			return nil
		})
	})
}

// The drivers' own limits are 5 s and more, and would end a call with another error.
func TestSilentServerDoesNotOutlastTheContext(t *testing.T) {
	each(t, systems, func(t *testing.T, s *system) {
		place, proxy := s.site(t).proxied(t)
		leases, counters := place.leases(t), place.counters(t)
		require.NoError(t, leases.Swap(fixture.Context(t), "c", 0, []byte("{}")))
		require.NoError(t, counters.Create(fixture.Context(t), "orders", 1, 10))
		proxy.Blackhole()
		defer proxy.Cut()
		for name, call := range map[string]func(context.Context) error{
			"Get":     func(ctx context.Context) error { return errOf(leases.Get(ctx, "c")) },
			"Swap":    func(ctx context.Context) error { return leases.Swap(ctx, "d", 0, []byte("{}")) },
			"Advance": func(ctx context.Context) error { return errOf(counters.Advance(ctx, "orders", 1)) },
		} {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(100*time.Millisecond, cancel)
			err := call(ctx)
			assert.ErrorIs(t, err, context.Canceled, name)
		}
	})
}

func TestSeatLastsOnlyWhileItIsHeld(t *testing.T) {
	each(t, systems, func(t *testing.T, s *system) {
		ctx, store := fixture.Context(t), s.site(t).leases(t)
		roster := store.(lease.Roster)
		hold := func(token string, worker int) {
			require.NoError(t, roster.Hold(ctx, "c", lease.Member{Token: token}, worker))
		}
		hold("LIVE", 1)
		first, err := store.Get(ctx, "c/members/LIVE")
		require.NoError(t, err)
		hold("DEAD", 2)
		fixture.Eventually(t, func() error {
			time.Sleep(500 * time.Millisecond) // a heartbeat
			hold("LIVE", 1)
			if seats, err := roster.Seats(ctx, "c"); len(seats) != 1 || seats[0] != (lease.Seat{Token: "LIVE", Number: 1}) {
				return fmt.Errorf("Seats = %v, %w", seats, err)
			}
			return nil
		})
		hold("NEW", 3)
		entries, err := store.List(ctx, "c/members")
		_, lingers := entries["DEAD"]
		require.NoError(t, err)
		require.False(t, lingers)
		assert.False(t, s == etcdSystem && entries["LIVE"].Version != first.Version, "the live member's key was written again; want its lease kept alive")
	})
}

func TestEtcdUsesAnyHostThatIsUp(t *testing.T) {
	t.Parallel()
	place := etcdSystem.site(t)
	_, first := place.proxied(t)
	_, second := place.proxied(t)
	place.url.Host = first.Addr() + "," + second.Addr()
	first.Cut()
	ctx, counters := fixture.Context(t), place.counters(t)
	require.NoError(t, counters.Create(ctx, "orders", 1, 10))
	require.NoError(t, first.Heal())
	second.Cut()
	fixture.Eventually(t, func() error { return errOf(counters.Advance(ctx, "orders", 1)) })
}
