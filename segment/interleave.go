package segment

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
)

// interleave gives a shape to a counter that all stores have. Any number of
// nodes may do so at once, and any may finish what another began.
//
// First every store is given a pending shape, from when on no node takes
// from it alone. So the highest value seen under those is above every ID ever
// issued, and becomes the start. The first store decides between rivals in both rounds.
func (s *Source) interleave(ctx context.Context, name string, views []view, step int64) (shape, error) {
	plan := shape{Format: shapeFormat, Set: rand.Text(), Stores: int64(len(views)), Step: step}
	start := int64(1)
	for i := range views {
		// An existing shape is written again, as only Reshape reads in order with Advance.
		wanted := views[i].shape
		if !wanted.interleaved() {
			wanted = plan.at(i)
		}
		views[i] = s.reshape(ctx, i, name, views[i].Shape, wanted)
		v := views[i]
		if v.err != nil {
			return shape{}, v.err
		}
		if i == 0 && v.shape.checkPlace(0, plan.Stores) == nil {
			plan = v.shape
			plan.Start = 0
		}
		if err := plan.at(i).admit(v.shape); err != nil {
			return shape{}, errors.Join(located(err, name, s.stores[i]), s.withdraw(ctx, name, plan, i))
		}
		start = max(start, v.Next)
	}

	agreed := plan
	agreed.Start = start
	for i := range views {
		v := views[i]
		if v.shape.pending() {
			v = s.reshape(ctx, i, name, v.Shape, agreed.at(i))
		}
		if v.err != nil {
			return shape{}, v.err
		}
		if v.shape.pending() {
			return shape{}, located(fmt.Errorf("%w: another node is giving it shape %s", ErrMismatch, v.Shape), name, s.stores[i])
		}
		if i == 0 {
			agreed.Start = v.shape.Start
		}
		if err := agreed.at(i).admit(v.shape); err != nil {
			return shape{}, located(err, name, s.stores[i])
		}
		views[i] = v
	}
	s.logger.Info("interleaved a counter", "counter", name, "stores", agreed.Stores, "start", agreed.Start, "step", agreed.Step)
	return agreed, nil
}

// withdraw lifts the pending shapes of a plan that cannot succeed, such as one that names
// a store twice. Once the first store's is gone, the plan can never settle.
func (s *Source) withdraw(ctx context.Context, name string, plan shape, count int) error {
	for i := range count {
		if v := s.reshape(ctx, i, name, plan.at(i).text(), whole()); v.err != nil || v.shape.interleaved() {
			return v.err
		}
	}
	return nil
}

// giveWay withdraws the first store's plan if a rival plan has begun in another
// of its stores. Each would otherwise block the other for good.
func (s *Source) giveWay(ctx context.Context, name string, views []view) error {
	begins := func(v view) bool { return v.found() && v.shape.pending() && v.shape.Index == 0 }
	plan := views[0].shape
	rival := slices.IndexFunc(views, func(v view) bool { return begins(v) && v.shape.Set != plan.Set })
	if !begins(views[0]) || rival < 0 {
		return nil
	}
	return s.withdraw(ctx, name, plan, rival)
}

func (s *Source) reshape(ctx context.Context, index int, name, old string, wanted shape) view {
	record, err := s.stores[index].Reshape(ctx, name, old, wanted.text())
	return s.view(index, name, record, err)
}
