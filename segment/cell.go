package segment

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/counterstore"
)

// parsed is a record with its Shape string read.
type parsed struct {
	Record
	shape  counter.Shape
	notice counter.Notice
}

// parse refuses a record that is damaged, or is of another spelling.
func parse(name string, record Record) (parsed, error) {
	switch {
	case record.Name != name:
		// Serving every spelling would let requests fill memory with buffers.
		return parsed{}, fmt.Errorf("%w: there is one spelled %q", ErrNotFound, record.Name)
	case record.Next < 0:
		return parsed{}, fmt.Errorf("%w: its value is %d; want 0 or more", ErrRefused, record.Next)
	case record.Step < 1 || record.Step > math.MaxInt32:
		return parsed{}, fmt.Errorf("%w: its step is %d; want 1 to %d", ErrRefused, record.Step, math.MaxInt32)
	}
	shape, notice, err := counter.Decode(record.Shape)
	if err != nil {
		return parsed{}, err
	}
	return parsed{Record: record, shape: shape, notice: notice}, nil
}

func (p parsed) stored() counter.Stored { return counter.Stored{Next: p.Next, Notice: p.notice} }

// reached is the most that the store knows the counter to have reached.
func (p parsed) reached() int64 { return max(p.stored().Reached(), p.shape.Start) }

func (p parsed) step() int64 {
	if p.shape.Interleaved() {
		return p.shape.Step
	}
	return p.Step
}

// cell is one counter in one store, where it must keep its shape.
type cell struct {
	name  string
	store Store
	shape counter.Shape
	last  parsed
}

func (c *cell) String() string { return fmt.Sprintf("counter %q in %s", c.name, c.store) }
func (c *cell) Step() int64    { return c.last.step() }
func (c *cell) Most() int64    { return math.MaxInt64 }

func (c *cell) Read(ctx context.Context) (counter.Stored, error) {
	return c.call(ctx, func(ctx context.Context) (Record, error) { return c.store.Read(ctx, c.name) })
}

func (c *cell) Advance(ctx context.Context, amount int64) (int64, counter.Stored, error) {
	stored, err := c.call(ctx, func(ctx context.Context) (Record, error) { return c.store.Advance(ctx, c.name, amount) })
	return stored.Next - amount, stored, err
}

func (c *cell) Post(ctx context.Context, notice counter.Notice) (counter.Stored, error) {
	return c.call(ctx, func(ctx context.Context) (Record, error) {
		return c.store.Reshape(ctx, c.name, c.last.Shape, counter.Encode(c.last.shape, notice))
	})
}

func (c *cell) call(ctx context.Context, request func(context.Context) (Record, error)) (counter.Stored, error) {
	ctx, cancel := context.WithTimeout(ctx, counterstore.CallTimeout)
	defer cancel()
	record, err := request(ctx)
	p, damage := parse(c.name, record)
	if err = cmp.Or(err, damage); err == nil {
		err = admit(c.shape, p.shape)
	}
	if err != nil {
		return counter.Stored{}, err
	}
	c.last = p
	return p.stored(), nil
}

// checkPlace refuses a shape that puts its store elsewhere than this node does.
func checkPlace(s counter.Shape, index, stores int64) error {
	if s.Index == index && s.Stores == stores {
		return nil
	}
	return fmt.Errorf("%w: this is store %d of %d for the counter, but was given as store %d of %d; give every node the same stores in the same order",
		ErrMismatch, s.Index+1, s.Stores, index+1, stores)
}

// admit refuses a stored shape other than wanted, which may still be pending there.
func admit(wanted, stored counter.Shape) error {
	if err := checkPlace(stored, wanted.Index, wanted.Stores); err != nil {
		return err
	}
	if stored.Pending() || wanted.Pending() {
		stored.Start = wanted.Start
	}
	if stored != wanted {
		return fmt.Errorf("%w: the counter here belongs to another set of stores: it has shape %+v, not %+v", ErrMismatch, stored, wanted)
	}
	return nil
}
