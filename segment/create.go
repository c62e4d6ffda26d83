package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/failure"
)

// Create makes a counter whose first ID is start, and from which a node takes at
// least step IDs at a time: 1 to 1,000,000, or [DefaultStep] if in doubt. It
// answers [ErrExists] rather than change a counter. After [ErrUnavailable] the
// counter may exist or not; call Create again.
//
// It answers [ErrInvalid] to a start at or below an ID that is known to have been
// issued under this name. After a loss of data that may have erased the name, it
// answers [ErrRewound] until [Source.RaiseAll]. [Source.Raise] creates the counter then.
//
// With several stores, step is the size of a block, and all must be up. A counter
// that only some of them have is spread to the rest if start is above its every ID.
func (s *Source) Create(ctx context.Context, name string, start, step int64) error {
	if err := cmp.Or(checkOwnName(name), checkValue("start", start), checkStep(step)); err != nil {
		return err
	}
	return s.once(ctx, func(ctx context.Context) error {
		views := s.survey(ctx, name, view.settled)
		if err := s.checkPlaces(name, views); err != nil {
			return err
		}
		for i, v := range views {
			if v.notice.MovedTo != "" {
				return located(fmt.Errorf("%w: it was moved to %s; if that one is gone, delete this one first", ErrExists, v.notice.MovedTo), name, s.stores[i])
			}
		}
		if len(views) == 1 && views[0].exists() && !views[0].notice.Retired() {
			return located(ErrExists, name, s.stores[0])
		}
		if len(views) == 1 && failure.IsOutage(views[0].err) {
			return views[0].err
		}
		m, err := s.recall(ctx, name, counterstore.WitnessTries)
		if err = cmp.Or(err, m.ledgerErr); err != nil {
			return err
		}
		switch {
		case slices.ContainsFunc(views, view.settled):
		case start < m.ledger:
			return fmt.Errorf("%w: counter %q: the witness at %s knows that a counter of this name had reached %d, perhaps in another store; "+
				"check --segment-store, or give a start well above that and above every ID in use", ErrInvalid, name, s.ledgers.Locate(name), m.ledger)
		case start < m.grave.Next:
			return located(counterstore.TooLow(start, m.grave.Next), name, s.stores[0])
		case m.unsettled(s.witness != nil) && (m.grave.Next == 0 || start == m.grave.Next):
			return located(counterstore.Erased(kind), name, s.stores[0])
		}
		return s.create(ctx, name, views, m, start, step)
	})
}

// createOnFirstUse listens first: nobody is there to say whether the name is new.
func (s *Source) createOnFirstUse(ctx context.Context, name string, d declaration) error {
	guard, store := s.guards[0], s.stores[0]
	if err := guard.Listen(ctx); err != nil {
		return located(err, name, store)
	}
	if s.witness.Hosts(ctx, name) {
		return located(fmt.Errorf("%w: ZooKeeper has a counter of this name; bring it here with `sfnode segment move`", ErrRefused), name, store)
	}
	standing := guard.Standing()
	start, safe := standing.FirstStart(d.start, d.since, s.witness != nil && s.witness.Err() == nil)
	if !safe || standing.Owed {
		return located(counterstore.Erased(kind), name, store)
	}
	err := unless(store.Create(ctx, name, start, d.step), ErrExists)
	if err == nil { // a loss that came meanwhile would otherwise be news, and mark the counter
		_, err = guard.Refresh(ctx)
	}
	return located(err, name, store)
}

// clearPeriod notes that a period began after an unsettled loss, for those who do not know when it began.
func (s *Source) clearPeriod(ctx context.Context, name string, since int64) error {
	standing := s.guards[0].Standing()
	if !standing.Doubts(counter.Notice{}, 0) || standing.Doubts(counter.Notice{}, since) {
		return nil
	}
	return unless(s.edit(ctx, name, func(_ int, p parsed) (counter.Notice, error) {
		if p.notice == (counter.Notice{After: p.notice.After}) {
			p.notice.After = max(p.notice.After, standing.LostAt)
		}
		return p.notice, nil
	}), ErrRefused) // this node can serve without the notice
}

// unless returns err, unless it is expected.
func unless(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}

// create makes the counter, or opens it again where it is retired.
func (s *Source) create(ctx context.Context, name string, views []view, m memory, start, step int64) error {
	for i, v := range views { // before any store is changed
		if v.notice.Retired() && start < v.reached() {
			return located(counterstore.TooLow(start, v.reached()), name, s.stores[i])
		}
	}
	reopened := false
	for i, v := range views {
		if !v.notice.Retired() {
			continue
		}
		if err := s.settle(ctx, i, v, func(i int, p parsed) (counter.Notice, error) {
			if !p.notice.Retired() {
				return counter.Notice{}, ErrExists
			}
			if err := setStep(ctx, s.stores[i], p, step); err != nil {
				return counter.Notice{}, err
			}
			return s.lift(ctx, i, p, m, max(start, p.reached()))
		}); err != nil {
			return err
		}
		reopened = true
	}
	if reopened {
		if views = s.survey(ctx, name, view.settled); len(views) == 1 || slices.ContainsFunc(views, view.settled) {
			return cmp.Or(firstFailure(views), s.announce(ctx, name))
		}
	}
	if err := s.insert(ctx, name, views, start, step, reopened); err != nil {
		return err
	}
	// So that the name cannot start lower in another store.
	_ = s.ledgers.Tell(ctx, name, counter.Whole(), counter.Testimony{Seal: start})
	if max(m.grave.Next, m.ledger) == 0 && !slices.ContainsFunc(m.standings, func(s counter.Standing) bool { return s.LostAt > 0 }) {
		return nil
	}
	// A node that remembers the name resumes only at a floor.
	err := s.edit(ctx, name, func(i int, p parsed) (counter.Notice, error) { return s.lift(ctx, i, p, m, max(start, p.Next)) })
	return cmp.Or(err, s.announce(ctx, name))
}

// insert makes the counter in the stores that lack it.
func (s *Source) insert(ctx context.Context, name string, views []view, start, step int64, reopened bool) error {
	if len(views) == 1 {
		return located(s.stores[0].Create(ctx, name, start, step), name, s.stores[0])
	}
	// What a store of a live set has lost must not be made anew.
	if slices.ContainsFunc(views, view.settled) || firstFailure(views) == nil && !reopened {
		return fmt.Errorf("counter %q: %w", name, ErrExists)
	}
	for i, v := range views {
		if !v.found() && !v.absent() {
			return v.err
		}
		if v.found() && v.Next > start {
			return located(fmt.Errorf("%w; to interleave it, stop whatever else uses it and give a start of at least %d", ErrExists, v.Next),
				name, s.stores[i])
		}
	}
	for i, store := range s.stores {
		if views[i].found() {
			continue
		}
		if err := store.Create(ctx, name, start, step); err != nil {
			return located(err, name, store)
		}
		views[i] = view{parsed: parsed{Record: Record{Name: name, Next: start, Step: step}, shape: counter.Whole()}}
	}
	_, err := s.interleave(ctx, name, views, step)
	return err
}
