package sequences

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/library/ordercheck"
	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/sequencezk"
)

// progress is how one caller fares.
type progress struct {
	served      atomic.Int64
	lastFailure atomic.Pointer[error]
}

// recorder keeps the history of callers who draw until it is stopped.
type recorder struct {
	start    time.Time
	callers  sync.WaitGroup
	stopped  atomic.Bool
	failures atomic.Int64
	added    int
	patient  []*progress

	mu      sync.Mutex
	history []ordercheck.Call
}

func (r *recorder) addCaller(t *testing.T, sequence *sequencezk.Sequence, timeout time.Duration) {
	caller, own := r.added, new(progress)
	r.added++
	if timeout == fixture.Patience {
		r.patient = append(r.patient, own)
	}
	random := rand.New(rand.NewPCG(2, uint64(caller)))
	r.callers.Go(func() {
		for !r.stopped.Load() {
			time.Sleep(time.Duration(random.Int64N(int64(10 * time.Millisecond)))) // varies who shares a multi
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			ids, called := make([]int64, 1+random.IntN(4)), time.Since(r.start)
			var err error
			if len(ids) == 1 {
				ids[0], err = sequence.Next(ctx)
			} else {
				err = sequence.Fill(ctx, ids)
			}
			returned := time.Since(r.start)
			cancel()
			if errors.Is(err, sequencezk.ErrUnavailable) {
				r.failures.Add(1)
				own.lastFailure.Store(&err)
				continue
			}
			if !assert.NoError(t, err) {
				return
			}
			r.mu.Lock()
			r.history = append(r.history, ordercheck.Call{Began: called, Ended: returned, IDs: ids})
			r.mu.Unlock()
			own.served.Add(1)
		}
	})
}

// awaitTraffic waits until every patient caller has been served a few more
// times. On a busy machine the others may never be.
func (r *recorder) awaitTraffic(t *testing.T) {
	t.Helper()
	targets := make([]int64, len(r.patient))
	for i, caller := range r.patient {
		targets[i] = caller.served.Load() + 5
	}
	fixture.Eventually(t, func() error {
		for i, caller := range r.patient {
			if caller.served.Load() >= targets[i] {
				continue
			}
			if failure := caller.lastFailure.Load(); failure != nil {
				return fmt.Errorf("client %d is not served: %w", i, *failure)
			}
			return fmt.Errorf("client %d is served too slowly", i)
		}
		return nil
	})
}

// awaitFailure waits until one more caller has given up.
func (r *recorder) awaitFailure(t *testing.T) {
	t.Helper()
	before := r.failures.Load()
	fixture.Eventually(t, func() error {
		if r.failures.Load() == before {
			return errors.New("no call has failed")
		}
		return nil
	})
}

func (r *recorder) stop() {
	r.stopped.Store(true)
	r.callers.Wait()
}

func TestHistoryUnderFaultsIncreasesInRealTime(t *testing.T) {
	t.Parallel()
	ensemble := fixture.Ensemble(t, testbed.ZKConfig{})
	const path = "/orders"
	fixture.Must(t, sequencezk.Create(ensemble.Addrs(), path))

	// One client on each server, so that killing the leader hits one directly.
	r := &recorder{start: time.Now()}
	defer r.stop()
	var proxies []*testbed.Proxy
	for _, addr := range ensemble.Addrs() {
		proxy := fixture.Proxy(t, addr)
		proxies = append(proxies, proxy)
		sequence := open(t, proxy.Addr(), path, shortSession())
		for _, timeout := range []time.Duration{300 * time.Millisecond, time.Second, fixture.Patience} {
			r.addCaller(t, sequence, timeout)
		}
	}
	r.awaitTraffic(t)

	for _, proxy := range proxies {
		fixture.Must(t, proxy.DropReply(testbed.OpMulti, path).Wait(fixture.Context(t)))
		r.awaitTraffic(t)
		proxy.Blackhole() // holds a multi or its reply back, while the other clients go on
		r.awaitFailure(t)
		fixture.Must(t, proxy.Heal())
		r.awaitTraffic(t)
	}
	leader, err := ensemble.Leader(t.Context())
	fixture.Must(t, err)
	fixture.Must(t, leader.Kill(t.Context()))
	fixture.Must(t, ensemble.WaitQuorum(t.Context()))
	fixture.Must(t, ensemble.Start(t.Context()))
	r.awaitTraffic(t)
	r.stop()

	t.Logf("%d calls served, %d failed", len(r.history), r.failures.Load())
	require.Equal(t, porcupine.Ok, ordercheck.Check(r.history))
	require.Equal(t, porcupine.Illegal, ordercheck.Check(ordercheck.Spoil(r.history)))
	awaitChildren(t, fixture.Conn(t, ensemble.Addrs()...), path)
}
