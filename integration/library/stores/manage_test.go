package stores_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed"
	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

const ordersRoute = "/v1/segment/orders"

// ids asks once for count IDs.
func (d daemon) ids(ctx context.Context, route string, count int) ([]int64, error) {
	body, err := d.Get(ctx, fmt.Sprint(route, "?count=", count))
	if err != nil {
		return nil, err
	}
	var reply struct{ IDs []json.Number }
	err = json.Unmarshal([]byte(body), &reply)
	ids := make([]int64, len(reply.IDs))
	for i := 0; i < len(ids) && err == nil; i++ {
		ids[i], err = reply.IDs[i].Int64()
	}
	return ids, err
}

// awaitIDs waits for 1,000 IDs, and fails the test at a repeat.
func (d daemon) awaitIDs(t *testing.T, route string, seen *denseIDs) (first int64) {
	t.Helper()
	var ids []int64
	fixture.Eventually(t, func() (err error) {
		ids, err = d.ids(t.Context(), route, 1000)
		return err
	})
	seen.add(t, nil, ids...)
	return ids[0]
}

// await waits until the answer at path, or its error, matches pattern.
func (d daemon) await(t *testing.T, path, pattern string) {
	t.Helper()
	fixture.Eventually(t, func() error {
		body, err := d.Get(t.Context(), path)
		if !regexp.MustCompile(pattern).MatchString(fmt.Sprint(err, body)) {
			return fmt.Errorf("%s does not match %s: %.200s (%w)", path, pattern, body, err)
		}
		return nil
	})
}

func runRefused(t *testing.T, cause string, args ...string) {
	t.Helper()
	result := fixture.Run(t, fixture.Sfnode(t, args...))
	require.NotZero(t, result.ExitCode)
	require.Contains(t, result.Stderr, cause)
}

func TestDaemonsHaveAWitnessByDefault(t *testing.T) {
	t.Parallel()
	place, proxy := mariaDB.site(t), fixture.Proxy(t, fixture.ZooKeeper(t, testbed.ZKConfig{}).Addr())
	flags := []string{"--zk", proxy.Addr(), "--segment-store", place.String(), "--no-snowflake"}
	run(t, "segment", "create", "orders", "--segment-store", place.String())
	var seen denseIDs
	first := serve(t, flags...)
	first.awaitIDs(t, ordersRoute, &seen)
	proxy.Cut()
	first.await(t, "/metrics", `sfnode_segment_witness_down 1`)
	for range 5 {
		first.awaitIDs(t, ordersRoute, &seen)
	}
	require.NoError(t, proxy.Heal())
	conn := fixture.Conn(t, proxy.Addr())
	fixture.Eventually(t, func() error {
		data, _, err := conn.Get("/sfnode/default@witness/counters/orders")
		record, readErr := place.counters(t).Read(t.Context(), "orders")
		if want := fmt.Sprintf(`{"format":1,"stores":[{"next":%d}]}`, record.Next); string(data) != want {
			return fmt.Errorf("the witness holds %s, not %s (%w, %w)", data, want, err, readErr)
		}
		return nil
	})
	first.stop(t)

	execute(t, place.db(t), "UPDATE leaf_alloc SET max_id = 1")
	second := serve(t, flags...)
	second.awaitIDs(t, ordersRoute, &seen)
	second.await(t, "/metrics", `sfnode_segment_repairs_total{name="orders"} 1`)
	fixture.AwaitOutput(t, second.Process, "has lost writes")
	runRefused(t, "check --segment-store", "segment", "create", "orders", "--zk", proxy.Addr())

	execute(t, place.db(t), "DELETE FROM leaf_alloc")
	second.await(t, ordersRoute, `^503.*rewound`)
	second.await(t, "/metrics", `sfnode_counters_rewound{mode="segment"} 1`)
	run(t, "segment", "create", "orders", "--start", "1000000", "--zk", proxy.Addr(), "--segment-store", place.String())
	assert.GreaterOrEqual(t, second.awaitIDs(t, ordersRoute, &seen), int64(1_000_000))
}

