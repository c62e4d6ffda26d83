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

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/counterstore"
)

// SetStep changes the least that a node takes at a time. The store must be a
// [StepSetter]. The step of an interleaved counter never changes.
func (s *Source) SetStep(ctx context.Context, name string, step int64) error {
	if err := cmp.Or(checkOwnName(name), checkStep(step)); err != nil {
		return err
	}
	return s.once(ctx, func(ctx context.Context) error {
		return s.edit(ctx, name, func(i int, p parsed) (counter.Notice, error) {
			if p.notice.Retired() {
				return p.notice, counterstore.Retirement(p.notice)
			}
			return p.notice, setStep(ctx, s.stores[i], p, step)
		})
	})
}

func setStep(ctx context.Context, store Store, stored parsed, step int64) error {
	setter, able := store.(StepSetter)
	switch {
	case stored.shape.Interleaved() && step != stored.shape.Step:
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
	if err := checkOwnName(name); err != nil {
		return err
	}
	return s.once(ctx, func(ctx context.Context) error {
		if err := s.edit(ctx, name, func(_ int, p parsed) (counter.Notice, error) { return p.notice.Retire(""), nil }); err != nil {
			return err
		}
		return s.announce(ctx, name)
	})
}

// Move takes a counter to the stores of another Source while it is in use, and
// returns its first ID there. The old stores first stop giving ranges. Nodes
// that use them serve what they hold, and then answer [ErrMismatch].
func (s *Source) Move(ctx context.Context, name string, to *Source) (start int64, err error) {
	if to == nil {
		return 0, fmt.Errorf("%w: the Source to move to is nil", ErrInvalid)
	}
	if err := checkOwnName(name); err != nil {
		return 0, err
	}
	err = s.once(ctx, func(ctx context.Context) (err error) {
		start, err = s.move(ctx, name, to)
		return err
	})
	return start, err
}

func (s *Source) move(ctx context.Context, name string, to *Source) (start int64, err error) {
	here, err := s.readAll(ctx, name)
	if err != nil {
		return 0, err
	}
	resumed := here[0].notice.MovedTo == to.address()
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
		case !resumed && v.exists() && !v.notice.Retired():
			return 0, located(fmt.Errorf("%w; if that one is not in use, delete it first", ErrExists), name, to.stores[i])
		}
		if v.notice.Retired() {
			start = max(start, v.reached(), v.notice.Floor+1)
		}
	}
	// Asked now, so that an outage of the witness does not leave the counter in neither place.
	remembered, err := to.recall(ctx, name, counterstore.WitnessTries)
	old, failed := s.recall(ctx, name, 1)
	if err := cmp.Or(err, remembered.ledgerErr, failed); err != nil {
		return 0, err
	}
	err = s.edit(ctx, name, func(i int, p parsed) (counter.Notice, error) {
		switch {
		case p.notice.MovedTo == to.address():
		case p.notice.Retired():
			return p.notice, counterstore.Retirement(p.notice)
		case old.standings[i].Remembered(p.stored(), old.grave.Next, s.witness != nil) > 0:
			return p.notice, counterstore.Rewound(kind, p.reached())
		}
		return p.notice.Retire(to.address()), nil
	})
	if err == nil {
		err = s.announce(ctx, name)
	}
	if err == nil {
		here, err = s.readAll(ctx, name) // now above every range that the old stores will ever give
	}
	if err != nil {
		return 0, err
	}
	for _, v := range here {
		start = max(start, remembered.ledger, remembered.grave.Next, old.ledger, v.reached())
	}
	if err := checkValue("counter's value", start); err != nil {
		return 0, err
	}
	step := here[0].Step
	for _, v := range []view{here[0], there[0]} {
		if v.shape.Interleaved() {
			step = v.shape.Step
		}
	}
	if err = to.create(ctx, name, there, remembered, start, min(step, maxCreatedStep)); errors.Is(err, ErrExists) {
		err = to.Raise(ctx, name, start)
	} else if err == nil && !resumed { // a repeated move may bring an old value to a store that has lost the counter since
		err = to.spareMargin(ctx, name, remembered)
	}
	if err != nil {
		return 0, fmt.Errorf("the old store has stopped, and the new one is not ready; repeat the move: %w", err)
	}
	return start, nil
}

// spareMargin notes that a counter came from elsewhere after the last loss here. The nodes
// that declare it would otherwise add that loss's margin, which may use up a number's width.
func (s *Source) spareMargin(ctx context.Context, name string, m memory) error {
	return s.edit(ctx, name, func(i int, p parsed) (counter.Notice, error) {
		p.notice.After = max(p.notice.After, m.standings[i].LostAt)
		return p.notice, nil
	})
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

// decision returns the notice for the counter in the store at index.
type decision func(index int, stored parsed) (counter.Notice, error)

// edit gives the counter in each store the notice that decide returns.
func (s *Source) edit(ctx context.Context, name string, decide decision) error {
	views, err := s.readAll(ctx, name)
	for i := 0; err == nil && i < len(views); i++ {
		err = s.settle(ctx, i, views[i], decide)
	}
	return err
}

// settle asks decide again whenever another writer has changed the notice first.
func (s *Source) settle(ctx context.Context, index int, v view, decide decision) error {
	for {
		wanted, err := decide(index, v.parsed)
		if err != nil || wanted == v.notice {
			return located(err, v.Name, s.stores[index])
		}
		v.notice = wanted
		switch v = s.reshape(ctx, index, v, v.shape); {
		case !v.exists():
			return v.err
		case v.notice == wanted:
			return nil
		}
	}
}

// once runs work within the caller's time. It does not retry, since a second
// Create would take its own lost write for someone else's counter.
func (s *Source) once(ctx context.Context, work func(context.Context) error) error {
	return counterstore.Within(ctx, s.lifetime, maxWait, work)
}

// announce has running nodes look at a counter whose notice has changed.
func (s *Source) announce(ctx context.Context, name string) (err error) {
	for _, guard := range s.guards {
		err = cmp.Or(err, guard.Announce(ctx, name))
	}
	return err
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
