package segment

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/sfnode/sfnode/internal/counter"
)

// interleave gives a shape to a counter that all stores have. Any number of
// nodes may do so at once, and any may finish what another began.
//
// First every store is given a pending shape, from when on no node takes
// from it alone. So the highest value seen under those is above every ID ever
// issued, and becomes the start. The first store decides between rivals in both rounds.
func (s *Source) interleave(ctx context.Context, name string, views []view, step int64) (counter.Shape, error) {
	// A set begins with its rank among rival orders.
	set := fmt.Sprintf("%08X%.18s", crc32.ChecksumIEEE(fmt.Append(nil, s.stores)), rand.Text())
	plan := counter.Shape{Set: set, Stores: int64(len(views)), Step: step}
	start := int64(1)
	for i := range views {
		// An existing shape is written again, as only Reshape reads in order with Advance.
		wanted := views[i].shape
		if !wanted.Interleaved() {
			wanted = plan.At(i)
		}
		views[i] = s.reshape(ctx, i, views[i], wanted)
		v := views[i]
		if v.err != nil {
			return counter.Shape{}, v.err
		}
		if i == 0 && checkPlace(v.shape, 0, plan.Stores) == nil {
			plan = v.shape
			plan.Start = 0
		}
		if err := located(admit(plan.At(i), v.shape), name, s.stores[i]); err != nil {
			if v.settled() || v.shape.Set == plan.Set { // it cannot succeed, as when it names a store twice
				err = errors.Join(err, s.withdraw(ctx, views[:i], plan.Set))
			}
			return counter.Shape{}, err
		}
		start = max(start, v.Next)
	}

	agreed := plan
	agreed.Start = start
	for i := range views {
		v := views[i]
		if v.shape.Pending() {
			v = s.reshape(ctx, i, v, agreed.At(i))
		}
		if v.err != nil {
			return counter.Shape{}, v.err
		}
		if v.shape.Pending() {
			return counter.Shape{}, located(fmt.Errorf("%w: another node is giving it shape %s", ErrMismatch, v.Shape), name, s.stores[i])
		}
		if i == 0 {
			agreed.Start = v.shape.Start
		}
		if err := admit(agreed.At(i), v.shape); err != nil {
			return counter.Shape{}, located(err, name, s.stores[i])
		}
		views[i] = v
	}
	s.logger.Info("interleaved a counter", "counter", name, "stores", agreed.Stores, "start", agreed.Start, "step", agreed.Step)
	return agreed, nil
}

// withdraw lifts the pending shapes of a plan. Once its first store's is gone, it can never settle.
func (s *Source) withdraw(ctx context.Context, views []view, set string) error {
	for place := range int64(counter.MaxStores) {
		i := slices.IndexFunc(views, func(v view) bool {
			return v.found() && v.shape.Set == set && v.shape.Pending() && v.shape.Index == place
		})
		if i < 0 {
			return nil
		}
		// The token makes the string new, so that no slow write of any plan still fits it.
		v := views[i]
		v.notice.Lifter = rand.Text()[:6]
		if v = s.reshape(ctx, i, v, counter.Whole()); v.err != nil || v.shape.Set == set {
			return v.err
		}
	}
	return nil
}

// giveWay withdraws one of two plans that have begun in each other's stores, and would block
// each other for good. All nodes choose the same. If each withdrew its own, a slow write of
// one could land in a store that the other had left, with no first store to belong to.
func (s *Source) giveWay(ctx context.Context, views []view) error {
	var sets []string
	for _, v := range views {
		if v.found() && v.shape.Pending() && v.shape.Index == 0 && !slices.Contains(sets, v.shape.Set) {
			sets = append(sets, v.shape.Set)
		}
	}
	if len(sets) < 2 {
		return nil
	}
	return s.withdraw(ctx, views, slices.Max(sets))
}

// reshape stores wanted with the notice of v, unless the stored string has changed since v was read.
func (s *Source) reshape(ctx context.Context, index int, v view, wanted counter.Shape) view {
	record, err := s.stores[index].Reshape(ctx, v.Name, v.Shape, counter.Encode(wanted, v.notice))
	return s.view(index, v.Name, record, err)
}
