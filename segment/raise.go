package segment

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/counterstore"
)

// memory is all that is known of a name outside its counter.
type memory struct {
	standings []counter.Standing
	// grave is the highest of the stores'.
	grave     Record
	ledger    int64
	ledgerErr error
}

// recall gives the witness so many tries.
func (s *Source) recall(ctx context.Context, name string, tries int) (m memory, err error) {
	for i, guard := range s.guards {
		standing, grave, err := guard.Recall(ctx, name)
		if err != nil {
			return m, located(err, name, s.stores[i])
		}
		if m.standings = append(m.standings, standing); grave.Next > m.grave.Next {
			m.grave = grave
		}
	}
	m.ledger, m.ledgerErr = s.ledgers.Reached(ctx, name, tries)
	return m, nil
}

func (m memory) unsettled(witnessed bool) bool {
	return slices.ContainsFunc(m.standings, func(s counter.Standing) bool { return s.Unsettled(witnessed) })
}

// Raise makes to the lowest ID that the counter can still issue. It never lowers
// a counter. It ends [ErrRewound], provided that to is no lower than what the
// counter is known to have reached, and creates a counter that a loss has taken.
// Running nodes drop the IDs that they hold and resume, in about a second.
//
// All stores must be up. After [ErrUnavailable], call it again; so too with
// [Source.RaiseAll], [Source.SetStep], [Source.Delete] and [Source.Move].
func (s *Source) Raise(ctx context.Context, name string, to int64) error {
	if err := cmp.Or(checkOwnName(name), checkValue("new value", to)); err != nil {
		return err
	}
	return s.once(ctx, func(ctx context.Context) error {
		if err := s.raise(ctx, name, func(int64) int64 { return to }); err != nil {
			return err
		}
		return s.announce(ctx, name)
	})
}

// RaiseAll ends a loss of data. Every counter goes by above the most that is remembered
// of it, and those that are remembered and gone are created. Names may then be created
// again, and a number whose counter may have been erased starts above by. So by must exceed
// how far any counter can have risen since the store's backup, or with no backup, ever. Earlier raises count.
//
// It returns the number of counters, and gives each 5 s if ctx has no deadline.
func (s *Source) RaiseAll(ctx context.Context, by int64) (int, error) {
	if by < 0 {
		return 0, fmt.Errorf("%w: the margin is %d; want 0 or more", ErrInvalid, by)
	}
	standings := make([]counter.Standing, len(s.guards))
	for i, guard := range s.guards {
		if err := s.once(ctx, guard.Listen); err != nil {
			return 0, fmt.Errorf("%s: %w", s.stores[i], err)
		}
		standings[i] = guard.Standing()
	}
	infos, err := s.list(ctx, listTimeout)
	if err != nil {
		return 0, err
	}
	failures := make(chan error, len(infos))
	counterstore.Each(infos, func(info Info) {
		if err := s.once(ctx, func(ctx context.Context) error {
			return s.raise(ctx, info.Name, func(reached int64) int64 { return reached + min(by, math.MaxInt64-reached) })
		}); unless(err, counterstore.ErrDeleted) != nil {
			failures <- err
		}
	})
	if failed := len(failures); failed > 0 {
		return 0, fmt.Errorf("%d of %d were not raised; correct that, and run the command again: %w", failed, len(infos), <-failures)
	}
	for i := 0; err == nil && i < len(s.guards); i++ {
		err = s.once(ctx, func(ctx context.Context) error { return s.guards[i].Settle(ctx, standings[i].LostAt, by) })
	}
	return len(infos), err
}

// raise takes the counter to the target for the most that is remembered of it.
func (s *Source) raise(ctx context.Context, name string, target func(reached int64) int64) error {
	m, err := s.recall(ctx, name, 1)
	if err != nil {
		return err
	}
	views := s.survey(ctx, name, func(view) bool { return false })
	if err := s.checkPlaces(name, views); err != nil {
		return err
	}
	var reached int64
	for _, v := range views {
		if !v.found() && (v.exists() || !v.absent()) {
			return v.err
		}
		reached = max(reached, v.reached())
	}
	if m.ledger > reached {
		m.grave.Next = max(m.grave.Next, m.ledger)
	}
	to, model := target(max(reached, m.grave.Next, 1)), slices.IndexFunc(views, view.settled)
	switch step := cmp.Or(m.grave.Step, DefaultStep); {
	case !slices.ContainsFunc(views, view.absent):
	case reached == 0 && m.grave.Next == 0 && !m.unsettled(s.witness != nil):
		return views[0].err
	case to < max(reached, m.grave.Next):
		return located(counterstore.TooLow(to, max(reached, m.grave.Next)), name, s.stores[0])
	case model >= 0:
		err = s.rejoin(ctx, views, views[model].parsed, to)
	default:
		return s.create(ctx, name, views, m, to, step)
	}
	return cmp.Or(err, s.edit(ctx, name, func(i int, p parsed) (counter.Notice, error) {
		if p.notice.Retired() {
			return p.notice, counterstore.Retirement(p.notice)
		}
		if p.Next > to && to >= reached { // it has moved on since it was read
			return s.lift(ctx, i, p, m, p.Next)
		}
		return s.lift(ctx, i, p, m, to)
	}))
}

// rejoin gives an interleaved counter back to the stores that have lost it.
func (s *Source) rejoin(ctx context.Context, views []view, model parsed, start int64) error {
	for i, store := range s.stores {
		if !views[i].absent() {
			continue
		}
		err := store.Create(ctx, model.Name, start, min(model.Step, maxCreatedStep))
		if err == nil {
			_, err = store.Reshape(ctx, model.Name, "", counter.Encode(model.shape.At(i), counter.Notice{}))
		}
		if err != nil {
			return located(err, model.Name, store)
		}
	}
	return nil
}

// lift brings a counter up to to, and returns the notice that then opens it.
// The counter moves first, so that no node resumes below its floor.
func (s *Source) lift(ctx context.Context, index int, p parsed, m memory, to int64) (counter.Notice, error) {
	notice, enough := p.stored().Raised(to, m.grave.Next, m.standings[index].Record)
	if !enough {
		return notice, counterstore.TooLow(to, max(p.reached(), m.grave.Next))
	}
	if p.Next < notice.Floor {
		if _, err := s.stores[index].Advance(ctx, p.Name, notice.Floor-p.Next); err != nil {
			return notice, err
		}
	}
	// If the witness is down, the nodes tell it later.
	_ = s.witness.Tell(ctx, p.Name, p.shape, counter.Testimony{Seal: notice.Floor})
	return notice, nil
}
