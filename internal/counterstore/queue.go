package counterstore

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/sfnode/sfnode/internal/failure"
)

const (
	// StrictWait leaves a call that no buffer covers time to give up a silent server, and try another.
	StrictWait = 2 * CallTimeout
	maxGather  = 5 * time.Millisecond
)

// queue is the callers of a strict counter or a sequence.
type queue struct {
	mu      sync.Mutex
	waiters []*waiter
	working bool
	// full tells the worker that as many callers wait as at the end of the last write.
	full    chan struct{}
	callers int
}

type waiter struct {
	ids  []int64
	done chan error
	// counted marks a waiter that came before the present write began.
	counted bool
}

// Fill fills ids from a write that begins after the call, which orders IDs in real time.
// Callers who wait together share that write. It rides out an outage until ctx ends.
func (l *Lane) Fill(ctx context.Context, ids []int64) error {
	q, w := &l.queue, &waiter{ids: ids, done: make(chan error, 1)}
	q.mu.Lock()
	if ctx.Err() == nil { // or else a write would only leave a gap
		q.waiters, q.working = append(q.waiters, w), q.working || l.guard.spawn(l.work)
	}
	if len(q.waiters) >= q.callers {
		wake(q.full)
	}
	q.mu.Unlock()
	select {
	case err := <-w.done:
		return err
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(w.done) > 0 {
		return <-w.done
	}
	q.waiters = slices.DeleteFunc(q.waiters, func(other *waiter) bool { return other == w })
	return GaveUp(ctx, l.cell.String(), l.State().Err)
}

// work makes one write at a time, until nobody waits.
func (l *Lane) work() {
	for l.guard.lifetime.Err() == nil {
		want, least := l.queue.count(l.cell.Most())
		if want == 0 {
			return
		}
		began := time.Now()
		from, to, err := l.Take(l.guard.lifetime, want, least, true)
		if failure.IsOutage(err) {
			failure.Sleep(l.guard.lifetime, failure.Pause(3))
			continue
		}
		// The callers of this write would otherwise just miss the next one, and wait for two.
		select {
		case <-l.queue.shareOut(from, to, want, err):
		case <-time.After(min(time.Since(began)/4, maxGather)):
		}
	}
}

// count picks those whom the next write is for. With none, it ends the worker's term.
func (q *queue) count(most int64) (want, least int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	least, q.working = math.MaxInt64, len(q.waiters) > 0
	for _, w := range q.waiters {
		size := int64(len(w.ids))
		if want+size > most {
			break
		}
		w.counted, want, least = true, want+size, min(least, size)
	}
	return want, least
}

// shareOut gives a range, or err, to those who were counted. The part of one who has left is a gap.
// The last ID is the end of the range, since a sequence draws it in a write of its own.
func (q *queue) shareOut(from, to, want int64, err error) (full <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.callers, q.full = len(q.waiters), make(chan struct{}, 1)
	left := min(want, to-from)
	q.waiters = slices.DeleteFunc(q.waiters, func(w *waiter) bool {
		if !w.counted || err == nil && int64(len(w.ids)) > left {
			return false
		}
		for i := 0; err == nil && i < len(w.ids); i++ {
			if w.ids[i], from, left = from, from+1, left-1; left == 0 {
				w.ids[i] = to - 1
			}
		}
		w.done <- err
		return true
	})
	return q.full
}
