package segment

import (
	"context"
	"time"
)

// Agree is the part of opening that gives stores their shapes, with no pause of a random length.
func (s *Source) Agree(ctx context.Context, name string) error {
	_, _, err := s.agree(ctx, name)
	return err
}

// Declared opens a counter that is made on its first use.
func (s *Source) Declared(ctx context.Context, name string, start, since int64) (*Counter, error) {
	return s.declared(ctx, name, declaration{start: start, step: 10, since: since})
}

// Forget closes one counter.
func (s *Source) Forget(name string) { s.forget(name) }

// Expire ends the periods up to day.
func (s *Source) Expire(ctx context.Context, day int64) error { return s.guards[0].Expire(ctx, day) }

// SetClock replaces the wall clock of numbers. Call it before [Source.Numbers].
func (s *Source) SetClock(now func() time.Time) { s.now = now }
