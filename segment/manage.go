package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"

	"github.com/sfnode/sfnode/internal/ledger"
)

// Raise makes to the lowest ID that the counter can still issue. It never lowers
// a counter. It clears the mark of a rewind, provided that to is no lower than
// what the counter is known to have reached. Running nodes drop the IDs that
// they hold and resume, in about a second.
//
// All stores must be up. After [ErrUnavailable], call it again; so too with
// [Source.SetStep], [Source.Delete] and [Source.Move].
func (s *Source) Raise(ctx context.Context, name string, to int64) error {
	if err := cmp.Or(CheckName(name), checkValue("new value", to)); err != nil {
		return err
	}
	return s.once(ctx, func(ctx context.Context) error { return s.raise(ctx, name, to) })
}

func (s *Source) raise(ctx context.Context, name string, to int64) error {
	return s.edit(ctx, name, func(store Store, stored parsed) (notice, error) {
		if stored.notice.retired() {
			return notice{}, stored.notice.refusal()
		}
		return s.lift(ctx, store, stored, to)
	})
}

// lift brings a counter up to floor, and returns the notice that then opens it.
// The counter moves first, so that no node resumes below floor.
func (s *Source) lift(ctx context.Context, store Store, stored parsed, floor int64) (notice, error) {
	if floor < stored.notice.Rewound {
		return notice{}, fmt.Errorf("%w: %d is too low: the counter had reached %d before it went back", ErrInvalid, floor, stored.notice.Rewound)
	}
	if stored.Next < floor {
		if _, err := store.Advance(ctx, stored.Name, floor-stored.Next); err != nil {
			return notice{}, err
		}
	}
	// If the witness is down, the nodes tell it later.
	_ = s.witness.note(ctx, stored.Name, stored.shape, func(s *ledger.Served) { s.Seal(floor) })
	return notice{Floor: max(floor, stored.notice.Floor)}, nil
}

// SetStep changes the least that a node takes at a time. The store must be a
// [StepSetter]. The step of an interleaved counter never changes.
func (s *Source) SetStep(ctx context.Context, name string, step int64) error {
	if err := cmp.Or(CheckName(name), checkStep(step)); err != nil {
		return err
	}
	return s.once(ctx, func(ctx context.Context) error {
		return s.edit(ctx, name, func(store Store, stored parsed) (notice, error) {
			if stored.notice.retired() {
				return notice{}, stored.notice.refusal()
			}
			return stored.notice, setStep(ctx, store, stored, step)
		})
	})
}

func setStep(ctx context.Context, store Store, stored parsed, step int64) error {
	setter, able := store.(StepSetter)
	switch {
	case stored.shape.interleaved() && step != stored.shape.Step:
		return fmt.Errorf("%w: the step of an interleaved counter decides which store owns an ID, so it stays %d", ErrInvalid, stored.shape.Step)
	case step == stored.Step:
		return nil
	case !able:
		return fmt.Errorf("%w: this kind of store cannot change a step", ErrRefused)
	}
	return setter.SetStep(ctx, stored.Name, step)
}

// Delete retires a counter. Nodes drop the IDs that they hold, and answer
// [ErrNotFound]. The store keeps its value, so that [Source.Create] can refuse
// a start that would repeat IDs.
func (s *Source) Delete(ctx context.Context, name string) error {
	if err := CheckName(name); err != nil {
		return err
	}
	return s.once(ctx, func(ctx context.Context) error {
		return s.edit(ctx, name, func(store Store, stored parsed) (notice, error) {
			return notice{Deleted: true, Rewound: stored.notice.Rewound}, leaveFloor(ctx, store, stored)
		})
	})
}

// leaveFloor moves a counter off its floor before it is retired. A reopening then
// has a higher floor, by which nodes tell it from a store that lost the retirement.
func leaveFloor(ctx context.Context, store Store, stored parsed) (err error) {
	if stored.Next <= stored.notice.Floor {
		_, err = store.Advance(ctx, stored.Name, 1)
	}
	return err
}

// Move takes a counter to the stores of another Source while it is in use, and
// returns its first ID there. The old stores first stop giving ranges. Nodes
// that use them serve what they hold, and then answer [ErrMismatch].
func (s *Source) Move(ctx context.Context, name string, to *Source) (start int64, err error) {
	if to == nil {
		return 0, fmt.Errorf("%w: the Source to move to is nil", ErrInvalid)
	}
	if err := CheckName(name); err != nil {
		return 0, err
	}
	err = s.once(ctx, func(ctx context.Context) (err error) {
		start, err = s.move(ctx, name, to)
		return err
	})
	if err != nil {
		return 0, err
	}
	return start, nil
}

