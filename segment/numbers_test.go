package segment_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"github.com/sfnode/sfnode/segment"
)

// A bubble's clock starts at midnight on 2000-01-01, in UTC.
const daily = "ORD{yyyyMMdd}-{n:6}"

func (f *fake) Remove(ctx context.Context, name string) error {
	return f.do(ctx, "Remove", func() error { delete(f.records, strings.ToLower(name)); return nil })
}

func (*fake) Now(context.Context, string) (time.Time, error) { return time.Now(), nil }

func declare(t *testing.T, source *segment.Source, format string, zone *time.Location) *segment.Numbers {
	t.Helper()
	numbers, err := source.Numbers(format, zone)
	must(t, err)
	return numbers
}

func nextNumber(t *testing.T, numbers *segment.Numbers, key string) string {
	t.Helper()
	number, err := numbers.Next(t.Context(), key)
	must(t, err)
	return number
}

// setClock returns a function that steps the source's wall clock to a time in UTC.
func setClock(t *testing.T, source *segment.Source) func(string) {
	var offset atomic.Int64
	source.SetClock(func() time.Time { return time.Now().Add(time.Duration(offset.Load())) })
	return func(text string) {
		to, err := time.Parse(time.DateTime, text)
		must(t, err)
		offset.Store(int64(time.Until(to)))
	}
}

func TestMidnightNeedsNoStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := fakes(1)
		zone := time.FixedZone("", -7*60)
		numbers := declare(t, newSource(t, stores), "{key}-{yyyyMMdd}-{n:6}", zone)
		midnight := time.Now().Add(7 * time.Minute)
		nextNumber(t, numbers, "busy")
		nextNumber(t, numbers, "quiet")
		time.Sleep(6 * time.Minute) // the load comes after the first ranges are fetched
		seen := map[string]bool{}
		for time.Until(midnight) > -3*time.Second {
			if time.Until(midnight) < time.Second {
				stores[0].suffer(hanging)
			}
			began := time.Now()
			number := nextNumber(t, numbers, "busy")
			if seen[number] || time.Since(began) > 0 || !strings.Contains(number, began.In(zone).Format("-20060102-")) {
				t.Fatalf("at %v, %s came after %v; seen before: %v", began.In(zone), number, time.Since(began), seen[number])
			}
			seen[number] = true
			time.Sleep(20 * time.Millisecond)
		}
		equal(t, "a new day's first number was issued", seen["busy-20000101-000001"], true)
		equal(t, "a quiet key's number", nextNumber(t, numbers, "quiet"), "quiet-20000101-000001")
	})
}

func TestGapsFollowTheRate(t *testing.T) {
	for pause, most := range map[time.Duration]int{time.Minute: 8, 10 * time.Millisecond: 2100} {
		synctest.Test(t, func(t *testing.T) {
			stores, count := fakes(1), int(min(10*time.Minute/pause, 9000))
			first := declare(t, newSource(t, stores), "{n}", nil)
			for range count {
				nextNumber(t, first, "")
				time.Sleep(pause)
			}
			after, err := strconv.Atoi(nextNumber(t, declare(t, newSource(t, stores), "{n}", nil), ""))
			must(t, err)
			if gap := after - count - 1; gap > most || stores[0].count("Advance") > 30 {
				t.Errorf("with a number every %v, the gap is %d after %d ranges; want at most %d and 30", pause, gap, stores[0].count("Advance"), most)
			}
		})
	}
}

func TestBuffersStrandLittleOfAWidth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := fakes(1)
		quiet, busy := declare(t, newSource(t, stores), "W{n:3}", nil), declare(t, newSource(t, stores), "W{n:3}", nil)
		issued := map[string]bool{}
		for range 200 {
			issued[nextNumber(t, quiet, "")] = true
		}
		wantError(t, busy.Fill(t.Context(), "", make([]string, 900)), segment.ErrExhausted)
		for !issued["W999"] {
			issued[nextNumber(t, busy, "")] = true
		}
		_, err := busy.Next(t.Context(), "")
		wantError(t, err, segment.ErrExhausted)
		equal(t, "at least 980 of 999 were issued", len(issued) >= 980, true)
		equal(t, "the status", busy.Status(), segment.NumbersStatus{Keys: 1, Highest: 999, Limit: 999})
		equal(t, "the first wider number", nextNumber(t, declare(t, newSource(t, stores), "W{n:4}", nil), ""), "W1000")
	})
}

