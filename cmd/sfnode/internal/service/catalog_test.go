package service

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/internal/cause"
	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/segment"
)

// fakeCounters has a store that takes a millisecond for each counter, or never answers.
type fakeCounters struct {
	silent        bool
	stored, inUse []Counter
	lookups       atomic.Int64
	lists, walks  atomic.Int64
	// hidden counters are stored, and left out of a list. changes is that of the record.
	hidden  int
	changes atomic.Int64
}

func (f *fakeCounters) wait(ctx context.Context, counters int) error {
	if f.silent {
		<-ctx.Done()
	}
	failure.Sleep(ctx, time.Duration(counters)*time.Millisecond)
	return ctx.Err()
}

func (f *fakeCounters) Open(ctx context.Context, name string) (Issuer, error) {
	f.lookups.Add(1)
	if err := f.wait(ctx, 1); err != nil || strings.HasPrefix(name, "typo") {
		return nil, cmp.Or(err, segment.ErrNotFound)
	}
	return f, nil
}

func (f *fakeCounters) List(ctx context.Context) ([]Counter, error) {
	f.lists.Add(1)
	return slices.Clone(f.stored), f.wait(ctx, len(f.stored))
}

func (f *fakeCounters) InUse() []Counter {
	f.walks.Add(1)
	return slices.Clone(f.inUse)
}

func (f *fakeCounters) Polls() []Poll {
	glance := counterstore.Glance{Record: counter.Record{Changes: f.changes.Load()}, Listed: f.hidden}
	if f.silent {
		glance.Err = failure.NoAnswerYet
	}
	return []Poll{pollOf("fake", glance)}
}

func (*fakeCounters) Next(context.Context) (int64, error) { return 1, nil }
func (*fakeCounters) Fill(context.Context, []int64) error { return nil }

func watched(t *testing.T, config Config) *Service {
	s := New(config)
	go s.Watch(t.Context())
	return s
}

// series returns the labels of each series of a metric.
func series(t *testing.T, s *Service, name string) (labels []string) {
	t.Helper()
	families, err := s.Metrics().Gather()
	require.NoError(t, err)
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if family.GetName() == name {
				labels = append(labels, metric.GetLabel()[0].GetValue())
			}
		}
	}
	return labels
}

func TestProbesAndScrapesCostTheSameAtAnyNumberOfCounters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		many := &fakeCounters{}
		for i := range 3000 {
			many.stored = append(many.stored, Counter{Name: fmt.Sprint("c", i), Remaining: int64(1e9 - i), InUse: true})
		}
		many.inUse = slices.Clone(many.stored)
		many.inUse[7].Err = segment.ErrRewound
		s := watched(t, Config{Segments: many, Sequences: many})
		time.Sleep(10 * time.Millisecond)
		require.NoError(t, s.ReadyFor("all"), "the listing has 3 s to go")

		time.Sleep(9 * time.Second)
		began, walks := time.Now(), many.walks.Load()
		for _, name := range []string{"sfnode_segment_remaining_ids", "sfnode_sequence_remaining_ids"} {
			names := series(t, s, name)
			require.Len(t, names, maxSeries)
			require.Contains(t, names, "c2999", "the nearest to its end")
		}
		require.Contains(t, series(t, s, "sfnode_segment_store_up"), "c7", "the failing one")
		require.Zero(t, time.Since(began))
		require.Equal(t, walks, many.walks.Load())
		time.Sleep(time.Minute)
		require.EqualValues(t, 2, many.lists.Load(), "a scrape asks for no listing this soon")
		for range 5 {
			s.Survey(t.Context())
			time.Sleep(5 * time.Second)
		}
		require.EqualValues(t, 4, many.lists.Load(), "a long listing earns the store a long rest")
	})
}

