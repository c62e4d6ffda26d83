package sequences

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/sequencezk"
)

const lastID = sequencezk.MaxID

func withRemaining(path string, remaining int64) testbed.Znode {
	return testbed.Znode{Path: path, Counter: int32(lastID + 1 - remaining)}
}

func TestCeiling(t *testing.T) {
	t.Parallel()
	addr := fixture.ZooKeeper(t, testbed.ZKConfig{Seed: []testbed.Znode{
		withRemaining("/singly/orders", 2), withRemaining("/exact", 5), withRemaining("/over-by-1", 5),
		withRemaining("/over-by-2", 5), withRemaining("/over-by-1500", 1100), withRemaining("/foreign", 1),
		withRemaining("/crowd", 200), withRemaining("/low", 1<<29+1), withRemaining("/halving", 9), withRemaining("/raised/orders", 5),
	}}).Addr()

	t.Run("one at a time, and for good", func(t *testing.T) {
		sequence := open(t, addr, "/singly/orders")
		wantNext(t, sequence, 2147483645)
		wantNext(t, sequence, 2147483646)
		for _, s := range []*sequencezk.Sequence{sequence, open(t, addr, "/singly/orders")} {
			wantNoIDs(t.Context(), t, s, sequencezk.ErrExhausted)
			assert.Zero(t, s.Remaining())
		}
		wantList(t, connect(t, addr), "/singly", sequencezk.Info{Name: "orders", Next: lastID + 1})
	})

	t.Run("a batch that ends on the last ID", func(t *testing.T) {
		sequence := open(t, addr, "/exact")
		wantFill(t, sequence, lastID-4, 5)
		wantNoIDs(t.Context(), t, sequence, sequencezk.ErrExhausted)
	})

	for _, excess := range []int64{1, 2, 1500} {
		t.Run(fmt.Sprintf("a batch of %d too many", excess), func(t *testing.T) {
			path := fmt.Sprintf("/over-by-%d", excess)
			sequence, bystander := open(t, addr, path), open(t, addr, path)
			ids := make([]int64, sequence.Remaining()+excess)
			require.ErrorIs(t, sequence.Fill(t.Context(), ids), sequencezk.ErrExhausted)
			assert.Zero(t, slices.Max(ids), "the failed batch holds IDs")
			wantNoIDs(t.Context(), t, bystander, sequencezk.ErrExhausted)
			awaitChildren(t, fixture.Conn(t, addr), path)
		})
	}

	t.Run("another program takes the last ID", func(t *testing.T) {
		sequence, conn := open(t, addr, "/foreign"), fixture.Conn(t, addr)
		createZnode(t, conn, "/foreign/id-", zk.FlagSequence)
		require.ErrorIs(t, sequence.Fill(t.Context(), make([]int64, 10)), sequencezk.ErrExhausted)
	})

	t.Run("a crowd gets each last ID once", func(t *testing.T) {
		sequences := []*sequencezk.Sequence{open(t, addr, "/crowd"), open(t, addr, "/crowd"), open(t, addr, "/crowd")}
		drawn := make([][]int64, 48)
		var callers sync.WaitGroup
		for i := range drawn {
			callers.Go(func() {
				for len(drawn[i]) <= 200 {
					id, err := sequences[i%len(sequences)].Next(t.Context())
					if err != nil {
						assert.ErrorIs(t, err, sequencezk.ErrExhausted)
						return
					}
					drawn[i] = append(drawn[i], lastID+1-id)
				}
			})
		}
		callers.Wait()
		fromTheEnd := slices.Concat(drawn...)
		wantOneToN(t, fromTheEnd)
		assert.Len(t, fromTheEnd, 200)
	})

	t.Run("a margin that does not fit ends the sequence", func(t *testing.T) {
		_, err := connect(t, addr).RaiseAll(t.Context(), "/raised", 1000)
		require.NoError(t, err)
		wantNoIDs(t.Context(), t, open(t, addr, "/raised/orders"), sequencezk.ErrExhausted)
	})

	// warnings draws count IDs, and returns the figures that were warned of.
	warnings := func(t *testing.T, path string, count int) (figures []string) {
		var log bytes.Buffer
		sequence := open(t, addr, path, sequencezk.WithLogger(hclog.New(&hclog.LoggerOptions{Output: &log, Level: hclog.Warn})))
		for range count {
			_, err := sequence.Next(t.Context())
			fixture.Must(t, err)
		}
		sequence.Close()
		for line := range strings.Lines(log.String()) {
			if _, figure, found := strings.Cut(line, "remaining="); found && strings.Contains(line, "2147483648") {
				figures = append(figures, strings.TrimSpace(figure))
			}
		}
		return figures
	}
	t.Run("a warning comes with a quarter left", func(t *testing.T) {
		got := warnings(t, "/low", 5)
		assert.Equal(t, []string{"536870911"}, got)
	})
	t.Run("warnings come at opening and at each halving", func(t *testing.T) {
		got := warnings(t, "/halving", 8)
		assert.Equal(t, []string{"9", "7", "3", "1"}, got)
	})
}
