package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/sfnode/sfnode/internal/failure"
)

// Create makes a counter whose first ID is start, and from which a node takes at
// least step IDs at a time: 1 to 1,000,000, or [DefaultStep] if in doubt. It
// answers [ErrExists] rather than change a counter. After [ErrUnavailable] the
// counter may exist or not; call Create again.
//
// With several stores, step is the size of a block, and all must be up. A counter
// that only some of them have is spread to the rest if start is above its every ID.
func (s *Source) Create(ctx context.Context, name string, start, step int64) error {
	switch err := CheckName(name); {
	case err != nil:
		return err
	case start < 1 || start == math.MaxInt64:
		return fmt.Errorf("%w: the start is %d; want 1 to %d", ErrInvalid, start, int64(math.MaxInt64-1))
	case step < 1 || step > maxCreatedStep:
		return fmt.Errorf("%w: the step is %d; want 1 to %d", ErrInvalid, step, maxCreatedStep)
	}
	return s.once(ctx, func(ctx context.Context) error {
		if len(s.stores) > 1 {
			return s.createInterleaved(ctx, name, start, step)
		}
		return located(s.stores[0].Create(ctx, name, start, step), name, s.stores[0])
	})
}

func (s *Source) createInterleaved(ctx context.Context, name string, start, step int64) error {
	views := s.survey(ctx, name, view.settled)
	if err := s.checkPlaces(name, views); err != nil {
		return err
	}
	// What a store of a live set has lost must not be made anew.
	if slices.ContainsFunc(views, view.settled) || firstFailure(views) == nil {
		return fmt.Errorf("counter %q: %w", name, ErrExists)
	}
	for i, v := range views {
		if !v.found() && !v.absent() {
			return v.err
		}
		if v.found() && v.record.Next > start {
			return located(fmt.Errorf("%w; to interleave it, stop whatever else uses it and give a start of at least %d", ErrExists, v.record.Next),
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
		views[i] = view{record: Record{Name: name, Next: start, Step: step}, shape: whole()}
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
	// Damage is why a store's value cannot be read, or nil.
	Damage error
}

// List reads the counters of all stores, which must all be up, and sorts them by name.
func (s *Source) List(ctx context.Context) ([]Info, error) {
	infos := map[string]Info{}
	err := s.once(ctx, func(ctx context.Context) error {
		for _, store := range s.stores {
			records, err := store.List(ctx)
			if err != nil {
				return fmt.Errorf("list the counters in %s: %w", store, err)
			}
			for _, record := range records {
				stored, _ := parseShape(record.Shape) // one damaged counter must not hide the others
				if stored.interleaved() {
					record.Next, record.Step = max(record.Next, stored.Start), stored.Step
				}
				if known, seen := infos[record.Name]; seen {
					record.Next, record.Damage = max(record.Next, known.Next), cmp.Or(record.Damage, known.Damage)
				}
				infos[record.Name] = Info{Name: record.Name, Next: record.Next, Step: record.Step, Stores: int(stored.Stores), Damage: record.Damage}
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