func TestScrapesListRarelyUnlessTheRecordChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		few, numbers := &fakeCounters{stored: []Counter{{Name: "orders"}}}, &fakeCounters{hidden: 10_000}
		s := watched(t, Config{Segments: numbers, Sequences: few})
		scrapeFor := func(seconds int) {
			for range seconds {
				time.Sleep(time.Second)
				series(t, s, "")
			}
			synctest.Wait()
		}
		scrapeFor(100)
		require.EqualValues(t, 2, few.lists.Load())
		require.EqualValues(t, 1, numbers.lists.Load())
		few.changes.Add(1)
		scrapeFor(1)
		require.EqualValues(t, 3, few.lists.Load())
		scrapeFor(30)
		require.EqualValues(t, 3, few.lists.Load())
	})
}

func TestARaiseEndsTheAlertAtAnyNumberOfCounters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		counters := &fakeCounters{stored: []Counter{{Name: "orders", Err: failure.Rewound}}, hidden: 10_000}
		s := watched(t, Config{Segments: counters})
		failsSoon := func() error {
			for range 10 {
				time.Sleep(time.Second)
				series(t, s, "")
			}
			synctest.Wait()
			return s.catalogs[ModeSegment].listed.current().Value.urgent[0].Err
		}
		require.ErrorIs(t, failsSoon(), failure.Rewound)
		require.EqualValues(t, 1, counters.lists.Load())
		counters.stored = []Counter{{Name: "orders"}}
		counters.changes.Add(1)
		require.NoError(t, failsSoon())
	})
}

func TestASilentStoreIsUnreadyAtOnceUnlessIDsAreBuffered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for buffered := range int64(2) {
			s := watched(t, Config{Segments: &fakeCounters{silent: true, inUse: []Counter{{Name: "orders", Buffered: buffered}}}})
			began := time.Now()
			require.Equal(t, buffered > 0, s.Ready() == nil)
			require.ElementsMatch(t, []string{"fake", "orders"}, series(t, s, "sfnode_segment_store_up"))
			require.Zero(t, time.Since(began))
			require.Error(t, s.Survey(t.Context()).Segments.Err)
			require.Equal(t, surveyWait, time.Since(began))
		}
	})
}

func TestUnknownNamesAreRationedAndHurtNoOtherName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &fakeCounters{stored: []Counter{{Name: "Listed"}}}
		s := watched(t, Config{Segments: store})
		ask := func(name string) error {
			_, err := s.One(t.Context(), Request{Mode: ModeSegment, Name: name, Client: s.Client("")})
			return err
		}
		require.NoError(t, ask("in use, and not listed yet"))
		began := time.Now()
		for i := 0; time.Since(began) < 5*time.Second; i++ {
			require.Equal(t, cause.NotFound, cause.Of(ask(fmt.Sprint("typo", i))))
			require.NoError(t, ask("in use, and not listed yet"))
			time.Sleep(100 * time.Microsecond)
		}
		require.InDelta(t, 6*missesPerSecond, store.lookups.Load(), 10)
		for ask("typo") != nil && s.catalogs[ModeSegment].mayLookUp("new") == nil {
			continue
		}
		require.NoError(t, ask("Listed"))
		require.Error(t, ask("new"))
		time.Sleep(time.Second / missesPerSecond)
		require.NoError(t, ask("new"))
	})
}

func TestAReadingOutlivesAFailureAndIsMadeOnlyOnDemand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reads := 0
		b := newBackground(func(context.Context) (int, error) {
			if reads++; reads == 2 {
				return 0, io.EOF
			}
			return reads, nil
		}, nil)
		go b.run(t.Context())
		var readAt time.Time
		for _, want := range []Reading[int]{{Value: 1}, {Value: 1, Err: io.EOF}, {Value: 3}} {
			if want.At = readAt; want.Err == nil {
				want.At, readAt = time.Now(), time.Now()
			}
			require.Equal(t, want, b.await(t.Context()))
			require.Equal(t, want, b.await(t.Context()))
			time.Sleep(time.Hour)
		}
	})
}
