package daemon

import (
	"context"
	"io"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/journal"
	"github.com/sfnode/sfnode/internal/memstore"
	_ "github.com/sfnode/sfnode/internal/testhome"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

// lateStore is away until upAt, and notes its first write.
type lateStore struct {
	lease.Store
	upAt    time.Time
	wroteAt atomic.Pointer[time.Time]
}

func (l *lateStore) Get(ctx context.Context, key string) (lease.Entry, error) {
	if time.Now().Before(l.upAt) {
		return lease.Entry{}, io.EOF
	}
	return l.Store.Get(ctx, key)
}

func (l *lateStore) Swap(ctx context.Context, key string, version lease.Version, value []byte) error {
	l.wroteAt.CompareAndSwap(nil, new(time.Now()))
	return l.Store.Swap(ctx, key, version, value)
}

// Only a store with an address has a journal.
func (*lateStore) Address() string { return "late" }

func TestTheDaemonNeverShortensTheWaitForSurvivors(t *testing.T) {
	// This entry makes the daemon try to inherit, and hands nothing over.
	subject, _ := cluster.At(&lateStore{}, "").Subject()
	kept, _ := journal.Open[cluster.Memory]("", subject, hclog.NewNullLogger())
	defer kept.Close()
	require.NoError(t, kept.Write(cluster.Memory{
		Settings: cluster.Settings{Format: 1, Layout: snowflake.Twitter()}, Record: lease.Record{Token: "last", Until: 1 << 60},
	}, journal.Evidence))

	// quietFor is how long a join leaves an empty store alone, once that is back.
	quietFor := func(away time.Duration, join func(context.Context, lease.Store) io.Closer) (quiet time.Duration) {
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(26 * 365 * 24 * time.Hour) // the bubble starts before the epoch of the layout
			store := &lateStore{Store: memstore.New(), upAt: time.Now().Add(away)}
			require.NoError(t, join(t.Context(), store).Close())
			quiet = store.wroteAt.Load().Sub(store.upAt)
		})
		return quiet
	}
	whole := quietFor(0, func(ctx context.Context, store lease.Store) io.Closer {
		joined, err := node.New(ctx, store, node.WithoutJournal())
		require.NoError(t, err)
		return joined
	})
	require.Positive(t, whole)
	for away := time.Duration(0); away < 40*time.Second; away += 300 * time.Millisecond {
		require.GreaterOrEqual(t, quietFor(away, func(ctx context.Context, store lease.Store) io.Closer {
			m := &Membership{
				stores: &backend.Backend{Leases: store, Heartbeat: store}, source: service.Snowflake{Cluster: "default"}, Name: "late", log: hclog.NewNullLogger(),
				fixed: []node.Option{node.WithoutJournal()},
			}
			require.NoError(t, m.join(ctx, startChecks{}))
			return m.node
		}), whole, "after %v", away)
	}
}
