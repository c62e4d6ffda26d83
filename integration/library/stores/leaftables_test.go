package stores_test

import (
	"fmt"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
	"github.com/sfnode/sfnode/segment"
)

func TestAnyTableThatLeafServesIsServed(t *testing.T) {
	each(t, databases, func(t *testing.T, s *system) {
		const least = "biz_tag varchar(128), max_id bigint, step int"
		tables := map[string]string{
			"least":   least,
			"Renamed": least + ", remark text, update_time bigint",
			"wider":   "id serial PRIMARY KEY, step smallint, max_id decimal(22,2), biz_tag varchar(32) UNIQUE, description text, tenant int DEFAULT 7",
		}
		if s == mariaDB {
			tables["unsigned_id"] = "biz_tag varbinary(128) PRIMARY KEY, max_id bigint unsigned, step int unsigned, `desc` text"
		}
		place, ctx := s.site(t), fixture.Context(t)
		db := place.db(t)
		for name, columns := range tables {
			execute(t, db, "CREATE TABLE "+name+" ("+columns+")", "INSERT INTO "+name+" (biz_tag, max_id, step) VALUES ('orders', 41, 10)")
			source := newSource(t, []segment.Store{place.with("table", name).counters(t)})
			counter, err := source.Counter(ctx, "orders")
			require.NoError(t, err, name)
			id, err := counter.Next(ctx)
			require.NoError(t, err, name)
			require.EqualValues(t, 41, id, name)
			require.NoError(t, source.Create(ctx, "refunds", 7, 10), name)
			infos, err := source.List(ctx)
			require.NoError(t, err, name)
			require.Len(t, infos, 2, name)
			require.GreaterOrEqual(t, infos[0].Next, int64(51), name)
		}

		// These take no row from sfnode, and so not the store's record either.
		for name, rule := range map[string]string{"owned": "owner int NOT NULL", "checked": "owner int, CHECK (step >= 10)"} {
			execute(t, db, "CREATE TABLE "+name+" ("+least+", "+rule+")", "INSERT INTO "+name+" VALUES ('orders', 41, 10, 7)")
			counter, err := newSource(t, []segment.Store{place.with("table", name).counters(t)}).Counter(ctx, "orders")
			require.NoError(t, err, name)
			require.NoError(t, errOf(counter.Next(ctx)), name)
		}

		bare := place.with("table", "least").counters(t)
		mustRefuse(t, errOf(bare.Reshape(ctx, "orders", "", "note")), "ADD description")
		mustRefuse(t, bare.Create(ctx, "orders", 1, 10), "2 rows")
		execute(t, db, "ALTER TABLE least ADD description VARCHAR(256)")
		require.NoError(t, errOf(bare.Reshape(ctx, "orders", "", "note")))
		execute(t, db, "ALTER TABLE least DROP description")
		mustRefuse(t, errOf(bare.Advance(ctx, "orders", 1)), "description") // a note that is lost must not pass for none

		reserved := place.with("table", "order").counters(t)
		require.NoError(t, reserved.Create(ctx, "orders", 5, 10))
		expectCounter(t, reserved, segment.Record{Name: "orders", Next: 5, Step: 10})
		require.ErrorIs(t, errOf(place.counters(t).Read(ctx, "orders")), segment.ErrNotFound)
	})
}

func TestABadValueIsNamedAndHidesNoOtherRow(t *testing.T) {
	each(t, databases, func(t *testing.T, s *system) {
		place, ctx := s.site(t), fixture.Context(t)
		execute(t, place.db(t), "CREATE TABLE leaf_alloc (biz_tag varchar(128), max_id decimal(20), step int)",
			"INSERT INTO leaf_alloc VALUES ('a', NULL, 1), ('b', 1, NULL), ('c', 18446744073709551615, 1), (NULL, 1, 1), ('good', 1, 1)")
		counters := place.counters(t)
		records, err := counters.List(ctx)
		require.NoError(t, err)
		damage := map[string]error{}
		for _, record := range records {
			damage[record.Name] = record.Damage
		}
		require.Len(t, damage, 4)
		require.NoError(t, damage["good"])
		for name, cause := range map[string]string{"a": "max_id is NULL", "b": "step is NULL", "c": "18446744073709551615"} {
			mustRefuse(t, damage[name], cause)
			mustRefuse(t, errOf(counters.Advance(ctx, name, 1)), cause)
		}
	})
}

func TestMySQLWithItsOwnCertificateIsVerifiedByItsAuthority(t *testing.T) {
	t.Parallel()
	server, err := testbed.StartMySQL(t.Context(), testbed.ServerConfig{Password: "secret", Settings: []string{"require-secure-transport=ON"}})
	fixture.Must(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	address, err := url.Parse(server.URL())
	require.NoError(t, err)
	place, ctx := site{system: mariaDB, url: *address}, fixture.Context(t)
	var dataDirectory string
	require.NoError(t, place.db(t, "tls=skip-verify").QueryRowContext(ctx, "SELECT @@datadir").Scan(&dataDirectory))
	authority := filepath.Join(dataDirectory, "ca.pem")
	strangers, err := testbed.NewCerts(t.TempDir())
	require.NoError(t, err)
	read := func(at site) error { return errOf(at.counters(t).Read(ctx, "orders")) }

	mustRefuse(t, read(place), "tls=verify-ca")
	mustRefuse(t, read(place.with("tls-ca", authority)), "tls=verify-ca")
	mustRefuse(t, read(place.with("tls", "verify-ca", "tls-ca", strangers.CAFile)), "unknown authority")
	verified := place.with("tls", "verify-ca", "tls-ca", authority)
	mustRefuse(t, read(verified.as("sfnode", "secret ")), "white space")
	mustRefuse(t, read(verified.as("sfnode", `"secret"`)), "in quotes")
	for i := range 20 { // MySQL picks a login plugin for each unknown user, and 8.4 has one of them turned off
		mustRefuse(t, read(verified.as(fmt.Sprint("stranger", i), "secret")), "user")
	}
	counters := verified.counters(t)
	require.NoError(t, counters.Create(ctx, "orders", 1, 10))
	require.NoError(t, errOf(counters.Advance(ctx, "orders", 10)))
	expectCounter(t, counters, segment.Record{Name: "orders", Next: 11, Step: 10})
}

func TestAFenceReachesTheCountersOfAnotherTable(t *testing.T) {
	t.Parallel()
	place := postgres.site(t).with("table", "counters")
	run(t, "segment", "create", "orders", "--store", place.String())
	run(t, "cluster", "fence", "--layout=twitter", "--workers=0-9", "--store", place.String())
	require.Contains(t, run(t, "segment", "list", "--store", place.String()), "rewound")
}
