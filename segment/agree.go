package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/failure"
)

// view is what one store says of a counter.
type view struct {
	parsed
	// err also tells of a counter that is retired.
	err error
}

func (v view) exists() bool  { return v.Name != "" }
func (v view) found() bool   { return v.err == nil }
func (v view) absent() bool  { return errors.Is(v.err, ErrNotFound) }
func (v view) settled() bool { return v.found() && v.shape.Interleaved() && !v.shape.Pending() }

func (s *Source) view(index int, name string, record Record, err error) view {
	var v view
	if err == nil {
		v.parsed, err = parse(name, record)
	}
	if v.notice.Retired() {
		err = counterstore.Retirement(v.notice)
	}
	v.err = located(err, name, s.stores[index])
	return v
}

// survey reads all stores at once. After an answer that is enough, the others
// have hedgeDelay more.
func (s *Source) survey(ctx context.Context, name string, enough func(view) bool) []view {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	views := make([]view, len(s.stores))
	var readers sync.WaitGroup
	var hurry sync.Once
	for i, store := range s.stores {
		readers.Go(func() {
			record, err := store.Read(ctx, name)
			if views[i] = s.view(i, name, record, err); len(views) > 1 && enough(views[i]) {
				hurry.Do(func() { time.AfterFunc(hedgeDelay, cancel) })
			}
		})
	}
	readers.Wait()
	return views
}

// agree returns the counter's shape, provided that every store that answers bears it out.
func (s *Source) agree(ctx context.Context, name string) (agreed counter.Shape, views []view, err error) {
	// The reads are not simultaneous, so a set that is being made can look torn.
	for range 3 {
		views = s.survey(ctx, name, func(v view) bool { return v.settled() || v.absent() })
		if agreed, err = s.judge(ctx, name, views); !errors.Is(err, ErrMismatch) {
			break
		}
	}
	return agreed, views, err
}

func (s *Source) judge(ctx context.Context, name string, views []view) (counter.Shape, error) {
	if err := s.checkPlaces(name, views); err != nil {
		return counter.Shape{}, cmp.Or(s.giveWay(ctx, views), err)
	}
	absent := slices.IndexFunc(views, view.absent)
	if present := slices.IndexFunc(views, view.found); absent >= 0 && present >= 0 {
		return counter.Shape{}, fmt.Errorf("%w: counter %q is in store %d (%s) but not in store %d (%s)",
			ErrMismatch, name, present+1, s.stores[present], absent+1, s.stores[absent])
	}
	if absent >= 0 {
		return counter.Shape{}, views[absent].err
	}
	first := slices.IndexFunc(views, view.settled)
	if first < 0 {
		if err := firstFailure(views); err != nil {
			return counter.Shape{}, err
		}
		return s.interleave(ctx, name, views, views[0].Step)
	}
	agreed := views[first].shape
	for i, v := range views {
		if !v.found() {
			continue
		}
		if err := admit(agreed.At(i), v.shape); err != nil {
			return counter.Shape{}, located(err, name, s.stores[i])
		}
		if v.shape.Pending() {
			// Only so that this store can serve alone; whoever opens next tries again.
			s.reshape(ctx, i, v, agreed.At(i))
		}
	}
	return agreed, nil
}

// checkPlaces refuses, before anything is written, stores that sit elsewhere in their set.
func (s *Source) checkPlaces(name string, views []view) error {
	for i, v := range views {
		if v.shape.Interleaved() {
			if err := checkPlace(v.shape, int64(i), int64(len(views))); err != nil {
				return located(err, name, s.stores[i])
			}
		}
	}
	return nil
}

// firstFailure prefers an outage to a refusal, as the store that is out may yet serve.
func firstFailure(views []view) error {
	var refusal error
	for _, v := range views {
		if failure.IsOutage(v.err) {
			return v.err
		}
		refusal = cmp.Or(refusal, v.err)
	}
	return refusal
}
