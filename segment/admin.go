package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/ledger"
)

// Create makes a counter whose first ID is start, and from which a node takes at
// least step IDs at a time: 1 to 1,000,000, or [DefaultStep] if in doubt. It
// answers [ErrExists] rather than change a counter. After [ErrUnavailable] the
// counter may exist or not; call Create again.
//
// It answers [ErrInvalid] to a start at or below an ID that is known to have been
// issued under this name: by a counter that was deleted, or according to the witness.
//
// With several stores, step is the size of a block, and all must be up. A counter
// that only some of them have is spread to the rest if start is above its every ID.
func (s *Source) Create(ctx context.Context, name string, start, step int64) error {
	if err := cmp.Or(CheckName(name), checkValue("start", start), checkStep(step)); err != nil {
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
		if len(views) == 1 && views[0].exists() && !views[0].notice.retired() {
			return located(ErrExists, name, s.stores[0])
		}
		if len(views) == 1 && failure.IsOutage(views[0].err) {
			return views[0].err
		}
		reached, err := s.witnessed(ctx, name)
		if err != nil {
			return err
		}
		if start < reached && !slices.ContainsFunc(views, view.settled) {
			return fmt.Errorf("%w: counter %q: the witness at %s knows that a counter of this name had reached %d, perhaps in another store; "+
				"check --segment-store, or give a start well above that and above every ID in use", ErrInvalid, name, s.losses.store.Locate(s.losses.key(name)), reached)
		}
		err = s.create(ctx, name, views, start, step)
		if err == nil && reached > 0 && !slices.ContainsFunc(views, view.exists) {
			// A node that saw this name marked or deleted resumes only at a floor.
			// If this fails, the node marks the counter, and its error asks for the raise.
			_ = s.raise(ctx, name, start)
		}
		return err
	})
}

// witnessed returns a value above all that the witness has seen served, or 0 with no witness.
func (s *Source) witnessed(ctx context.Context, name string) (next int64, err error) {
	if s.losses == nil {
		return 0, nil
	}
	for range witnessTries {
		var t testimony
		t, err = s.losses.ask(ctx, name)
		if errors.Is(err, errWitnessRefuses) {
			return 0, nil // logged; a user with rights on the counters alone can still manage them
		}
		if !errors.Is(err, errNoWitness) {
			return t.Next(), err
		}
	}
	return 0, err
}

// create makes the counter, or opens it again where it is retired.
func (s *Source) create(ctx context.Context, name string, views []view, start, step int64) error {
	reopened := false
	for i, v := range views {
		if !v.notice.retired() {
			continue
		}
		if err := settle(ctx, s.stores[i], v.parsed, func(store Store, stored parsed) (notice, error) {
			if !stored.notice.retired() {
				return notice{}, ErrExists
			}
			if reached := max(v.position(), stored.notice.Rewound); start < reached {
				return notice{}, fmt.Errorf("%w: a counter of this name had reached %d here, and may have gone on elsewhere; "+
					"give a start well above that and above every ID in use", ErrInvalid, reached)
			}
			if err := setStep(ctx, store, stored, step); err != nil {
				return notice{}, err
			}
			return s.lift(ctx, store, stored, start)
		}); err != nil {
			return located(err, name, s.stores[i])
		}
		reopened = true
	}
	if reopened {
		if views = s.survey(ctx, name, view.settled); len(views) == 1 || slices.ContainsFunc(views, view.settled) {
			return firstFailure(views)
		}
	}
	var err error
	if len(views) == 1 {
		err = located(s.stores[0].Create(ctx, name, start, step), name, s.stores[0])
	} else {
		err = s.createInterleaved(ctx, name, views, start, step, reopened)
	}
	if err == nil {
		// So that the name cannot start lower in another store. If this fails, a node's sweep makes up for it.
		_ = s.losses.note(ctx, name, whole(), func(s *ledger.Served) { s.Seal(start) })
	}
	return err
}

func (s *Source) createInterleaved(ctx context.Context, name string, views []view, start, step int64, reopened bool) error {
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
		views[i] = view{parsed: parsed{Record: Record{Name: name, Next: start, Step: step}, shape: whole()}}
	}
	_, err := s.interleave(ctx, name, views, step)
	return err
}

// Info describes a stored counter.
type Info struct {
	Name string
	// Next lies above every ID handed out so far.
	Next int64
	Step int64
	// Stores is the number of stores that the counter is interleaved over, 1 if it
	// is not, and 0 if its shape cannot be read.
	Stores int
	// Rewound is 0 unless the counter is marked: it went back after it had reached this value.
	Rewound int64
	// Damage is why a store's value cannot be read, or nil.
	Damage error
}

// List reads the counters of all stores, which must all be up, and sorts them by name.
// It leaves out those that were deleted or moved.
func (s *Source) List(ctx context.Context) ([]Info, error) {
	infos := map[string]Info{}
	err := s.once(ctx, func(ctx context.Context) error {
		for _, store := range s.stores {
			records, err := store.List(ctx)
			if err != nil {
				return fmt.Errorf("list the counters in %s: %w", store, err)
			}
			for _, record := range records {
				stored, n, _ := decode(record.Shape) // one damaged counter must not hide the others
				if n.retired() {
					continue
				}
				if stored.interleaved() {
					record.Next, record.Step = max(record.Next, stored.Start), stored.Step
				}
				if known, seen := infos[record.Name]; seen {
					record.Next, record.Damage = max(record.Next, known.Next), cmp.Or(record.Damage, known.Damage)
					n.Rewound = max(n.Rewound, known.Rewound)
				}
				infos[record.Name] = Info{Name: record.Name, Next: record.Next, Step: record.Step, Stores: int(stored.Stores), Rewound: n.Rewound, Damage: record.Damage}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return slices.SortedFunc(maps.Values(infos), func(a, b Info) int { return cmp.Compare(a.Name, b.Name) }), nil
}

// once runs work within the caller's time. It does not retry, since a second
// Create would take its own lost write for someone else's counter.
func (s *Source) once(ctx context.Context, work func(context.Context) error) error {
	if s.lifetime.Err() != nil {
		return ErrClosed
	}
	ctx, cancel := s.bound(ctx)
	defer cancel()
	switch err := work(ctx); {
	case err == nil || failure.IsAnswer(err):
		return err
	case s.lifetime.Err() != nil:
		return errors.Join(ErrClosed, err)
	default:
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
}
