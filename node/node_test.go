package node_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/memstore"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

// The time of a synctest bubble starts in 2000, before Twitter's epoch.
var early = node.WithLayout(snowflake.Layout{Unit: time.Millisecond, TimeBits: 41, WorkerBits: 10, SequenceBits: 12})

// failing is a store that can be switched off.
type failing struct {
	lease.Store
	off atomic.Bool
}

func (f *failing) Get(ctx context.Context, key string) (lease.Entry, error) {
	if f.off.Load() {
		return lease.Entry{}, errors.New("switched off")
	}
	return f.Store.Get(ctx, key)
}

func join(t *testing.T, store lease.Store, options ...node.Option) *node.Node {
	t.Helper()
	n, err := node.New(t.Context(), store, append(options, early)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = n.Close() })
	return n
}

func TestAYoungNodeOutlastsItsStoreByTheMinimumReservation(t *testing.T) {
	for least, option := range map[time.Duration]node.Option{30 * time.Second: nil, 5 * time.Minute: node.WithMinReservation(5 * time.Minute)} {
		synctest.Test(t, func(t *testing.T) {
			store := &failing{Store: memstore.New()}
			n := join(t, store, option)
			store.off.Store(true)
			time.Sleep(least - time.Millisecond)
			if _, err := n.Next(); err != nil {
				t.Errorf("just before %v: %v", least, err)
			}
			time.Sleep(time.Millisecond)
			if _, err := n.Next(); !errors.Is(err, node.ErrUnavailable) {
				t.Errorf("at %v: got %v, want ErrUnavailable", least, err)
			}
		})
	}
}

func TestAMinimumReservationOutsideItsLimitsIsRefused(t *testing.T) {
	if _, err := node.New(t.Context(), memstore.New(), node.WithMinReservation(29*time.Second)); !errors.Is(err, node.ErrInvalid) {
		t.Errorf("29 s: got %v", err)
	}
	_, err := node.New(t.Context(), memstore.New(), node.WithMinReservation(time.Hour), node.WithOutageBudget(time.Minute))
	if !errors.Is(err, node.ErrInvalid) || !strings.Contains(err.Error(), "1h0m0s") || !strings.Contains(err.Error(), "1m0s") {
		t.Errorf("got %v", err)
	}
}

// pausing is a clock that jumps as it does for a process that was stopped at a breakpoint.
type pausing struct{ paused atomic.Int64 }

func (p *pausing) Wall() time.Time        { return time.Now().Add(time.Duration(p.paused.Load())) }
func (p *pausing) Elapsed() time.Duration { return p.Wall().Sub(time.Unix(0, 0)) }

func TestACallWaitsBrieflyForARenewalButNotThroughAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, clock := &failing{Store: memstore.New()}, &pausing{}
		n := join(t, store, node.WithClock(clock))
		synctest.Wait()
		clock.paused.Add(int64(time.Hour))
		if _, err := n.Next(); err != nil {
			t.Errorf("after a pause: %v", err)
		}
		store.off.Store(true)
		clock.paused.Add(int64(time.Hour))
		for _, want := range []time.Duration{5 * time.Second, 0} {
			began := time.Now()
			if _, err := n.Next(); !errors.Is(err, node.ErrUnavailable) || time.Since(began) != want {
				t.Errorf("in an outage: got %v after %v, want ErrUnavailable after %v", err, time.Since(began), want)
			}
		}
	})
}

// counting is a store like ZooKeeper, which wakes a node whose session ends.
type counting struct {
	lease.Store
	requests atomic.Int64
}

func (c *counting) Get(ctx context.Context, key string) (lease.Entry, error) {
	c.requests.Add(1)
	return c.Store.Get(ctx, key)
}

func (c *counting) Swap(ctx context.Context, key string, version lease.Version, value []byte) error {
	c.requests.Add(1)
	return c.Store.Swap(ctx, key, version, value)
}

