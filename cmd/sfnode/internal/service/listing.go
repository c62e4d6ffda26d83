package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sfnode/sfnode/internal/failure"
)

// maxSeries bounds the counters of each family that have metrics of their own.
const maxSeries = 1000

// listing is all that a store held, prepared so that a scrape need not go through it.
type listing struct {
	// all is sorted by name.
	all    []Counter
	urgent []Counter
	// polls are from before the listing began.
	polls []Poll
}

func (c *catalog) list(ctx context.Context) (listing, error) {
	polls := c.Polls()
	all, err := c.List(ctx)
	slices.SortFunc(all, byName)
	return listing{all: all, polls: polls, urgent: mostUrgent(slices.Clone(all))}, err
}

// forScrape asks for a listing only rarely, unless a store's record tells of a change.
func (c *catalog) forScrape() listing {
	last, polls := c.listed.current().Value, c.Polls()
	size := len(last.all)
	for _, poll := range polls {
		size = max(size, poll.Listed)
	}
	if slices.EqualFunc(polls, last.polls, func(a, b Poll) bool { return a.Record == b.Record }) {
		return c.listed.renewAfter(listingLife + time.Duration(size)*lifePerCounter).Value
	}
	if slices.ContainsFunc(last.urgent, func(counter Counter) bool { return errors.Is(counter.Err, failure.Rewound) }) {
		return c.listed.latest().Value // or else the alert would outlast the raise, by hours in a large store
	}
	return c.listed.renewAfter(time.Duration(size) * time.Second).Value
}

func (l listing) has(name string) bool {
	_, found := slices.BinarySearchFunc(l.all, Counter{Name: name}, byName)
	return found
}

func byName(a, b Counter) int { return cmp.Compare(a.Name, b.Name) }

// mostUrgent keeps those that an alert would name: the failing, the repaired, and then those nearest their end.
func mostUrgent(counters []Counter) []Counter {
	slices.SortFunc(counters, func(a, b Counter) int {
		return cmp.Or(cmp.Compare(oneIf(a.Err == nil), oneIf(b.Err == nil)), cmp.Compare(b.Repairs, a.Repairs),
			cmp.Compare(a.Remaining, b.Remaining), byName(a, b))
	})
	return counters[:min(len(counters), maxSeries)]
}

// inUse returns up to maxSeries counters, at a cost that does not grow past that.
func (c *catalog) inUse() []Counter {
	if urgent := c.urgent.Load(); urgent != nil {
		return *urgent
	}
	return mostUrgent(c.listed.current().Value.overlay(c.InUse()))
}

// chooseUrgent does the work of inUse ahead of time, where there is much of it.
func (c *catalog) chooseUrgent() {
	if inUse := c.InUse(); len(inUse) > maxSeries {
		c.urgent.Store(new(mostUrgent(c.listed.current().Value.overlay(inUse))))
	} else {
		c.urgent.Store(nil)
	}
}

// overlay adds what the store said to the counters in use.
func (l listing) overlay(inUse []Counter) []Counter {
	for i, counter := range inUse {
		if at, listed := slices.BinarySearchFunc(l.all, counter, byName); listed {
			if stored := l.all[at]; stored.Next > counter.Next {
				inUse[i].Next, inUse[i].Remaining = stored.Next, stored.Remaining
			}
			inUse[i].Err = cmp.Or(counter.Err, l.all[at].Err)
		}
	}
	return inUse
}

// survey returns every counter by name, for the status page.
func (c *catalog) survey(ctx context.Context) Reading[[]Counter] {
	if c == nil {
		return Reading[[]Counter]{Off: true}
	}
	listed := c.listed.await(ctx)
	counters := append(listed.Value.overlay(c.InUse()), listed.Value.all...)
	slices.SortStableFunc(counters, byName)
	counters = slices.CompactFunc(counters, func(a, b Counter) bool { return a.Name == b.Name })
	return Reading[[]Counter]{Value: counters, At: listed.At, Err: cmp.Or(listed.Err, firstFailure(c.Polls()))}
}
