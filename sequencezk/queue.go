package sequencezk

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/failure"
)

// linger is how long an idle worker keeps its children for the next multi to delete.
const linger = 50 * time.Millisecond

// queue is the callers who wait on one path.
type queue struct {
	client *Client
	lane   *counterstore.Lane
	cell   *cell
	maxRun int
	wake   chan struct{}
	// openings counts those that have not failed. The client's lock covers it.
	openings int

	mu      sync.Mutex
	waiting []*request
	working bool
	// warnedBits is one more than the bit length of the IDs remaining at the last warning, or 0.
	warnedBits int
}

// request asks for count IDs. The worker never touches a caller's
// slice, so a caller can leave at any time; its IDs are then a gap.
type request struct {
	count     int
	answer    chan answer
	abandoned atomic.Bool
}

// answer is IDs as in a run.
type answer struct {
	first, last int64
	err         error
}

// submit queues r, and sees to it that the queue has its one worker.
func (q *queue) submit(r *request) error {
	if err := q.exhaustion(); err != nil {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.working && !q.client.spawn(q.work) {
		return ErrClosed
	}
	q.working = true
	q.waiting = append(q.waiting, r)
	select {
	case q.wake <- struct{}{}:
	default:
	}
	return nil
}

// work draws one run at a time for those who were queued before it began,
// and keeps no ID for anyone later. That is what orders IDs in real time.
func (q *queue) work() {
	for q.client.lifetime.Err() == nil {
		runtime.Gosched() // lets the callers of the last run come back in time for this one
		if batch, count := q.take(); count > 0 {
			q.serve(batch, count)
			continue
		}
		select {
		case <-q.wake:
		case <-q.client.lifetime.Done():
		case <-time.After(linger):
			q.cell.tidy(q.client.lifetime)
			if q.retire() {
				return
			}
		}
	}
}

// take removes as many requests from the head of the queue as fit in one multi.
func (q *queue) take() (batch []*request, count int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) > 0 {
		if r := q.waiting[0]; !r.abandoned.Load() {
			if count+r.count > q.maxRun {
				break
			}
			batch, count = append(batch, r), count+r.count
		}
		q.waiting[0], q.waiting = nil, q.waiting[1:]
	}
	return batch, count
}

func (q *queue) serve(batch []*request, count int) {
	drawn, err := q.reserve(count)
	next := drawn.first
	if failure.IsOutage(err) {
		q.client.logger.Debug("drawing IDs failed; trying again", "path", q.cell.path, "error", err)
		q.putBack(batch)
		failure.Sleep(q.client.lifetime, failure.Pause(2))
		return
	}
	for i, r := range batch {
		if err != nil {
			r.answer <- answer{err: err}
			continue
		}
		last := next + int64(r.count) - 1
		if i == len(batch)-1 {
			last = max(last, drawn.last)
		}
		if last > MaxID {
			q.putBack(batch[i:]) // to hear the refusal
			return
		}
		r.answer <- answer{first: next, last: last}
		next += int64(r.count)
	}
}

// reserve takes count IDs from ZooKeeper. At the ceiling, some lie above MaxID.
func (q *queue) reserve(count int) (run, error) {
	if err := q.exhaustion(); err != nil {
		return run{}, err
	}
	q.cell.busy.Store(true)
	from, to, err := q.lane.Take(q.client.lifetime, int64(count), 1, true)
	if q.warnOfEnd(); errors.Is(err, errEnded) {
		err = cmp.Or(q.exhaustion(), err)
	}
	if to > MaxID && q.cell.overran.Load() {
		to++
	}
	return run{first: from, last: to - 1}, err
}

func (q *queue) remaining() int64 { return remaining(q.lane.State().Seen) }

// exhaustion is nil while an ID is left.
func (q *queue) exhaustion() error {
	if q.remaining() > 0 {
		return nil
	}
	return fmt.Errorf("%w: %s has reached ZooKeeper's ceiling of %d; %s", ErrExhausted, q.cell.path, MaxID, wayOut())
}

func wayOut() string { return fmt.Sprintf("move to a segment counter that starts at %d", MaxID+2) }

func (q *queue) warnOfEnd() {
	left := q.remaining()
	length := bits.Len64(uint64(left)) + 1
	q.mu.Lock()
	isNews := left < lowRemaining && length != q.warnedBits
	if isNews {
		q.warnedBits = length
	}
	q.mu.Unlock()
	if isNews && left > 0 {
		q.client.logger.Warn("the sequence is running out of IDs; "+wayOut(), "path", q.cell.path, "remaining", left)
	} else if isNews {
		q.client.logger.Error("the sequence issues no more IDs", "path", q.cell.path, "error", q.exhaustion())
	}
}

func (q *queue) putBack(batch []*request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = slices.Concat(batch, q.waiting)
}

// retire ends the worker's term, unless a request has come meanwhile.
func (q *queue) retire() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.working = len(q.waiting) > 0
	return !q.working
}
