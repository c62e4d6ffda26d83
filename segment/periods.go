package segment

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/number"
	"github.com/sfnode/sfnode/lease"
)

const (
	// lead is how long before a period its first ranges are fetched, and how long after it they are kept.
	lead = 5 * time.Minute
	// preparedAtOnce keys in each second fit MaxKeys into the lead.
	preparedAtOnce = 100
	// The counters of so many last days stay. Where the store has no clock, a wrong
	// one must issue on keptDaysAlone different days before it reaches the present.
	keptDays, keptDaysAlone = 3, 31
	sweepEvery              = 6 * time.Hour
)

func (n *Numbers) keysOf(period number.Period) map[string]*series {
	n.mu.RLock()
	defer n.mu.RUnlock()
	return maps.Clone(n.periods[period])
}

// keepTending prepares the next period for the keys of this one, and closes those that are over.
func (n *Numbers) keepTending() {
	for failure.Sleep(n.source.lifetime, time.Second) {
		var near [3]number.Period
		for i := range near {
			near[i], _ = n.format.PeriodAt(n.source.now().Add(time.Duration(i-1) * lead))
		}
		if near[1] != near[2] {
			n.prepare(near[1], near[2])
		}
		n.mu.Lock()
		for period, keys := range n.periods {
			if !slices.Contains(near[:], period) {
				delete(n.periods, period)
				for _, s := range keys {
					n.source.forget(s.Counter)
				}
			}
		}
		n.mu.Unlock()
	}
}

func (n *Numbers) prepare(present, coming number.Period) {
	keys, prepared := n.keysOf(present), n.keysOf(coming)
	var due []string
	for key, s := range keys {
		if s.used.Load() && prepared[key] == nil && len(due) < preparedAtOnce {
			due = append(due, key)
		}
	}
	counterstore.Each(due, func(key string) {
		s := n.newSeries(coming, key)
		// After a failure the key is still due.
		if _, err := n.source.declared(n.source.lifetime, s.Counter, s.declaration); err == nil {
			_, _ = n.add(coming, key, s)
		}
	})
	for key, s := range n.keysOf(coming) {
		if c := n.source.opened(s.Counter); c != nil && keys[key] != nil {
			c.anticipate(n.source.opened(keys[key].Counter).recentStep())
		}
	}
}

func (s *Source) keepSweeping() {
	for pause := time.Second; failure.Sleep(s.lifetime, pause); pause = sweepEvery + rand.N(sweepEvery) {
		if err := s.sweep(s.now().UTC()); err != nil && s.lifetime.Err() == nil {
			s.logger.Warn("cannot remove the counters of old periods; trying again in some hours", "error", err)
		}
	}
}

// sweep removes the counters of old periods. The store's record bars those days
// first, so that no node creates one again, or takes its absence for a loss.
func (s *Source) sweep(now time.Time) error {
	ctx, cancel := context.WithTimeout(s.lifetime, listTimeout)
	defer cancel()
	guard := s.guards[0]
	remover, removes := s.stores[0].(Remover)
	if !removes {
		return errors.New("the store is no segment.Remover")
	}
	err := failure.Retry(ctx, ErrUnavailable, guard.Listen)
	if err != nil || guard.Standing().Expired >= number.Day(now.AddDate(0, 0, -keptDays)) {
		return err
	}
	kept := keptDaysAlone
	if clock, has := remover.(lease.Clock); has { // no bar is ever undone, so it takes two clocks
		theirs, err := clock.Now(ctx, s.cluster)
		if err != nil {
			return err
		}
		now, kept = time.UnixMilli(min(now.UnixMilli(), theirs.UnixMilli())).UTC(), keptDays
	}
	records, err := s.stores[0].List(ctx)
	past := map[int64]bool{}
	for _, record := range records {
		if day := number.LastDay(record.Name); 0 < day && day <= number.Day(now) {
			past[day] = true
		}
	}
	if len(past) <= kept {
		return err
	}
	expired := slices.Sorted(maps.Keys(past))[len(past)-kept-1]
	if err := guard.Expire(ctx, expired); err != nil || !failure.Sleep(ctx, (counter.Lapse+counter.PollEvery)*time.Millisecond) {
		return err
	}
	for _, record := range records {
		if day := number.LastDay(record.Name); 0 < day && day <= expired && err == nil {
			// Each has its own time, so that no number of keys can outgrow a sweep.
			err = s.once(s.lifetime, func(ctx context.Context) error {
				if err := s.witness.Remove(ctx, record.Name); err != nil {
					return err
				}
				return remover.Remove(ctx, record.Name)
			})
		}
	}
	return err
}