func TestClocksAndZonesOnlyChooseTheCounter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		berlin, err := time.LoadLocation("Europe/Berlin")
		must(t, err)
		stores := fakes(1)
		source, other := newSource(t, stores), newSource(t, stores)
		step, stepOther := setClock(t, source), setClock(t, other)
		hourly := declare(t, source, "{yyMMddHH}-{n}", berlin)
		for _, at := range [][2]string{
			{"2026-10-24 21:59:00", "26102423-1"},
			{"2026-10-24 22:00:00", "26102500-1"},
			{"2026-10-24 21:59:30", "26102423-2"}, // the clock steps back over midnight
			{"2026-10-25 00:30:00", "26102502-1"},
			{"2026-10-25 01:30:00", "26102502-2"},  // summer time ends
			{"2026-10-24 21:30:00", "26102423-10"}, // the period was closed, and its buffer is a gap
		} {
			step(at[0])
			equal(t, "the number at "+at[0], nextNumber(t, hourly, ""), at[1])
			time.Sleep(2 * time.Second)
		}
		stepOther("2026-10-25 02:30:00")
		equal(t, "the number of a node in UTC", nextNumber(t, declare(t, other, "{yyMMddHH}-{n}", time.UTC), ""), "26102502-13") // after ranges of 4 and 8
	})
}

func TestOldPeriodsLeaveForGood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := single(1, 10)
		stale := newSource(t, stores)
		step := setClock(t, stale)
		step("1999-12-25 12:00:00")
		late := declare(t, stale, daily, time.UTC)
		equal(t, "the first number", nextNumber(t, late, ""), "ORD19991225-000001")
		for day := 26; day <= 31; day++ {
			stores[0].put(fmt.Sprintf("ord199912%d-{n@199912%[1]d}", day), 50, 4)
		}
		stores[0].put("inv2000-{n@20001231}", 50, 4)

		source := newSource(t, stores)
		equal(t, "today's number", nextNumber(t, declare(t, source, daily, time.UTC), ""), "ORD20000101-000001")
		time.Sleep(13 * time.Hour)
		listed, err := source.List(t.Context())
		must(t, err)
		var names []string
		for _, info := range listed {
			names = append(names, info.Name)
		}
		equal(t, "what is left", strings.Join(names, " "),
			"inv2000-{n@20001231} ord19991230-{n@19991230} ord19991231-{n@19991231} ord20000101-{n@20000101} orders")
		equal(t, "the counters that the stale node has open", len(stale.Status()), 0)

		step("1999-12-25 12:00:00")
		_, err = late.Next(t.Context(), "")
		wantError(t, err, segment.ErrNotFound)
		wantRun(t, draw(t, open(t, stores), 1), 1, 1) // a removal is no loss
	})
}

func TestAClockThatIsAheadBarsNoDayInUse(t *testing.T) {
	type clockless struct {
		segment.Store
		segment.Remover
	}
	for _, hasClock := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			stores := fakes(1)
			store, days := segment.Store(stores[0]), 40
			if !hasClock {
				store, days = clockless{stores[0], stores[0]}, 30
			}
			for _, day := range []string{"19991201", "19991202", "19991203", "20000101"} {
				stores[0].put("old-{n@"+day+"}", 50, 4)
			}
			for day := range days {
				stores[0].put(time.Now().AddDate(10, 0, day).Format("ahead-{n@20060102}"), 50, 4)
			}
			ahead, err := segment.New([]segment.Store{store})
			must(t, err)
			defer ahead.Close()
			setClock(t, ahead)("2011-01-01 00:00:00")
			declare(t, ahead, daily, time.UTC)
			time.Sleep(time.Minute)
			equal(t, "the oldest counter", stores[0].get("old-{n@19991201}").Next, 0)
			equal(t, "today's number", nextNumber(t, declare(t, newSource(t, stores), daily, time.UTC), ""), "ORD20000101-000001")
		})
	}
}

func TestFirstUseWaitsToHearIfTheNameWasInAnotherStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWitness()
		nextNumber(t, declare(t, newSource(t, fakes(1), w.option()), "A{n}", nil), "")
		elsewhere := declare(t, newSource(t, fakes(1), segment.WithLossRecord(w, "default")), "A{n}", nil)
		w.suffer(down)
		_, err := elsewhere.Next(t.Context(), "")
		wantError(t, err, segment.ErrUnavailable)
		w.suffer(fault{})
		_, err = elsewhere.Next(t.Context(), "")
		wantError(t, err, segment.ErrRewound)
	})
}

func TestKeysAreLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stores := fakes(1)
		source := newSource(t, stores, segment.WithoutJournal())
		tickets := declare(t, source, "T-{key}-{n}", nil)
		equal(t, "one spelling", nextNumber(t, tickets, "acme"), "T-acme-1")
		equal(t, "another", nextNumber(t, tickets, "ACME"), "T-ACME-2")
		_, err := tickets.Next(t.Context(), "café")
		wantError(t, err, segment.ErrInvalid)
		for key := range segment.MaxKeys - 2 {
			must(t, tickets.Fill(t.Context(), strconv.Itoa(key), nil))
		}
		_, err = tickets.Next(t.Context(), "one too many")
		wantError(t, err, segment.ErrExhausted)
		equal(t, "a known key", nextNumber(t, tickets, "acme"), "T-acme-3")
	})
}
