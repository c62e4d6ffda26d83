package service

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/sfnode/sfnode/internal/failure"
)

const (
	readingTimeout = 5 * time.Minute
	// A store rests after a reading for restFactor times as long as that took, within these limits.
	minRest, maxRest = 2 * time.Second, 5 * time.Minute
	restFactor       = 10
)

// Reading is what a store last said. After an error, Value is from the reading before.
type Reading[T any] struct {
	Value T
	Err   error
	// At is when Value was read, or zero.
	At time.Time
	// Off marks a mode that is turned off.
	Off bool
}

// background reads a store when someone has looked at the last reading, so
// that nobody has to wait, and a daemon that nobody watches reads nothing.
type background[T any] struct {
	read func(context.Context) (T, error)
	// rest, if set, may lengthen the pause after a reading.
	rest   func(T) time.Duration
	wanted chan struct{}
	last   atomic.Pointer[datedReading[T]]
}

type datedReading[T any] struct {
	Reading[T]
	freshUntil time.Time
	replaced   chan struct{}
}

func newBackground[T any](read func(context.Context) (T, error), rest func(T) time.Duration) *background[T] {
	b := &background[T]{read: read, rest: rest, wanted: make(chan struct{}, 1)}
	b.last.Store(&datedReading[T]{Reading: Reading[T]{Err: failure.NoAnswerYet}, replaced: make(chan struct{})})
	return b
}

func (b *background[T]) current() Reading[T] { return b.last.Load().Reading }

// latest returns the current reading, and asks for another.
func (b *background[T]) latest() Reading[T] {
	select {
	case b.wanted <- struct{}{}:
	default:
	}
	return b.current()
}

// renewAfter returns the current reading, and asks for another if that has failed or is older than life.
func (b *background[T]) renewAfter(life time.Duration) Reading[T] {
	if last := b.current(); last.Err == nil && time.Since(last.At) < life {
		return last
	}
	return b.latest()
}

// await waits for a fresh reading until ctx ends, and then makes do with the current one.
func (b *background[T]) await(ctx context.Context) Reading[T] {
	if last := b.last.Load(); time.Now().After(last.freshUntil) {
		b.latest()
		select {
		case <-last.replaced:
		case <-ctx.Done():
		}
	}
	return b.current()
}

func (b *background[T]) run(ctx context.Context) {
	for {
		select {
		case <-b.wanted:
		case <-ctx.Done():
			return
		}
		if !failure.Sleep(ctx, b.refresh(ctx)) {
			return
		}
	}
}

func (b *background[T]) refresh(ctx context.Context) (rest time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, readingTimeout)
	defer cancel()
	began, last := time.Now(), b.last.Load()
	value, err := b.read(ctx)
	at := began
	if took := time.Since(began); err == nil {
		if rest = max(minRest, min(restFactor*took, maxRest)); b.rest != nil {
			rest = max(rest, b.rest(value))
		}
	} else {
		value, at, rest = last.Value, last.At, max(minRest, took)
	}
	b.last.Store(&datedReading[T]{Reading: Reading[T]{Value: value, Err: err, At: at}, freshUntil: time.Now().Add(rest), replaced: make(chan struct{})})
	close(last.replaced)
	return rest
}
