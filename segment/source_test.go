package segment_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sfnode/sfnode/segment"
)

func TestUnknownNameIsNeitherCreatedNorRemembered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := fakes(1)
		source := newSource(t, stores)
		for i := range 100 {
			_, err := source.Counter(t.Context(), strconv.Itoa(i))
			wantError(t, err, segment.ErrNotFound)
		}
		equal(t, "open counters", len(source.Status()), 0)
		equal(t, "stored counters", stores[0].size(), 0)
		stores[0].put("7", 42, 10)
		counter, err := source.Counter(t.Context(), "7")
		must(t, err)
		wantRun(t, draw(t, counter, 1), 42, 1)
		again, err := source.Counter(t.Context(), "7")
		must(t, err)
		equal(t, "the counter opened again", again, counter)
	})
}

func TestEarlierLookDoesNotHideANewRow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := fakes(1)
		stores[0].suffer(fault{after: time.Second})
		source := newSource(t, stores)
		go func() { _, _ = source.Counter(t.Context(), orders) }()
		synctest.Wait()
		stores[0].put(orders, 1, 10)
		_, err := source.Counter(t.Context(), orders)
		must(t, err)
	})
}

func TestOnlyTheStoredSpellingIsServed(t *testing.T) {
	source := newSource(t, single(1, 10))
	_, err := source.Counter(t.Context(), "ORDERS")
	wantError(t, err, segment.ErrNotFound)
	if !strings.Contains(err.Error(), `"orders"`) {
		t.Errorf("%q does not give the stored spelling", err)
	}
	wantError(t, source.Create(t.Context(), "ORDERS", 1, 10), segment.ErrExists)
}

func TestBadArgumentsReachNoStore(t *testing.T) {
	stores := fakes(1)
	source := newSource(t, stores)
	for _, name := range []string{"", " a", "a ", "a\r", "a\x00b", "\xff", strings.Repeat("号", 129)} {
		_, err := source.Counter(t.Context(), name)
		wantError(t, err, segment.ErrInvalid)
		wantError(t, source.Create(t.Context(), name, 1, 10), segment.ErrInvalid)
	}
	for _, numbers := range [][2]int64{{0, 1}, {-1, 1}, {math.MaxInt64, 1}, {1, 0}, {1, -1}, {1, 1_000_001}} {
		wantError(t, source.Create(t.Context(), orders, numbers[0], numbers[1]), segment.ErrInvalid)
	}
	wantError(t, source.Create(t.Context(), "SFNODE:store", 1, 10), segment.ErrInvalid)
	equal(t, "calls", stores[0].count("Read")+stores[0].count("Create"), 0)
	must(t, source.Create(t.Context(), strings.Repeat("号", 128), math.MaxInt64-1, 1_000_000))
}

func TestNewChecksItsArguments(t *testing.T) {
	one := []segment.Store{newFake()}
	for _, test := range []struct {
		stores []segment.Store
		option segment.Option
	}{
		{nil, segment.WithMaxStep(1)},
		{[]segment.Store{nil}, segment.WithMaxStep(1)},
		{slices.Repeat(one, 17), segment.WithMaxStep(1)},
		{[]segment.Store{newFake(), newFake()}, segment.WithStrict()},
		{one, segment.WithMaxStep(0)},
		{one, segment.WithMaxStep(math.MaxInt64)},
	} {
		_, err := segment.New(test.stores, test.option)
		wantError(t, err, segment.ErrInvalid)
	}
}

func TestListMergesTheStores(t *testing.T) {
	stores := fakes(2)
	source := newSource(t, stores)
	must(t, source.Create(t.Context(), orders, 1, 10))
	stores[1].edit(orders, func(r *segment.Record) { r.Next = 61 })
	stores[1].put("alone", 5, 7)
	stores[0].edit("damaged", func(r *segment.Record) { r.Shape = "?" })
	got, err := source.List(t.Context())
	must(t, err)
	want := []segment.Info{{Name: "alone", Next: 5, Step: 7, Stores: 1}, {Name: "damaged"}, {Name: orders, Next: 61, Step: 10, Stores: 2}}
	if !slices.Equal(got, want) {
		t.Errorf("List = %+v, want %+v", got, want)
	}
	stores[1].suffer(down)
	_, err = source.List(t.Context())
	wantError(t, err, segment.ErrUnavailable)
}

func TestStrictMakesOneCallPerIDAndIncreasesAcrossNodes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := single(1, 1000)
		nodes := []*segment.Counter{open(t, stores, segment.WithStrict()), open(t, stores, segment.WithStrictCounters(orders))}
		var ids []int64
		for i := range 50 {
			ids = append(ids, draw(t, nodes[i%2], 1)...)
		}
		batch := make([]int64, 30)
		must(t, nodes[0].Fill(t.Context(), batch))
		wantRun(t, slices.Concat(ids, batch), 1, 80)
		equal(t, "advances", stores[0].count("Advance"), 51)
		equal(t, "stamps, and one before the record was made", stores[0].count("reserved Advance"), len(nodes)+1)
		equal(t, "status", nodes[0].Status(), segment.Status{Name: orders, Step: 1, Highest: 80, Remaining: math.MaxInt64 - 81, Fetches: 26})
	})
}