func TestDaemonsRefuseAfterARestoreUntilARaise(t *testing.T) {
	t.Parallel()
	server := fixture.ZooKeeper(t, testbed.ZKConfig{Backend: testbed.Local})
	kinds, flags := []string{"segment", "sequence"}, []string{"--zk", server.Addr(), "--no-snowflake"}
	for _, kind := range kinds {
		run(t, kind, "create", "orders", "--zk", server.Addr())
	}
	backup, err := server.Backup(t.Context())
	require.NoError(t, err)
	quiet, seen := serve(t, flags...), map[string]*denseIDs{"segment": {}, "sequence": {}}
	for _, kind := range kinds {
		quiet.awaitIDs(t, "/v1/"+kind+"/orders", seen[kind])
	}
	require.NoError(t, server.Restore(t.Context(), backup))

	restarted := serve(t, flags...)
	for _, kind := range kinds {
		route := "/v1/" + kind + "/orders"
		restarted.await(t, "/metrics", `sfnode_counters_rewound{mode="`+kind+`"} 1`)
		for _, d := range []daemon{quiet, restarted} {
			_, err := d.ids(t.Context(), route, 1)
			require.ErrorContains(t, err, "sfnode "+kind+" raise")
		}
		assert.Contains(t, run(t, kind, "list", "--zk", server.Addr()), "rewound after")
		runRefused(t, "too low", kind, "raise", "orders", "--to", "1000", "--zk", server.Addr())
	}
	released := daemon{fixture.Daemon(t, fixture.ReleasedSfnode(t, append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...))}
	released.await(t, ordersRoute, `^503.*rewound`)

	for _, kind := range kinds {
		run(t, kind, "raise", "orders", "--to", "10000", "--zk", server.Addr())
		for _, d := range []daemon{quiet, restarted, released} {
			assert.GreaterOrEqual(t, d.awaitIDs(t, "/v1/"+kind+"/orders", seen[kind]), int64(10_000))
		}
		quiet.await(t, "/metrics", `sfnode_counters_rewound{mode="`+kind+`"} 0`)
	}
}

func TestVanishedCounterIsRememberedWithOneStore(t *testing.T) {
	t.Parallel()
	place, server := mariaDB.site(t), fixture.ZooKeeper(t, testbed.ZKConfig{})
	for _, store := range []struct {
		flag, address string
		remove        func()
	}{
		{"--store", place.String(), func() { execute(t, place.db(t), "TRUNCATE leaf_alloc") }},
		{"--zk", server.Addr(), func() {
			require.NoError(t, fixture.Conn(t, server.Addr()).Delete("/sfnode/default/segments/orders", -1))
		}},
	} {
		run(t, "segment", "create", "orders", store.flag, store.address)
		var seen denseIDs
		first := serve(t, store.flag, store.address, "--no-snowflake")
		first.awaitIDs(t, ordersRoute, &seen)
		store.remove()
		first.await(t, "/metrics", `sfnode_counters_rewound{mode="segment"} 1`)
		first.await(t, ordersRoute, `^503.*rewound`)
		first.stop(t)
		assert.Regexp(t, `orders +0 .* rewound after`, run(t, "segment", "list", store.flag, store.address))

		second := serve(t, store.flag, store.address, "--no-snowflake")
		second.await(t, ordersRoute, `^503.*rewound`)
		runRefused(t, "had reached", "segment", "create", "orders", "--start", "1000", store.flag, store.address)
		run(t, "segment", "create", "orders", "--start", "1000000", store.flag, store.address)
		assert.GreaterOrEqual(t, second.awaitIDs(t, ordersRoute, &seen), int64(1_000_000))
	}
}

func TestMoveUnderLoadThenStepAndDelete(t *testing.T) {
	t.Parallel()
	home, away := etcdSystem.site(t).String(), mariaDB.site(t).String()
	run(t, "segment", "create", "orders", "--step", "10", "--store", home)
	flags := []string{"--store", home, "--no-snowflake", "--segment-max-step", "100"}
	old := serve(t, flags...)
	var seen denseIDs
	old.awaitIDs(t, ordersRoute, &seen)
	runRefused(t, "segment move", "segment", "create", "orders", "--store", home, "--segment-store", away)
	var load sync.WaitGroup
	defer load.Wait()
	ctx := fixture.Context(t)
	for range 2 {
		load.Go(func() {
			for {
				ids, err := old.ids(ctx, ordersRoute, 20)
				if err != nil {
					assert.ErrorContains(t, err, "it was moved to mysql://")
					return
				}
				seen.add(t, nil, ids...)
			}
		})
	}
	run(t, "segment", "move", "orders", "--store", home, "--to", away)
	fresh := serve(t, append(flags, "--segment-store", away)...)
	fresh.awaitIDs(t, ordersRoute, &seen)
	load.Wait()

	run(t, "segment", "step", "orders", "--to", "70", "--segment-store", away)
	assert.Contains(t, run(t, "segment", "list", "--json", "--segment-store", away), `"step":70`)
	run(t, "segment", "move", "orders", "--store", home, "--segment-store", away, "--to", "cluster")
	old.awaitIDs(t, ordersRoute, &seen)
	run(t, "segment", "delete", "orders", "--store", home)
	old.await(t, ordersRoute, `^404`)
	old.await(t, "/metrics", `sfnode_counters_rewound{mode="segment"} 0`)
	runRefused(t, "above every ID in use", "segment", "create", "orders", "--store", home)
}

