package segment_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/segment"
)

// inBothModes runs test buffered and strict, on fake time.
func inBothModes(t *testing.T, test func(t *testing.T, mode segment.Option)) {
	for name, mode := range map[string]segment.Option{"buffered": segment.WithLogger(nil), "strict": segment.WithStrict()} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, mode) }) })
	}
}

func TestOutageServesTheBufferThenRecovers(t *testing.T) {
	for _, outage := range []fault{down, hanging} {
		synctest.Test(t, func(t *testing.T) {
			var log strings.Builder
			stores := single(1, 100)
			counter := open(t, stores, segment.WithLogger(hclog.New(&hclog.LoggerOptions{Output: &log})))
			draw(t, counter, 1)
			stores[0].suffer(outage)

			tooMany := slices.Repeat([]int64{7}, 100)
			wantError(t, counter.Fill(t.Context(), tooMany), segment.ErrUnavailable)
			equal(t, "the largest ID of a failed batch", slices.Max(tooMany), 0)
			ids, err := drain(t, counter)
			wantRun(t, ids, 2, 99)
			wantError(t, err, segment.ErrUnavailable)
			time.Sleep(time.Minute)
			if counter.Status().Err == nil || stores[0].count("Read") > 220 {
				t.Fatalf("status %+v after %d reads", counter.Status(), stores[0].count("Read"))
			}

			stores[0].suffer(fault{})
			time.Sleep(7 * time.Second)
			if status := counter.Status(); status.Err != nil || status.Buffered == 0 {
				t.Fatalf("status %+v, want a buffer filled with no call", status)
			}
			wantRun(t, draw(t, counter, 10), 101, 10)
			equal(t, "lines in the log "+log.String(), strings.Count(log.String(), "\n"), 2)
		})
	}
}

func TestCallsEndByTheirDeadline(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode segment.Option) {
		for _, outage := range []fault{down, hanging} {
			stores := single(1, 10)
			counter, unopened := open(t, stores, mode), newSource(t, stores, mode)
			stores[0].suffer(outage)
			for i, call := range []func(context.Context) error{
				func(ctx context.Context) error { _, err := counter.Next(ctx); return err },
				func(ctx context.Context) error { _, err := unopened.Counter(ctx, orders); return err },
			} {
				for _, limit := range []time.Duration{30 * time.Millisecond, time.Minute, 5 * time.Second} {
					ctx, cancel := context.WithTimeout(t.Context(), limit)
					if limit == 5*time.Second {
						if ctx = t.Context(); i == 0 && strings.HasSuffix(t.Name(), "strict") {
							limit *= 2
						}
					}
					start := time.Now()
					err := call(ctx)
					cancel()
					equal(t, "the wait", time.Since(start), limit)
					wantError(t, err, segment.ErrUnavailable)
					wantError(t, err, context.DeadlineExceeded)
					if outage == down && !strings.Contains(err.Error(), errDown.Error()) {
						t.Errorf("%q does not name the cause", err)
					}
				}
			}
		}
	})
}

func TestStrictCallOutlastsSlowCallsAndOneSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := single(1, 10)
		counter := open(t, stores, segment.WithStrict())
		for want, first := range []fault{{after: 4900 * time.Millisecond}, hanging} {
			stores[0].inject(func(call string) (next fault) {
				if next.after = 200 * time.Millisecond; call == "Advance" {
					next, first = first, fault{}
				}
				return next
			})
			wantRun(t, draw(t, counter, 1), int64(want+1), 1)
		}
	})
}

func TestRangeWithALostReplyIsAbandoned(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode segment.Option) {
		stores := single(1, 10)
		counter := open(t, stores, mode)
		var lost bool
		stores[0].inject(func(call string) fault {
			lose := call == "Advance" && !lost
			lost = lost || lose
			return fault{loseReply: lose}
		})
		batch := make([]int64, 10)
		must(t, counter.Fill(t.Context(), batch))
		wantRun(t, batch, 11, 10)
	})
}

func TestCounterIsServedToItsEndAndNoFurther(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode segment.Option) {
		stores := single(math.MaxInt64-25, 10)
		first, second := open(t, stores, mode), open(t, stores, mode)
		ids := draw(t, first, 1)
		for _, counter := range []*segment.Counter{second, first} {
			start := time.Now()
			rest, err := drain(t, counter)
			wantError(t, err, segment.ErrExhausted)
			equal(t, "the wait", time.Since(start), 0)
			equal(t, "Remaining", counter.Status().Remaining, 0)
			ids = append(ids, rest...)
		}
		slices.Sort(ids)
		wantRun(t, ids, math.MaxInt64-25, 25)
	})
}

