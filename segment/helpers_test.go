package segment_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/segment"
)

const (
	orders = "orders"
	// listening is how long a new node waits before its first range.
	listening = (counter.Listen + 1) * time.Millisecond
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %q", err, want)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

func fakes(count int) []*fake {
	stores := make([]*fake, count)
	for i := range stores {
		stores[i] = newFake()
	}
	return stores
}

// single is one store that has the counter orders.
func single(next, step int64) []*fake {
	stores := fakes(1)
	stores[0].put(orders, next, step)
	return stores
}

func newSource(t testing.TB, fakes []*fake, options ...segment.Option) *segment.Source {
	t.Helper()
	var stores []segment.Store
	for _, store := range fakes {
		stores = append(stores, store)
	}
	source, err := segment.New(stores, options...)
	must(t, err)
	t.Cleanup(func() { must(t, source.Close()) })
	return source
}

// open is the counter orders on a node of its own, which has listened.
func open(t testing.TB, stores []*fake, options ...segment.Option) *segment.Counter {
	t.Helper()
	counter, err := newSource(t, stores, options...).Counter(t.Context(), orders)
	must(t, err)
	time.Sleep(listening)
	return counter
}

func openError(t testing.TB, stores ...*fake) error {
	_, err := newSource(t, stores).Counter(t.Context(), orders)
	return err
}

func draw(t testing.TB, counter *segment.Counter, count int) []int64 {
	t.Helper()
	ids := make([]int64, count)
	for i := range ids {
		var err error
		ids[i], err = counter.Next(t.Context())
		must(t, err)
	}
	return ids
}

// drain draws until the first error.
func drain(t testing.TB, counter *segment.Counter) (ids []int64, err error) {
	t.Helper()
	for range 1_000_000 {
		id, err := counter.Next(t.Context())
		if err != nil {
			equal(t, "the ID that came with an error", id, 0)
			return ids, err
		}
		ids = append(ids, id)
	}
	t.Fatal("the counter never failed")
	return nil, nil
}

func wantRun(t testing.TB, ids []int64, first int64, count int) {
	t.Helper()
	equal(t, "the number of IDs", len(ids), count)
	for i, id := range ids {
		equal(t, "ID", id, first+int64(i))
	}
}

func wantUnique(t testing.TB, batches ...[]int64) {
	t.Helper()
	ids := slices.Concat(batches...)
	slices.Sort(ids)
	if len(ids) == 0 || ids[0] < 1 {
		t.Fatalf("got %d IDs, starting with %v", len(ids), ids[:min(len(ids), 1)])
	}
	for i := 1; i < len(ids); i++ {
		if ids[i] == ids[i-1] {
			t.Fatalf("ID %d was issued twice", ids[i])
		}
	}
}