// recipe returns the lines of the code blocks under a heading of docs/how-to/counters.md.
func recipe(t *testing.T, heading string) (lines []string) {
	t.Helper()
	_, section, found := strings.Cut(fixture.Read(t, "../../../docs/how-to/counters.md"), "### "+heading+"\n")
	require.True(t, found)
	section, _, _ = strings.Cut(section, "\n#")
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(.*?)\n *```").FindAllStringSubmatch(section, -1) {
		for line := range strings.Lines(block[1]) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

func TestRecipeFromAutoIncrement(t *testing.T) {
	t.Parallel()
	place, steps := mariaDB.site(t), recipe(t, "From AUTO_INCREMENT to a segment")
	require.Len(t, steps, 4)
	db := place.db(t)
	execute(t, db, "CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, note TEXT)")
	var d daemon
	var switched [2]atomic.Bool
	var stopped atomic.Bool
	var inserted [2]atomic.Int64
	var writers sync.WaitGroup
	defer writers.Wait()
	defer stopped.Store(true)
	for i := range switched {
		writers.Go(func() {
			for !stopped.Load() {
				var id sql.NullInt64 // NULL asks for AUTO_INCREMENT
				if switched[i].Load() {
					ids, err := d.ids(t.Context(), ordersRoute, 1)
					if !assert.NoError(t, err) {
						return
					}
					id = sql.NullInt64{Int64: ids[0], Valid: true}
				}
				if !assert.NoError(t, errOf(db.Exec("INSERT INTO orders (id) VALUES (?)", id))) {
					return
				}
				inserted[i].Add(1)
			}
		})
	}
	awaitInserts := func() {
		for i := range inserted {
			goal := inserted[i].Load() + 30
			fixture.Eventually(t, func() error {
				if inserted[i].Load() < goal && !t.Failed() {
					return fmt.Errorf("writer %d makes no progress", i)
				}
				return nil
			})
		}
	}

	awaitInserts()
	execute(t, db, steps[0])
	awaitInserts()
	var start int64
	require.NoError(t, db.QueryRow(steps[1]).Scan(&start))
	run(t, strings.Fields(strings.NewReplacer("$START", strconv.FormatInt(start, 10), "$URL", place.String()).Replace(steps[2]))[1:]...)
	d = serve(t, "--no-snowflake", "--segment-store", place.String())
	for i := range switched {
		switched[i].Store(true)
		awaitInserts()
	}
	execute(t, db, steps[3])
	awaitInserts()
	require.Error(t, errOf(db.Exec("INSERT INTO orders (note) VALUES ('a writer that was forgotten')")))
}

func TestRecipeForTwoRegionsWithInterleaving(t *testing.T) {
	t.Parallel()
	east, eastLink := mariaDB.site(t).proxied(t)
	west, westLink := postgres.site(t).proxied(t)
	both := []string{"--segment-store", east.String(), "--segment-store", west.String()}
	run(t, append([]string{"segment", "create", "orders"}, both...)...)
	var regions [2]daemon
	for i := range regions {
		regions[i] = serve(t, append(both, "--store", etcdSystem.site(t).String(), "--no-snowflake", "--segment-max-step", "1")...)
	}
	var seen denseIDs
	for _, lost := range []*testbed.Proxy{eastLink, westLink} {
		lost.Cut()
		for range 4 {
			for _, region := range regions {
				region.awaitIDs(t, ordersRoute, &seen)
			}
		}
		require.NoError(t, lost.Heal())
	}
	assert.Equal(t, 16_000, seen.count())
}