func (s *Source) move(ctx context.Context, name string, to *Source) (start int64, err error) {
	here, err := s.readAll(ctx, name)
	if err != nil {
		return 0, err
	}
	moved := notice{MovedTo: to.address()}
	resumed := here[0].notice == moved
	there := to.survey(ctx, name, func(view) bool { return false })
	if err := to.checkPlaces(name, there); err != nil {
		return 0, err
	}
	for i, v := range there {
		// Repeating an old move must not bring back a counter that has moved on since.
		movedOn := v.notice.MovedTo != "" && v.notice.MovedTo != s.address()
		switch {
		case !v.exists() && !v.absent():
			return 0, v.err
		case resumed && movedOn:
			return 0, v.err
		case !resumed && v.exists() && !v.notice.retired():
			return 0, located(fmt.Errorf("%w; if that one is not in use, delete it first", ErrExists), name, to.stores[i])
		}
		start = max(start, v.Next, v.notice.Rewound)
	}
	// Asked now, so that an outage of the witness does not leave the counter in neither place.
	witnessed, err := to.witnessed(ctx, name)
	if err != nil {
		return 0, err
	}
	err = s.edit(ctx, name, func(store Store, stored parsed) (notice, error) {
		if stored.notice == moved {
			return moved, nil
		}
		if err := stored.notice.refusal(); err != nil {
			return notice{}, err
		}
		return moved, leaveFloor(ctx, store, stored)
	})
	if err == nil {
		here, err = s.readAll(ctx, name) // now above every range that the old stores will ever give
	}
	if err != nil {
		return 0, err
	}
	for _, v := range here {
		start = max(start, witnessed, v.position())
	}
	if err := checkValue("counter's value", start); err != nil {
		return 0, err
	}
	step := here[0].Step
	for _, v := range []view{here[0], there[0]} {
		if v.shape.interleaved() {
			step = v.shape.Step
		}
	}
	if err = to.create(ctx, name, there, start, min(step, maxCreatedStep)); errors.Is(err, ErrExists) {
		err = to.raise(ctx, name, start)
	}
	if err != nil {
		return 0, fmt.Errorf("the old store has stopped, and the new one is not ready; repeat the move: %w", err)
	}
	return start, nil
}

// address names the stores in a notice, which has little room and takes only plain ASCII.
func (s *Source) address() string {
	full := fmt.Sprint(s.stores)
	plain := strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' || strings.ContainsRune(`"\<>&`, r) {
			return '?'
		}
		return r
	}, full[1:len(full)-1])
	return fmt.Sprintf("%.80s #%08x", plain, crc32.ChecksumIEEE([]byte(full)))
}

// readAll returns the counter from every store, whatever its notice.
func (s *Source) readAll(ctx context.Context, name string) ([]view, error) {
	views := s.survey(ctx, name, func(view) bool { return false })
	if i := slices.IndexFunc(views, func(v view) bool { return !v.exists() }); i >= 0 {
		return nil, views[i].err
	}
	return views, s.checkPlaces(name, views)
}

// edit gives the counter in each store the notice that decide returns.
func (s *Source) edit(ctx context.Context, name string, decide func(Store, parsed) (notice, error)) error {
	views, err := s.readAll(ctx, name)
	for i := 0; err == nil && i < len(views); i++ {
		err = located(settle(ctx, s.stores[i], views[i].parsed, decide), name, s.stores[i])
	}
	return err
}

// settle asks decide again whenever another writer has changed the notice first.
func settle(ctx context.Context, store Store, stored parsed, decide func(Store, parsed) (notice, error)) error {
	for {
		wanted, err := decide(store, stored)
		if err != nil || wanted == stored.notice {
			return err
		}
		if stored, err = post(ctx, store, stored, wanted); err != nil || wanted == stored.notice {
			return err
		}
	}
}

func checkValue(what string, value int64) error {
	if value < 1 || value == math.MaxInt64 {
		return fmt.Errorf("%w: the %s is %d; want 1 to %d", ErrInvalid, what, value, int64(math.MaxInt64-1))
	}
	return nil
}

func checkStep(step int64) error {
	if step < 1 || step > maxCreatedStep {
		return fmt.Errorf("%w: the step is %d; want 1 to %d", ErrInvalid, step, maxCreatedStep)
	}
	return nil
}
