package cluster

import (
	"errors"
	"strings"
	"testing"

	"github.com/sfnode/sfnode/internal/memstore"
	"github.com/sfnode/sfnode/lease"
)

// someMilli is 2026-01-01T00:00:00Z.
const someMilli = 1767225600000

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newCluster(t *testing.T, expected Expectation) *Cluster {
	t.Helper()
	c, err := Open(t.Context(), memstore.New(), "orders", expected)
	must(t, err)
	return c
}

func TestCheckName(t *testing.T) {
	for name, valid := range map[string]bool{
		"a": true, strings.Repeat("a", 255): true, "": false, strings.Repeat("é", 128): false, "\xff": false,
	} {
		if err := CheckName("name", name); (err == nil) != valid {
			t.Errorf("CheckName(%q) = %v", name, err)
		}
	}
}

func TestANameRecordNeverFalls(t *testing.T) {
	c := newCluster(t, Expectation{})
	latest := NameRecord{Timestamp: someMilli + 5000, Worker: 3, Home: "memory"}
	must(t, c.Remember(t.Context(), "api 1", latest))
	must(t, c.Remember(t.Context(), "api 1", NameRecord{Timestamp: someMilli, Worker: 4}))
	if got, err := c.Recall(t.Context(), "api 1"); err != nil || got != latest {
		t.Errorf("got %v, %v; want %v", got, err, latest)
	}
}

func TestADamagedNameRecordRefusesUntilForgotten(t *testing.T) {
	for _, value := range []string{``, `null`, `{}`, `{"timestamp":"soon"}`} {
		c := newCluster(t, Expectation{})
		must(t, c.store.Swap(t.Context(), c.nameKey("a"), 0, []byte(value)))
		if _, err := c.Recall(t.Context(), "a"); !errors.Is(err, lease.ErrRefused) {
			t.Errorf("%q: got %v, want ErrRefused", value, err)
		}
		for _, want := range []bool{true, false} {
			if found, err := c.Forget(t.Context(), "a"); err != nil || found != want {
				t.Errorf("%q: Forget = %v, %v; want %v", value, found, err, want)
			}
		}
	}
}

func TestPruneNamesKeepsSevenDays(t *testing.T) {
	c := newCluster(t, Expectation{})
	must(t, c.Remember(t.Context(), "old/one", NameRecord{Timestamp: someMilli - 1}))
	must(t, c.Remember(t.Context(), "kept", NameRecord{Timestamp: someMilli}))
	must(t, c.PruneNames(t.Context(), someMilli+7*24*3600*1000))
	if left, err := c.store.List(t.Context(), "orders/nodes"); err != nil || len(left) != 1 || left["kept"].Version == 0 {
		t.Errorf("left %v, %v; want only kept", left, err)
	}
}
