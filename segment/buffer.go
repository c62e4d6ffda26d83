package segment

import (
	"sync/atomic"

	"github.com/sfnode/sfnode/internal/counter"
)

// cacheLine keeps the word that all callers write apart from those they only read.
type cacheLine [64]byte

// grant is IDs that this node alone owns, as ranks in their shape.
type grant struct {
	shape       *counter.Shape
	first, size int64
}

// window is part of a grant, from which callers take IDs without a lock.
type window struct {
	// first is an ID if shape is nil, which spares a division, and a rank otherwise.
	first, size int64
	shape       *counter.Shape
	following   *window
	_           cacheLine
	// taken passes size when callers find the window empty.
	taken atomic.Int64
	_     cacheLine
}

func newWindow(g grant) *window {
	if g.shape.Interleaved() {
		return &window{first: g.first, size: g.size, shape: g.shape}
	}
	return &window{first: g.shape.ID(g.first), size: g.size}
}

func (w *window) id(offset int64) int64 {
	if w.shape == nil {
		return w.first + offset
	}
	return w.shape.ID(w.first + offset)
}

// claim fills as much of ids as it can, unless that is less than least.
func (w *window) claim(ids []int64, least int64) (count int64, ok bool) {
	for {
		taken := w.taken.Load()
		count = min(max(w.size-taken, 0), int64(len(ids)))
		if count < least {
			return 0, false
		}
		if count == 0 || w.taken.CompareAndSwap(taken, taken+count) {
			for i := range count {
				ids[i] = w.id(taken + i)
			}
			return count, true
		}
	}
}

// buffer is a queue of windows. Anyone may take from the current one; all else
// needs the counter's lock.
type buffer struct {
	current atomic.Pointer[window]
	// head is the current window too, except between handOut and publish.
	head, last *window
	// queued counts the IDs behind head.
	queued int64
}

// reset abandons every ID, including those of a window that a caller has just loaded.
func (b *buffer) reset() {
	empty := &window{}
	b.head, b.last, b.queued = empty, empty, 0
	if old := b.current.Swap(empty); old != nil {
		old.taken.Add(old.size)
	}
}

func (b *buffer) size() int64 {
	return b.queued + max(b.head.size-b.head.taken.Load(), 0)
}

// add queues g with its last reserve IDs in a window of their own. The caller
// who opens that window takes the lock, and so notices that it is time to fetch.
func (b *buffer) add(g grant, reserve int64) {
	early := max(g.size-reserve, 0)
	for _, part := range []grant{{g.shape, g.first, early}, {g.shape, g.first + early, g.size - early}} {
		if part.size > 0 {
			b.last.following = newWindow(part)
			b.last = b.last.following
			b.queued += part.size
		}
	}
}

// take fills all of ids, or takes nothing.
func (b *buffer) take(ids []int64) bool {
	defer b.publish()
	return b.handOut(ids)
}

func (b *buffer) publish() { b.current.Store(b.head) }

// handOut is take, except that callers with no lock cannot reach the windows it opens.
func (b *buffer) handOut(ids []int64) bool {
	w := b.head
	count, ok := w.claim(ids, int64(len(ids))-b.queued)
	if !ok {
		return false
	}
	for ids = ids[count:]; len(ids) > 0; ids = ids[count:] {
		w = w.following
		b.queued -= w.size
		count, _ = w.claim(ids, 0)
	}
	b.head = w
	return true
}
