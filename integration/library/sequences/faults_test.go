package sequences

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/sequencezk"
)

func shortSession() sequencezk.Option { return sequencezk.WithZKSessionTimeout(3 * time.Second) }

func within(t *testing.T, timeout time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	t.Cleanup(cancel)
	return ctx
}

func TestLostReplyMakesAGap(t *testing.T) {
	t.Parallel()
	// The read that vouches for the parent counts as much as the write. Only a draw after a pause makes that read.
	const drawn = 2
	for _, op := range []testbed.Op{testbed.OpExists, testbed.OpMulti} {
		// The client also reads and tidies by itself, and such a request may take the fault.
		fixture.Eventually(t, func() error {
			addr, path := created(t)
			proxy := fixture.Proxy(t, addr)
			sequence := open(t, proxy.Addr(), path, shortSession())
			wantFill(t, sequence, 1, drawn)
			awaitChildren(t, fixture.Conn(t, addr), path)
			trap, ids := proxy.DropReply(op, path), make([]int64, 10)
			fixture.Must(t, sequence.Fill(t.Context(), ids))
			fixture.Must(t, trap.Wait(fixture.Context(t)))
			require.Greater(t, ids[0], int64(drawn))
			require.IsIncreasing(t, ids)
			if ids[0] == int64(drawn)+1 {
				return fmt.Errorf("losing the reply to %v left no gap", op)
			}
			awaitChildren(t, fixture.Conn(t, addr), path)
			return nil
		})
	}
}

func TestCreateWithALostReplySaysSoAndStillStartsAtOne(t *testing.T) {
	t.Parallel()
	addr, path := shared(t).Addr(), freshPath()
	proxy := fixture.Proxy(t, addr)
	client := connect(t, proxy.Addr())
	proxy.DropReply(testbed.OpMulti, path)
	require.ErrorIs(t, client.Create(t.Context(), path), sequencezk.ErrUnavailable)
	require.ErrorIs(t, client.Create(t.Context(), path), sequencezk.ErrExists)
	wantNext(t, openOn(t, client, path), 1)
}

func TestOutageEndsCallsInTimeAndPasses(t *testing.T) {
	t.Parallel()
	addr, path := created(t)
	proxy := fixture.Proxy(t, addr)
	client := connect(t, proxy.Addr())
	sequence := openOn(t, client, path)
	proxy.Cut()

	wantNoIDs(within(t, 100*time.Millisecond), t, sequence, sequencezk.ErrUnavailable)
	_, err := client.Open(within(t, 100*time.Millisecond), path)
	require.ErrorIs(t, err, sequencezk.ErrUnavailable)
	require.ErrorIs(t, err, context.DeadlineExceeded)

	_, err = sequence.Next(context.Background())
	require.ErrorIs(t, err, sequencezk.ErrUnavailable)
	assert.ErrorContains(t, err, proxy.Addr())

	// A write that was waiting for a connection goes out after its caller has left.
	// So each ID that was asked for in vain may be a gap, and no other.
	const askedInVain = 5
	fixture.Must(t, proxy.Heal())
	id, err := sequence.Next(t.Context())
	require.NoError(t, err)
	require.Positive(t, id)
	require.LessOrEqual(t, id, int64(1+askedInVain))
	wantNext(t, sequence, id+1)
}

func TestCancelledCallUsesNoID(t *testing.T) {
	t.Parallel()
	addr, path := created(t)
	sequence := open(t, addr, path)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantNoIDs(ctx, t, sequence, context.Canceled)
	wantNext(t, sequence, 1)
}

func TestCallersWhoGiveUpHarmNobodyAndGetNothingLater(t *testing.T) {
	t.Parallel()
	addr, path := created(t)
	sequence := open(t, addr, path)
	var (
		callers  sync.WaitGroup
		finished atomic.Bool
		mu       sync.Mutex
		issued   []int64
		givenUp  [][]int64
	)
	for caller := range uint64(16) {
		random, patient := rand.New(rand.NewPCG(1, caller)), caller%2 == 0
		callers.Go(func() {
			for !finished.Load() {
				timeout := fixture.Patience
				if !patient {
					timeout = time.Duration(random.Int64N(int64(10 * time.Millisecond)))
				}
				ctx, cancel := context.WithTimeout(t.Context(), timeout)
				ids := []int64{-1, -1, -1}
				err := sequence.Fill(ctx, ids)
				cancel()
				mu.Lock()
				if err == nil {
					issued = append(issued, ids...)
				} else if givenUp = append(givenUp, ids); patient {
					assert.NoError(t, err, "a patient caller")
				}
				mu.Unlock()
			}
		})
	}
	stop := sync.OnceFunc(func() { finished.Store(true); callers.Wait() })
	defer stop()
	// Each gap is the share of a caller who left a multi that was under way.
	fixture.Eventually(t, func() error {
		mu.Lock()
		defer mu.Unlock()
		if len(issued) < 300 || slices.Max(issued)-int64(len(issued)) < 300 {
			return errors.New("too few IDs or gaps")
		}
		return nil
	})
	stop()
	sequence.Close()

	slices.Sort(issued)
	require.Positive(t, issued[0])
	require.Equal(t, len(issued), len(slices.Compact(slices.Clone(issued))))
	assert.False(t, slices.ContainsFunc(slices.Concat(givenUp...), func(id int64) bool { return id != 0 }), "the slice of a caller who gave up is not zero")
}