func TestBatchPastTheEndLosesNothing(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode segment.Option) {
		counter := open(t, single(math.MaxInt64-5, 10), mode)
		wantError(t, counter.Fill(t.Context(), make([]int64, 6)), segment.ErrExhausted)
		wantRun(t, draw(t, counter, 5), math.MaxInt64-5, 5)
	})
}

func TestRewindOutlastsAChangeByHand(t *testing.T) {
	for name, rewind := range map[string]func(*fake){
		"by one":    func(f *fake) { f.edit(orders, func(r *segment.Record) { r.Next-- }) },
		"recreated": func(f *fake) { f.put(orders, 1, 1_000_000) },
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, mode segment.Option) {
				stores := single(1, 100)
				counter := open(t, stores, mode)
				draw(t, counter, 10)
				rewind(stores[0])
				_, _ = counter.Next(t.Context()) // starts the next fetch
				synctest.Wait()
				stores[0].put(orders, 5_000_000, 100)
				time.Sleep(time.Minute)
				ids, err := drain(t, counter)
				wantError(t, err, segment.ErrRewound)
				wantError(t, counter.Status().Err, segment.ErrRewound)
				equal(t, "IDs served after the rewind was seen", len(ids), 0)
			})
		})
	}
}

func TestVanishedCounterIsNotCreatedAndNotForgotten(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode segment.Option) {
		stores := single(1, 10)
		counter := open(t, stores, mode)
		draw(t, counter, 1)
		stores[0].remove(orders)
		time.Sleep(aLook)
		_, err := counter.Next(t.Context())
		wantError(t, err, segment.ErrNotFound)
		wantError(t, err, segment.ErrRewound)
		equal(t, "counters created", stores[0].count("Create"), 0)
		stores[0].put(orders, 1, 10)
		_, err = counter.Next(t.Context())
		wantError(t, err, segment.ErrRewound)
	})
}

func TestRefusalFailsAtOnceAndPasses(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode segment.Option) {
		stores := single(1, 10)
		counter := open(t, stores, mode)
		stores[0].suffer(fault{refusal: fmt.Errorf("%w: wrong password", segment.ErrRefused)})
		start := time.Now()
		_, err := counter.Next(t.Context())
		wantError(t, err, segment.ErrRefused)
		equal(t, "the wait", time.Since(start), 0)
		stores[0].suffer(fault{})
		time.Sleep(time.Second)
		wantRun(t, draw(t, counter, 1), 1, 1)
	})
}

func TestOddRowsNeverGiveAnIDBelowOne(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode segment.Option) {
		wantRun(t, draw(t, open(t, single(0, 1), mode), 3), 1, 3)
		for _, row := range [][2]int64{{-1, 10}, {math.MinInt64, 10}, {1, 0}, {1, -10}, {1, math.MaxInt64}} {
			stores := single(1, 10)
			counter := open(t, stores, mode)
			stores[0].put(orders, row[0], row[1])
			wantError(t, openError(t, stores...), segment.ErrRefused)
			if id, err := counter.Next(t.Context()); !errors.Is(err, segment.ErrRefused) && !errors.Is(err, segment.ErrRewound) {
				t.Errorf("row %v gave %d, %v", row, id, err)
			}
		}
	})
}

func TestCloseEndsEveryCall(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode segment.Option) {
		stores := single(1, 10)
		source := newSource(t, stores, mode)
		counter, err := source.Counter(t.Context(), orders)
		must(t, err)
		draw(t, counter, 1)
		stores[0].suffer(hanging)
		calls := []func() error{
			func() error { return counter.Fill(t.Context(), make([]int64, 100)) },
			func() error { _, err := source.Counter(t.Context(), "other"); return err },
			func() error { _, err := source.List(t.Context()); return err },
			func() error { return source.Create(t.Context(), "new", 1, 1) },
		}
		results := make(chan error)
		for _, call := range calls {
			go func() { results <- call() }()
		}
		synctest.Wait()
		start := time.Now()
		must(t, source.Close())
		for _, call := range calls {
			wantError(t, <-results, segment.ErrClosed)
			wantError(t, call(), segment.ErrClosed)
		}
		_, err = counter.Next(t.Context())
		wantError(t, err, segment.ErrClosed)
		_, err = source.Counter(t.Context(), orders)
		wantError(t, err, segment.ErrClosed)
		equal(t, "the wait", time.Since(start), 0)
	})
}