func (c *counting) Hold(context.Context, string, lease.Member, int) error {
	c.requests.Add(1)
	return nil
}

func (*counting) Leave(context.Context, string, string) error         { return nil }
func (*counting) Seats(context.Context, string) ([]lease.Seat, error) { return nil, nil }

func (*counting) Watch(ctx context.Context, _ string) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestAHeartbeatIsThreeRequestsAndOnceAMinuteSix(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &counting{Store: memstore.New()}
		join(t, store)
		time.Sleep(10*time.Minute + time.Second) // past the pruning of names
		store.requests.Store(0)
		time.Sleep(time.Minute)
		if got := store.requests.Load(); got != 19*3+6 {
			t.Errorf("%d requests in 20 heartbeats", got)
		}
	})
}

func TestOnlyAShortDeadlineShortensTheWaitAndNotALateStore(t *testing.T) {
	for _, test := range []struct {
		deadline, outage, took time.Duration
		err                    error
	}{
		{deadline: 5 * time.Second, took: 4 * time.Second},
		{outage: 9 * time.Second, took: 13 * time.Second},
		{outage: time.Minute, took: 10 * time.Second, err: node.ErrUnavailable},
		{deadline: time.Second, took: time.Second / 2},
		{deadline: 10 * time.Second, outage: 8900 * time.Millisecond, took: 10 * time.Second, err: node.ErrUnavailable},
	} {
		synctest.Test(t, func(t *testing.T) {
			store := &failing{Store: memstore.New()}
			store.off.Store(test.outage > 0)
			defer time.AfterFunc(test.outage-time.Millisecond, func() { store.off.Store(false) }).Stop()
			ctx := t.Context()
			if test.deadline != 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, test.deadline)
				defer cancel()
			}
			began := time.Now()
			n, err := node.New(ctx, store, early)
			if took := time.Since(began); !errors.Is(err, test.err) || took != test.took {
				t.Errorf("%+v: took %v, with error %v", test, took, err)
			}
			if err == nil {
				_ = n.Close()
			}
		})
	}
}

func TestOnlyASignOfLifeSparesTheWaitEvenIfTheStoreHidesItsMembers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &failing{Store: memstore.New()}
		for i, want := range []time.Duration{4 * time.Second, 0} {
			began := time.Now()
			join(t, store, node.WithWorkerID(i))
			if took := time.Since(began); took.Round(time.Second/10) != want {
				t.Errorf("node %d took %v, want %v", i, took, want)
			}
		}
	})
}

type blockedWriter chan struct{}

func (b blockedWriter) Write(line []byte) (int, error) {
	<-b
	return len(line), nil
}

func TestALoggerThatBlocksHoldsUpNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		blocked := make(blockedWriter)
		defer close(blocked)
		store := &failing{Store: memstore.New()}
		n := join(t, store, node.WithLogger(hclog.New(&hclog.LoggerOptions{Output: blocked})))
		for range 200 { // two lines each, which overfills the queue
			store.off.Store(true)
			time.Sleep(time.Minute)
			store.off.Store(false)
			time.Sleep(5 * time.Second)
			if _, err := n.Next(); err != nil {
				t.Fatal(err)
			}
		}
		if err := n.Close(); err != nil {
			t.Error(err)
		}
	})
}

func TestQuietTwinsSeldomIssueTheSameID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const calls = 4000
		first, second := join(t, memstore.New(), node.WithWorkerID(0)), join(t, memstore.New(), node.WithWorkerID(0))
		same := 0
		for range calls {
			time.Sleep(time.Millisecond)
			a, errA := first.Next()
			b, errB := second.Next()
			if err := errors.Join(errA, errB); err != nil {
				t.Fatal(err)
			}
			if a == b {
				same++
			}
		}
		if same > calls/100 { // one in 1024 is expected
			t.Errorf("%d of %d IDs were the same", same, calls)
		}
	})
}
