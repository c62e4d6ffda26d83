package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/number"
)

// declaration is what a program says of one counter. The zero value is a counter that must exist.
type declaration struct {
	// With a start, the counter is made on its first use. That takes one store.
	start, step int64
	// The counter of a period was not used before since, in Unix milliseconds.
	since int64
	// The counter of a number has a cover of its own, and keeps its buffers away from limit.
	cover func() time.Duration
	limit int64
}

// opening is one look for a counter, shared by all who wait for it.
type opening struct {
	done    chan struct{}
	counter *Counter
	err     error
}

// Counter returns the counter called name. The first call reads the stores,
// waiting as [Counter.Next] does; later ones return the same Counter at once.
//
// An unknown name is [ErrNotFound]. It is neither created nor remembered, so a
// counter that is added later is found by the next call.
func (s *Source) Counter(ctx context.Context, name string) (*Counter, error) {
	return s.declared(ctx, name, declaration{})
}

// opened returns nil for a counter that is not open.
func (s *Source) opened(name string) *Counter {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.counters[name]
}

// declared is Counter with a declaration, which counts only if the counter is not open yet.
func (s *Source) declared(ctx context.Context, name string, d declaration) (*Counter, error) {
	c := s.opened(name)
	if c != nil {
		return c, nil
	}
	if err := checkOwnName(name); err != nil {
		return nil, err
	}
	err := s.once(ctx, func(ctx context.Context) error {
		return failure.Retry(ctx, ErrUnavailable, func(ctx context.Context) error {
			for again := false; ; again = true {
				o, own := s.joinOpening(name, d)
				select {
				case <-o.done:
				case <-ctx.Done():
					return fmt.Errorf("counter %q: no answer from %v: %w", name, s.stores, ctx.Err())
				}
				// A look that began before this call may have just missed a new counter.
				if own || again || !failure.IsAnswer(o.err) {
					c = o.counter
					return o.err
				}
			}
		})
	})
	return c, err
}

func (s *Source) joinOpening(name string, d declaration) (o *opening, own bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o := s.openings[name]; o != nil {
		return o, false
	}
	o = &opening{done: make(chan struct{}), counter: s.counters[name]}
	if s.lifetime.Err() != nil {
		o.err = ErrClosed
	}
	if o.counter != nil || o.err != nil {
		close(o.done)
		return o, true
	}
	s.openings[name] = o
	s.goroutines.Go(func() {
		defer close(o.done)
		c, err := s.openOrCreate(name, d)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.openings, name)
		if s.lifetime.Err() != nil {
			c, err = nil, ErrClosed
		}
		if o.counter, o.err = c, err; err == nil {
			s.counters[name] = c
		}
	})
	return o, true
}

func (s *Source) openOrCreate(name string, d declaration) (*Counter, error) {
	ctx, cancel := context.WithTimeout(s.lifetime, counterstore.CallTimeout)
	defer cancel()
	c, err := s.open(ctx, name, d)
	if d.start == 0 || !counterstore.IsUnknown(err) {
		return c, err
	}
	if err := s.createOnFirstUse(ctx, name, d); err != nil {
		return nil, err
	}
	return s.open(ctx, name, d)
}

func (s *Source) open(ctx context.Context, name string, d declaration) (*Counter, error) {
	shape, views, disagreement := counter.Whole(), make([]view, 1), error(nil)
	if len(s.stores) > 1 {
		shape, views, disagreement = s.agree(ctx, name)
	}
	if errors.Is(disagreement, ErrNotFound) && !slices.ContainsFunc(views, view.exists) {
		shape, views = counter.Whole(), make([]view, 1) // the first store's lane tells if it has vanished
	} else if disagreement != nil {
		return nil, disagreement
	}
	c := &Counter{name: name, declared: d, source: s, strict: s.strict || s.strictNames[name], pace: pace{step: 1}}
	c.lifetime, c.end = context.WithCancel(s.lifetime)
	c.buffer.reset()
	c.mu.Lock()
	for i := range views {
		c.routes = append(c.routes, route{shape: shape.At(i), Lane: s.guards[i].Open(name, shape.At(i), d.start, d.since, number.LastDay(name), c.follow)})
	}
	c.mu.Unlock()
	for i := range views {
		if !failure.IsOutage(views[i].err) {
			views[i].err = c.routes[i].Look(ctx)
		}
	}
	if !slices.ContainsFunc(views, view.found) || disagreement != nil {
		c.close()
		return nil, cmp.Or(firstFailure(views), disagreement)
	}
	if err := s.clearPeriod(ctx, name, d.since); err != nil {
		c.close()
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, v := range views {
		if v.err != nil {
			c.routes[i].failures = 1 // the other stores serve meanwhile
		} else if !c.strict {
			c.pace.step = max(c.pace.step, c.routes[i].State().Step)
		}
	}
	return c, nil
}

// forget closes one counter, and frees its memory. A later opening starts afresh.
func (s *Source) forget(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.counters[name]; c != nil {
		delete(s.counters, name)
		c.close()
	}
}
