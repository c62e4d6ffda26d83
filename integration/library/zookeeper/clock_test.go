package zookeeper_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

// stoppedClock stays as far behind as a test has set it, however slow the machine.
type stoppedClock int64

func (c stoppedClock) Wall() time.Time      { return time.UnixMilli(int64(c)) }
func (stoppedClock) Elapsed() time.Duration { return 0 }

// steppingClock is the system's clock with an offset that a test may change.
type steppingClock struct {
	start  time.Time
	offset atomic.Int64
}

func clockOffBy(offset time.Duration) *steppingClock {
	clock := &steppingClock{start: time.Now()}
	clock.offset.Store(int64(offset))
	return clock
}

func (c *steppingClock) Wall() time.Time {
	return time.Now().Round(0).Add(time.Duration(c.offset.Load()))
}
func (c *steppingClock) Elapsed() time.Duration { return time.Since(c.start) }

// awaitRecord waits until the time recorded for name is later than afterMilli, and returns it.
func (z tree) awaitRecord(name string, afterMilli int64) int64 {
	z.t.Helper()
	stored := cluster.At(z.store(), "default")
	var record cluster.NameRecord
	fixture.Eventually(z.t, func() (err error) {
		if record, err = stored.Recall(z.t.Context(), name); err != nil || record.Timestamp <= afterMilli {
			return fmt.Errorf("the record of %s is %+v, %w", name, record, err)
		}
		return nil
	})
	return record.Timestamp
}

func TestARestartBehindTheRecordIsRefusedAfterClose(t *testing.T) {
	t.Parallel()
	z := newTree(t)
	n := z.join(node.WithName("api"))
	ids := make([]snowflake.ID, 100_000)
	fixture.Must(t, n.Fill(ids))
	fixture.Must(t, n.Close())
	last, err := snowflake.Twitter().Decode(ids[len(ids)-1])
	fixture.Must(t, err)
	recorded := z.awaitRecord("api", last.Time.UnixMilli()-1)
	phrases := []string{cluster.FormatMilli(recorded - 3000), cluster.FormatMilli(recorded), z.root + "/sfnode/default/nodes/api"}
	z.refuse(node.ErrClockBehind, phrases, node.WithName("api"), node.WithClock(stoppedClock(recorded-3000)))
	next(t, z.join(node.WithName("api")))
}

func TestARestartBehindTheRecordIsRefusedAfterAKill(t *testing.T) {
	t.Parallel()
	z := newTree(t)
	daemon := fixture.Process(t, fixture.Sfnode(t, "serve", "--zk", z.addrs()[0], "--name", "api", "--listen", "127.0.0.1:0", "--outage-budget", "1s"))
	byHeartbeat := z.awaitRecord("api", z.awaitRecord("api", 0))
	daemon.Kill()
	z.refuse(node.ErrClockBehind, []string{"/nodes/api"}, node.WithName("api"), node.WithClock(stoppedClock(byHeartbeat-2001)))
	next(t, z.join(node.WithName("api")))
}

func TestANodeAnHourOffIsRefusedAndLeavesNoTimestamp(t *testing.T) {
	t.Parallel()
	z := newTree(t)
	fixture.Must(t, z.join(node.WithName("old")).Close())
	before := z.dump()
	z.refuse(node.ErrClockSkew, []string{"more than 10s apart"}, node.WithName("old"), node.WithClock(clockOffBy(time.Hour)))
	z.refuse(node.ErrClockSkew, nil, node.WithName("new"), node.WithClock(clockOffBy(time.Hour)))
	z.refuse(node.ErrClockSkew, nil, node.WithName("new"), node.WithClock(clockOffBy(-time.Hour)))
	assert.Equal(t, before, z.dump())
	parts, err := snowflake.Twitter().Decode(next(t, z.join(node.WithName("new"), node.WithClock(clockOffBy(time.Hour)), node.WithMaxClockSkew(2*time.Hour))))
	fixture.Must(t, err)
	assert.WithinDuration(t, time.Now().Add(time.Hour), parts.Time, fixture.Patience, "IDs carry the node's time, and never Mtime")
}

func TestAClockSteppedBackUnderLoadCostsNothing(t *testing.T) {
	t.Parallel()
	const callers, calls = 4, 25_000
	z, clock := newTree(t), clockOffBy(0)
	n := z.join(node.WithName("api"), node.WithClock(clock))
	ids := make([]snowflake.ID, 0, 2*callers*calls)
	// The second round comes after a heartbeat, which has seen the steps of the first.
	for round := range 2 {
		if round > 0 {
			z.awaitRecord("api", n.Status().Time.UnixMilli())
		}
		drawn := make([][]snowflake.ID, callers)
		inParallel(t, callers, callers, func(caller int) error {
			for i := range calls {
				if i == calls/2 {
					clock.offset.Add(-int64(time.Duration(1+caller) * 6 * time.Minute))
				}
				id, err := n.Next()
				if err != nil || i > 0 && id <= drawn[caller][i-1] {
					return fmt.Errorf("call %d gave %d, %w", i, id, err)
				}
				drawn[caller] = append(drawn[caller], id)
			}
			return nil
		})
		ids = append(ids, slices.Concat(drawn...)...)
	}
	requireDistinct(t, ids, 2*callers*calls)
	assert.Equal(t, 2*time.Hour, n.Status().ClockOffset.Round(time.Minute))
}

func TestAForwardStepThatTheEnsembleDoesNotSharePoisonsNoRecord(t *testing.T) {
	t.Parallel()
	z, clock := newTree(t), clockOffBy(0)
	n := z.join(node.WithName("api"), node.WithClock(clock), node.WithOutageBudget(2*time.Second))
	clock.offset.Store(int64(10 * 365 * 24 * time.Hour))
	z.awaitRecord("api", z.awaitRecord("api", time.Now().UnixMilli()))
	fixture.Must(t, n.Close())
	for path, data := range z.dump() {
		var times struct{ Timestamp, Until int64 }
		if strings.HasPrefix(data, "{") {
			fixture.Must(t, json.Unmarshal([]byte(data), &times))
		}
		assert.LessOrEqual(t, max(times.Timestamp, times.Until), time.Now().Add(time.Minute).UnixMilli(), "%s holds %s", path, data)
	}
}
