package stores_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/node"
	"github.com/sfnode/sfnode/segment"
)

func fixtureParts(t *testing.T, file, separator string) []string {
	return strings.Split(strings.TrimSuffix(fixture.Read(t, "testdata/"+file), separator), separator)
}

// loadFixture stores format 1 with the server's own client. The keys are under
// the default prefix, which no other test uses on the shared servers.
func loadFixture(t *testing.T, s *system) site {
	place, ctx := s.site(t), fixture.Context(t)
	switch s {
	case mariaDB, postgres:
		execute(t, place.db(t), fixtureParts(t, s.name+"-1.sql", ";\n")...)
		return place
	case redisSystem:
		client := place.redis(t)
		for _, line := range fixtureParts(t, "redis-1.tsv", "\n") {
			var words []any
			for word := range strings.SplitSeq(line, "\t") {
				words = append(words, word)
			}
			require.NoError(t, client.Do(ctx, words...).Err())
		}
	case etcdSystem:
		client := place.etcd(t)
		for _, line := range fixtureParts(t, "etcd-1.tsv", "\n") {
			key, value, _ := strings.Cut(line, "\t")
			require.NoError(t, errOf(client.Put(ctx, key, value)))
		}
	}
	place.url.RawQuery = ""
	return place
}

// The files in testdata never change: every later release must open them.
func TestOpensFormat1(t *testing.T) {
	each(t, systems, func(t *testing.T, s *system) {
		place, ctx := loadFixture(t, s), fixture.Context(t)
		leases, counters := place.leases(t), place.counters(t)

		// Worker ID 0 is reserved until 2080, and its node has been nearly there.
		shop, err := cluster.Open(ctx, leases, "shop", cluster.Expectation{NoCreate: true})
		require.NoError(t, err)
		report, err := shop.Report(ctx, 1735689800000)
		require.NoError(t, err)
		state := cluster.Reserved // its seat has expired; etcd's would have been deleted
		if s == etcdSystem {
			state = cluster.Live
		}
		w := report.Workers
		require.Len(t, w, 1)
		require.Zero(t, w[0].ID)
		require.Equal(t, state, w[0].State)
		require.Equal(t, "api-0", w[0].Name)
		require.Equal(t, "2080-01-01T00:00:00.000Z", w[0].ReservedUntil)
		_, err = node.New(ctx, leases, node.WithCluster("shop"), node.WithName("api-0"))
		assert.ErrorIs(t, err, node.ErrClockBehind)
		worker := join(t, leases, node.WithCluster("shop"), node.WithName("api-2")).WorkerID()
		assert.EqualValues(t, 1, worker)

		const shape = `{"format":1,"set":"K7M2XH4T","stores":2,"index":1,"start":1,"step":100}`
		expectCounter(t, counters, segment.Record{Name: "ledger", Next: 401, Step: 100, Shape: shape})
		expectCounter(t, counters, segment.Record{Name: "orders", Next: 1<<53 + 1, Step: 2000})
		id, err := openCounter(t, []segment.Store{counters}).Next(ctx)
		require.NoError(t, err)
		require.EqualValues(t, 1<<53+1, id)
	})
}

func TestDamagedDataIsRefused(t *testing.T) {
	each(t, systems, func(t *testing.T, s *system) {
		place, ctx := s.site(t), fixture.Context(t)
		leases := place.leases(t)
		require.NoError(t, leases.Swap(ctx, "c", 0, []byte("{}")))
		switch s {
		case mariaDB:
			execute(t, place.db(t), "ALTER TABLE sfnode_records MODIFY name VARCHAR(500)")
			mustRefuse(t, errOf(leases.Get(ctx, "C")), "byte by byte")
		case postgres:
			execute(t, place.db(t), "UPDATE sfnode_records SET version = 0")
			mustRefuse(t, errOf(leases.Get(ctx, "c")), "damaged")
		case redisSystem:
			require.NoError(t, place.redis(t).HSet(ctx, place.name+"cluster:c", "c", "{}").Err())
			mustRefuse(t, errOf(leases.Get(ctx, "c")), "damaged")
			require.NoError(t, place.redis(t).Set(ctx, place.name+"cluster:c", "text", 0).Err())
			mustRefuse(t, leases.Swap(ctx, "c", 0, []byte("{}")), "WRONGTYPE")
		case etcdSystem:
			client, counters := place.etcd(t), place.counters(t)
			for value, cause := range map[string]string{`{"step":5}`: `lacks "next"`, `{"format":2,"next":"x"}`: "upgrade", `7`: "is not like"} {
				require.NoError(t, errOf(client.Put(ctx, place.name+".counters/orders", value)))
				mustRefuse(t, errOf(counters.Advance(ctx, "orders", 1)), cause)
			}
		}
	})
}
