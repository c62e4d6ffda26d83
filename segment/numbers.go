package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sfnode/sfnode/internal/number"
)

const (
	// MaxKeys is the most keys of one format that a node serves in one period.
	MaxKeys = 20_000

	numberStep = 4
	// numberCover bounds both a gap and an outage that goes unnoticed.
	numberCover = 10 * time.Second
	// earliestZone is how far a node's date can be ahead of UTC, with the lead and some error of its clock.
	earliestZone = 15 * time.Hour
)

// Numbers issues the numbers of one format. It is safe for concurrent use, and
// lives until its [Source] is closed.
type Numbers struct {
	source *Source
	format *number.Format

	mu sync.RWMutex
	// periods has the keys of each open period. A format with no key has the empty one.
	periods map[number.Period]map[string]*series
}

// series is one key in one period.
type series struct {
	number.Series
	declaration
	// low is set once four fifths of the width are gone.
	used, low atomic.Bool
}

// Numbers declares a format such as "ORD{yyyyMMdd}-{n:6}" or "T-{key}-{n}", and does no I/O.
// Each text around {n} has a counter of its own, which is made on its first use.
// The zone may be nil if the format has no date. A format that could give one
// text twice is [ErrInvalid]. Call it once for each format, and keep the result.
func (s *Source) Numbers(format string, zone *time.Location) (*Numbers, error) {
	parsed, err := number.Parse(format, zone)
	if err != nil {
		return nil, err
	}
	if len(s.stores) > 1 {
		return nil, fmt.Errorf("%w: numbers take one store, not %d: interleaving would leave wide gaps", ErrInvalid, len(s.stores))
	}
	n := &Numbers{source: s, format: parsed, periods: map[number.Period]map[string]*series{}}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lifetime.Err() != nil {
		return nil, ErrClosed
	}
	if parsed.HasDate() {
		s.goroutines.Go(n.keepTending)
		s.sweeping.Do(func() { s.goroutines.Go(s.keepSweeping) })
	}
	return n, nil
}

// String returns the format.
func (n *Numbers) String() string { return n.format.String() }

// Next returns a number with the date at which the call began. The key is empty
// unless the format has {key}. It waits as [Counter.Next] does. A count that no
// longer fits its width is [ErrExhausted].
func (n *Numbers) Next(ctx context.Context, key string) (string, error) {
	var one [1]string
	err := n.Fill(ctx, key, one[:])
	return one[0], err
}

// Fill is [Numbers.Next] for several numbers of one date. It fills all of numbers, or none.
func (n *Numbers) Fill(ctx context.Context, key string, numbers []string) error {
	period, _ := n.format.PeriodAt(n.source.now())
	s, err := n.seriesOf(period, key)
	if err != nil || len(numbers) == 0 {
		return err
	}
	s.used.Store(true)
	counts := make([]int64, len(numbers))
	if err = n.take(ctx, s, counts); errors.Is(err, ErrClosed) { // the clock has jumped, or another format has left this period
		err = n.take(ctx, s, counts)
	}
	if err != nil {
		return err
	}
	for i, count := range counts {
		numbers[i] = s.Number(count)
	}
	return nil
}

func (n *Numbers) take(ctx context.Context, s *series, counts []int64) error {
	c, err := n.source.declared(ctx, s.Counter, s.declaration)
	if err != nil {
		return err
	}
	// A call that cannot fit must not use up what is left.
	if len(counts) > 1 || s.low.Load() {
		if status := c.Status(); max(s.limit-status.Highest, 0)+status.Buffered < int64(len(counts)) {
			return s.errFull()
		}
	}
	if err := c.Fill(ctx, counts); err != nil {
		return err
	}
	last := counts[len(counts)-1]
	if last >= s.limit-s.limit/5 && !s.low.Swap(true) {
		n.source.logger.Warn("a number is near the end of its width; widen {n} before it is exhausted", "counter", s.Counter, "count", last, "limit", s.limit)
	}
	if last > s.limit {
		return s.errFull()
	}
	return nil
}

func (s *series) errFull() error {
	return fmt.Errorf("%w: %q would pass %d, the most that fits; widen {n}", ErrExhausted, s.Counter, s.limit)
}

func (n *Numbers) seriesOf(period number.Period, key string) (*series, error) {
	n.mu.RLock()
	s := n.periods[period][key]
	n.mu.RUnlock()
	if s != nil {
		return s, nil
	}
	if err := n.format.CheckKey(key); err != nil {
		return nil, err
	}
	return n.add(period, key, n.newSeries(period, key))
}

func (n *Numbers) newSeries(period number.Period, key string) *series {
	s := &series{Series: n.format.Series(period, key), declaration: declaration{start: 1, step: numberStep, limit: n.format.Limit()}}
	if n.format.HasDate() {
		s.since = period.Start.Add(-earliestZone).UnixMilli()
	}
	s.cover = func() time.Duration {
		if _, shown := n.format.PeriodAt(n.source.now()); n.format.HasDate() {
			return min(max(period.End.Sub(shown), 0), numberCover)
		}
		return numberCover
	}
	return s
}

// add returns the series that was first, if two race.
func (n *Numbers) add(period number.Period, key string, s *series) (*series, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	keys := n.periods[period]
	switch {
	case keys[key] != nil:
		return keys[key], nil
	case len(keys) >= MaxKeys:
		return nil, fmt.Errorf("%w: this node already serves %d keys of the format, which is the most", ErrExhausted, MaxKeys)
	case keys == nil:
		keys = map[string]*series{}
		n.periods[period] = keys
	}
	keys[strings.Clone(key)] = s
	return s, nil
}

// NumbersStatus is the present period of a format, as this node last saw it.
type NumbersStatus struct {
	// Keys counts those in use here. A format with no {key} has one, once it is used.
	Keys int
	// Highest is the highest count of any key that is known to have been handed to a node. Limit is the most that fits.
	Highest, Limit int64
	// Err is the failure of a key whose last attempt failed.
	Err error
}

// Status does no I/O.
func (n *Numbers) Status() NumbersStatus {
	period, _ := n.format.PeriodAt(n.source.now())
	keys := n.keysOf(period)
	status := NumbersStatus{Keys: len(keys), Limit: n.format.Limit()}
	for _, s := range keys {
		if c := n.source.opened(s.Counter); c != nil {
			counter := c.Status()
			status.Highest, status.Err = max(status.Highest, counter.Highest), cmp.Or(status.Err, counter.Err)
		}
	}
	return status
}
