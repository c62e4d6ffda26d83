package zookeeper_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/node"
)

const (
	format1Cluster = "orders/eu"
	format1Layout  = "time=40,worker=11,sequence=12,unit=1ms,epoch=1735689600000,datacenter=3"
	format1Milli   = 1767225660000
)

// format1 returns the fixture's lines, each a path and its data, parents first.
func format1(t *testing.T) []string {
	t.Helper()
	return strings.Split(strings.TrimSpace(fixture.Read(t, "testdata/format1.txt")), "\n")
}

func TestFormat1Opens(t *testing.T) {
	t.Parallel()
	for name, opening := range map[string]string{"as written": " {", "with new fields": ` {"later":[1],`} {
		t.Run(name, func(t *testing.T) {
			z := newTree(t)
			conn := fixture.Conn(t, z.server)
			for _, line := range append([]string{""}, format1(t)...) {
				path, data, _ := strings.Cut(strings.Replace(line, " {", opening, 1), " ")
				_, err := conn.Create(z.root+path, []byte(data), zk.FlagPersistent, zk.WorldACL(zk.PermAll))
				fixture.Must(t, err)
			}
			checkFormat1(t, z)
		})
	}
}

func checkFormat1(t *testing.T, z tree) {
	opened, err := cluster.Open(t.Context(), z.store(), format1Cluster, cluster.Expectation{NoCreate: true})
	fixture.Must(t, err)
	report, err := opened.Report(t.Context(), format1Milli)
	want := cluster.Report{
		Cluster: format1Cluster, Layout: format1Layout, Range: cluster.Range{First: 6, Last: 8}, Live: 2, Free: 1, Records: 3,
		Workers: []cluster.Worker{
			{ID: 7, State: cluster.Live, Name: "api 1", Address: "api-1:8080", ReservedUntil: "2026-01-01T00:02:00.000Z", LeftMilli: 60_000},
			{ID: 8, State: cluster.Live, Name: "api 2", ReservedUntil: "2026-01-01T00:02:10.000Z", LeftMilli: 70_000},
		},
	}
	require.NoError(t, err)
	assert.Equal(t, want, report)

	as := func(name string, unixMilli int64) []node.Option {
		return []node.Option{node.WithCluster(format1Cluster), node.WithName(name), node.WithClock(stoppedClock(unixMilli)), node.WithMaxClockSkew(0)}
	}
	z.refuse(node.ErrFenced, []string{"2025-12-31T23:50:00.000Z"}, as("new", 1767224000000)...)
	z.refuse(node.ErrClockBehind, []string{"2026-01-01T00:01:00.000Z"}, as("api 1", format1Milli-3000)...)
	parts, err := layoutOf(t, format1Layout).Decode(next(t, z.join(as("new", format1Milli)...)))
	require.NoError(t, err)
	assert.Equal(t, 6, parts.Worker)
	assert.EqualValues(t, format1Milli, parts.Time.UnixMilli())
	z.refuse(node.ErrClusterFull, nil, as("newer", format1Milli)...)
}

// In a rolling upgrade, nodes of an earlier release read what this one writes.
func TestNodesStillWriteFormat1(t *testing.T) {
	t.Parallel()
	z := newTree(t)
	z.join(node.WithCluster(format1Cluster), node.WithName("api 1"), node.WithAddress("api-1:8080"),
		node.WithLayout(layoutOf(t, format1Layout)), node.WithWorkers(6, 8))
	varying := regexp.MustCompile(`[A-Z2-7]{16}|\b\d+\b`)
	var shapes []string
	for _, line := range format1(t) {
		shapes = append(shapes, varying.ReplaceAllString(line, "#"))
	}
	written := z.dump()
	for path, data := range written {
		data = regexp.MustCompile(`,"alive":\d+|,"placement":"any"`).ReplaceAllString(data, "") // readers ignore a field that they do not know
		assert.Contains(t, shapes, varying.ReplaceAllString(strings.TrimSpace(path+" "+data), "#"))
	}
	assert.Len(t, written, 8)
}
