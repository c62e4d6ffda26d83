package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/ledger"
	"github.com/sfnode/sfnode/internal/pathname"
)

// Source serves any number of named counters from one store, or from several
// that are interleaved. It is safe for concurrent use.
type Source struct {
	settings
	stores  []Store
	witness *witness // or nil
	// losses remembers counters that vanish. It is the witness, a passive one, or nil.
	losses     *witness
	lifetime   context.Context
	cancel     context.CancelFunc
	goroutines sync.WaitGroup

	mu       sync.RWMutex
	counters map[string]*Counter
	openings map[string]*opening
	// opened is the counters in the order of their opening. It only grows.
	opened []*Counter
}

// opening is one look for a counter, shared by all who wait for it.
type opening struct {
	done    chan struct{}
	counter *Counter
	err     error
}

// New checks its arguments, and waits for no store. With 2 to 16 stores, counters are
// interleaved: each store owns every nth block of IDs, and any one of them can
// serve. Every node must then name the same stores in the same order.
func New(stores []Store, options ...Option) (*Source, error) {
	s := &Source{
		settings: settings{maxStep: defaultMaxStep},
		stores:   slices.Clone(stores),
		counters: map[string]*Counter{},
		openings: map[string]*opening{},
	}
	for _, option := range options {
		if option != nil {
			option(&s.settings)
		}
	}
	switch {
	case len(stores) < 1 || len(stores) > maxStores:
		return nil, fmt.Errorf("%w: %d counter stores given; want 1 to %d", ErrInvalid, len(stores), maxStores)
	case slices.Contains(stores, nil):
		return nil, fmt.Errorf("%w: a counter store is nil", ErrInvalid)
	case s.strict && len(stores) > 1:
		return nil, fmt.Errorf("%w: strict mode takes one store, not %d: IDs from several would not increase across nodes", ErrInvalid, len(stores))
	case s.wantsWitness && (s.witnessStore == nil || s.cluster == "" || len(pathname.Escape(s.cluster)) > ledger.MaxKeyPart):
		return nil, fmt.Errorf("%w: a witness needs a store, and a cluster name of 1 to 255 bytes", ErrInvalid)
	case s.maxStep < 1 || s.maxStep > math.MaxInt32:
		return nil, fmt.Errorf("%w: the largest step is %d; want 1 to %d", ErrInvalid, s.maxStep, math.MaxInt32)
	}
	if s.logger == nil {
		s.logger = hclog.NewNullLogger()
	}
	if s.wantsWitness {
		s.losses = &witness{store: s.witnessStore, root: ledger.Root(s.cluster), logger: s.logger, passive: s.lossesOnly}
		if !s.lossesOnly {
			s.witness = s.losses
		}
	}
	s.lifetime, s.cancel = context.WithCancel(context.Background())
	if s.witness != nil {
		s.goroutines.Go(func() { s.witness.probe(s.lifetime) })
		for store := range s.stores {
			s.goroutines.Go(func() { s.keepSweeping(store) })
		}
	}
	return s, nil
}

// Counter returns the counter called name. The first call reads the stores,
// waiting as [Counter.Next] does; later ones return the same Counter at once.
//
// An unknown name is [ErrNotFound]. It is neither created nor remembered, so a
// counter that is added later is found by the next call.
func (s *Source) Counter(ctx context.Context, name string) (*Counter, error) {
	s.mu.RLock()
	counter := s.counters[name]
	s.mu.RUnlock()
	if counter != nil {
		return counter, nil
	}
	if err := CheckName(name); err != nil {
		return nil, err
	}
	err := s.persist(ctx, name, func(ctx context.Context) error {
		for again := false; ; again = true {
			o, own := s.joinOpening(name)
			select {
			case <-o.done:
			case <-ctx.Done():
				return fmt.Errorf("counter %q: no answer from %v: %w", name, s.stores, ctx.Err())
			}
			// A look that began before this call may have just missed a new counter.
			if own || again || !failure.IsAnswer(o.err) {
				counter = o.counter
				return o.err
			}
		}
	})
	return counter, err
}

func (s *Source) joinOpening(name string) (o *opening, own bool) {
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
		counter, err := s.open(name)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.openings, name)
		if s.lifetime.Err() != nil {
			counter, err = nil, ErrClosed
		}
		if o.counter, o.err = counter, err; err == nil {
			s.register(counter)
		}
	})
	return o, true
}

// register keeps a new counter, and starts watching with the first. The lock must be held.
func (s *Source) register(counter *Counter) {
	s.counters[counter.name] = counter
	if s.opened = append(s.opened, counter); len(s.opened) > 1 {
		return
	}
	for store := range s.stores {
		s.goroutines.Go(func() { s.watch(store) })
	}
}

func (s *Source) open(name string) (*Counter, error) {
	ctx, cancel := context.WithTimeout(s.lifetime, storeTimeout)
	defer cancel()
	agreed, views, err := s.agree(ctx, name)
	if errors.Is(err, ErrNotFound) && !slices.ContainsFunc(views, view.exists) {
		// Only the witness can tell a node that has just started that the store has lost a counter.
		if t, _ := s.losses.consult(ctx, name); t.Next() > 0 {
			err = located(vanished(t.Next()), name, s.stores[0])
		}
	}
	if err != nil {
		return nil, err
	}
	c := &Counter{name: name, source: s, pace: pace{step: 1}}
	c.buffer.reset()
	for i, v := range views {
		r := route{lane: &lane{name: name, store: s.stores[i], shape: agreed.at(i), witness: s.witness, losses: s.losses, logger: s.logger, turn: make(chan struct{}, 1)}}
		if v.err == nil {
			_, err := r.observe(ctx, v.Record, nil)
			v.err = located(err, name, r.store)
		}
		if v.err != nil {
			r.failures = 1
			r.conclude(v.err) // the other stores serve meanwhile
		}
		r.publish()
		if !s.strict {
			c.pace.step = max(c.pace.step, r.step)
		}
		c.routes = append(c.routes, r)
	}
	return c, nil
}

// Status describes the counters opened so far, by name, but for those that were
// deleted since. It does no I/O.
func (s *Source) Status() []Status {
	s.mu.RLock()
	counters := slices.Collect(maps.Values(s.counters))
	s.mu.RUnlock()
	statuses := make([]Status, 0, len(counters))
	for _, counter := range counters {
		status := counter.Status()
		if deleted := errors.Is(status.Err, errDeleted); !deleted {
			statuses = append(statuses, status)
		}
	}
	slices.SortFunc(statuses, func(a, b Status) int { return cmp.Compare(a.Name, b.Name) })
	return statuses
}

// WitnessErr returns why ranges are being served with no witness. It is nil
// while the witness answers, and if none was asked for. It does no I/O.
func (s *Source) WitnessErr() error { return s.witness.err() }

// Close abandons what is buffered, fails waiting calls with [ErrClosed], and
// returns once its goroutines have ended. The stores are the caller's to close.
func (s *Source) Close() error {
	s.mu.Lock()
	s.cancel()
	for _, counter := range s.counters {
		counter.close()
	}
	clear(s.counters)
	s.mu.Unlock()
	s.goroutines.Wait()
	return nil
}
