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
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/pathname"
)

// Source serves any number of named counters from one store, or from several
// that are interleaved. It is safe for concurrent use.
type Source struct {
	settings
	stores []Store
	guards []*counterstore.Guard
	// ledgers is the witness, the store of WithLossRecord, or nil. witness is nil unless it records every range.
	witness, ledgers *counterstore.Witness
	lifetime         context.Context
	cancel           context.CancelFunc
	goroutines       sync.WaitGroup
	sweeping         sync.Once
	// now gives numbers their date.
	now func() time.Time

	mu       sync.RWMutex
	counters map[string]*Counter
	openings map[string]*opening
}

// New checks its arguments, and waits for no store. With 2 to 16 stores, counters are
// interleaved: each store owns every nth block of IDs, and any one of them can
// serve. Every node must then name the same stores in the same order.
func New(stores []Store, options ...Option) (*Source, error) {
	s := &Source{
		settings: settings{maxStep: defaultMaxStep, strictNames: map[string]bool{}},
		stores:   slices.Clone(stores),
		now:      time.Now,
		counters: map[string]*Counter{},
		openings: map[string]*opening{},
	}
	for _, option := range options {
		if option != nil {
			option(&s.settings)
		}
	}
	switch {
	case len(stores) < 1 || len(stores) > counter.MaxStores:
		return nil, fmt.Errorf("%w: %d counter stores given; want 1 to %d", ErrInvalid, len(stores), counter.MaxStores)
	case slices.Contains(stores, nil):
		return nil, fmt.Errorf("%w: a counter store is nil", ErrInvalid)
	case (s.strict || len(s.strictNames) > 0) && len(stores) > 1:
		return nil, fmt.Errorf("%w: strict mode takes one store, not %d: IDs from several would not increase across nodes", ErrInvalid, len(stores))
	case s.wantsWitness && (s.witnessStore == nil || s.cluster == "" || len(pathname.Escape(s.cluster)) > counterstore.MaxKeyPart):
		return nil, fmt.Errorf("%w: a witness needs a store, and a cluster name of 1 to 255 bytes", ErrInvalid)
	case s.maxStep < 1 || s.maxStep > math.MaxInt32:
		return nil, fmt.Errorf("%w: the largest step is %d; want 1 to %d", ErrInvalid, s.maxStep, math.MaxInt32)
	}
	if s.logger == nil {
		s.logger = hclog.NewNullLogger()
	}
	s.lifetime, s.cancel = context.WithCancel(context.Background())
	var names *counterstore.Witness
	if s.lossesOnly {
		names = counterstore.NewWitness(s.witnessStore, s.cluster, hclog.NewNullLogger())
	} else if s.wantsWitness {
		s.witness = counterstore.NewWitness(s.witnessStore, s.cluster, s.logger)
	}
	s.ledgers = cmp.Or(s.witness, names)
	for _, store := range s.stores {
		s.guards = append(s.guards, counterstore.NewGuard(counterstore.Config{
			Kind: kind, Store: store, Witness: s.witness, Names: names, Journal: s.journal, Logger: s.logger,
			Cell: func(name string, shape counter.Shape) counterstore.Cell {
				return &cell{name: name, store: store, shape: shape}
			},
		}))
	}
	if s.witness != nil {
		s.goroutines.Go(func() { s.witness.Keep(s.lifetime, s.tellWitness) })
	}
	return s, nil
}

// tellWitness brings every ledger up to its counter. That covers those which no running
// node has used: Leaf's, and those whose node stopped while the witness was down.
func (s *Source) tellWitness() error {
	ctx, cancel := context.WithTimeout(s.lifetime, listTimeout)
	defer cancel()
	pages, err := s.witness.List(ctx)
	if err != nil {
		return err
	}
	for i, store := range s.stores {
		s.guards[i].LookAtOpen()
		records, failed := store.List(ctx)
		err = cmp.Or(err, failed)
		for _, record := range records {
			p, damage := parse(record.Name, record)
			fit := damage == nil && !counterstore.Reserved(p.Name) && !p.notice.Halted() && checkPlace(p.shape, int64(i), int64(len(s.stores))) == nil
			if page := pages[p.Name]; fit && page.Damage == nil && page.Of(p.shape).Next < p.Next {
				if err := s.witness.Tell(ctx, p.Name, p.shape, counter.Testimony{To: p.Next}); failure.IsOutage(err) {
					return err
				}
			}
		}
	}
	return err
}

// Glance is for the sfnode command. It does no I/O.
func (s *Source) Glance(store int) counterstore.Glance { return s.guards[store].Glance() }

// Status describes the counters opened so far, by name, but for those that were
// deleted since. It does no I/O.
func (s *Source) Status() []Status {
	s.mu.RLock()
	counters := slices.Collect(maps.Values(s.counters))
	s.mu.RUnlock()
	statuses := make([]Status, 0, len(counters))
	for _, c := range counters {
		status := c.Status()
		if deleted := errors.Is(status.Err, counterstore.ErrDeleted); !deleted {
			statuses = append(statuses, status)
		}
	}
	slices.SortFunc(statuses, func(a, b Status) int { return cmp.Compare(a.Name, b.Name) })
	return statuses
}

// WitnessErr returns why ranges are being served with no witness. It is nil
// while the witness answers, and if none was asked for. It does no I/O.
func (s *Source) WitnessErr() error { return s.witness.Err() }

// Close abandons what is buffered, fails waiting calls with [ErrClosed], and
// returns once its goroutines have ended. The stores are the caller's to close.
func (s *Source) Close() error {
	s.mu.Lock()
	s.cancel()
	for _, c := range s.counters {
		c.close()
	}
	clear(s.counters)
	s.mu.Unlock()
	s.goroutines.Wait()
	for _, guard := range s.guards {
		guard.Close()
	}
	return nil
}
