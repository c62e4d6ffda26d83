package zookeeper_test

import (
	"encoding/json"
	"errors"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/snowflake"
)

func layoutOf(t *testing.T, spec string) snowflake.Layout {
	t.Helper()
	layout, err := snowflake.ParseLayout(spec)
	fixture.Must(t, err)
	return layout
}

func TestTheStoredLayoutAndRangeRule(t *testing.T) {
	t.Parallel()
	z, sonyflake := newTree(t), layoutOf(t, "sonyflake")
	first := z.join(node.WithLayout(sonyflake), node.WithWorkers(5000, 5009))
	z.refuse(node.ErrRefused, []string{"twitter", "sonyflake", z.root + "/sfnode/default"}, node.WithLayout(snowflake.Twitter()))
	z.refuse(node.ErrRefused, []string{"5000-5010", "5000-5009"}, node.WithWorkers(5000, 5010))

	parts, err := sonyflake.Decode(next(t, z.join()))
	require.NoError(t, err)
	assert.Equal(t, 5000+(first.WorkerID()-5000+1)%10, parts.Worker)
	assert.WithinDuration(t, time.Now(), parts.Time, fixture.Patience)
}

func TestARefusedFirstNodeCreatesNothing(t *testing.T) {
	t.Parallel()
	z := newTree(t)
	z.refuse(node.ErrRefused, []string{z.root + "/sfnode/default", "cluster init"}, node.WithNoCreate())
	z.refuse(snowflake.ErrExhausted, []string{"2024-11-20"}, node.WithLayout(layoutOf(t, "baidu")))
	z.refuse(node.ErrRefused, []string{"0-1023"}, node.WithWorkers(0, 1024))
	z.refuse(node.ErrRefused, []string{"256 bytes"}, node.WithName(strings.Repeat("n", 256)))
	z.refuse(node.ErrRefused, []string{"cluster name"}, node.WithCluster(""))
	assert.Empty(t, z.dump())
	z.join()
	next(t, z.join(node.WithNoCreate()))
}

func TestAFenceBarsJoiningButNotRunningNodes(t *testing.T) {
	t.Parallel()
	z := newTree(t)
	running := z.join()
	opened, err := cluster.Open(t.Context(), z.store(), "default", cluster.Expectation{NoCreate: true})
	fixture.Must(t, err)
	end, err := opened.Fence(t.Context(), time.Now(), time.Hour, false)
	fixture.Must(t, err)

	z.refuse(node.ErrFenced, []string{cluster.FormatMilli(end)})
	next(t, running)
	next(t, z.join(node.WithName("later"), node.WithClock(clockOffBy(time.Hour+time.Minute)), node.WithMaxClockSkew(0)))
}

func TestANewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	z := newTree(t)
	fixture.Must(t, z.store().Swap(t.Context(), "default", 0, []byte(`{"format":2,"layout":{"bits":[41,10,12]}}`)))
	before := z.dump()
	z.refuse(node.ErrRefused, []string{"format 2", "upgrade"})
	assert.Equal(t, before, z.dump())
}

func TestAnyTextIsAName(t *testing.T) {
	t.Parallel()
	z := newTree(t)
	names := []string{".", "..", "../x", "a/b", "a%2Fb", "A/B", " ", "zookeeper", "members", "nul\x00\n", `"<&>\`, "订单🙂", strings.Repeat("\x01", 255)}
	inParallel(t, len(names), len(names), func(i int) error {
		n, err := z.tryJoin(node.WithCluster(names[i]), node.WithName(names[i]), node.WithAddress(names[i]))
		if err != nil {
			return err
		}
		_, err = n.Next()
		return errors.Join(err, n.Close())
	})
	found := map[string]bool{}
	for znode, data := range z.dump() {
		if path.Base(path.Dir(znode)) == "workers" {
			var record lease.Record
			fixture.Must(t, json.Unmarshal([]byte(data), &record))
			found[record.Name] = strings.Count(znode, "/") == 4
		}
	}
	for _, name := range names {
		assert.True(t, found[name], "%q has no cluster of its own", name)
		behind := stoppedClock(time.Now().Add(-time.Hour).UnixMilli())
		z.refuse(node.ErrClockBehind, nil, node.WithCluster(name), node.WithName(name), node.WithClock(behind))
	}
}
