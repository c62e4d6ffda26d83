package service

import (
	"context"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/sfnode/sfnode/internal/cause"
)

const (
	// smallCount is the largest batch that never queues.
	smallCount      = 1024
	maxLargeBatches = 8
	maxLargeWait    = 5 * time.Second
	// maxLargeFill leaves time to send the reply before the protocols give up on it.
	maxLargeFill = 20 * time.Second
)

// Batch holds IDs as runs, so that a client who is slow to read 100,000 of them
// ties up a few hundred bytes.
type Batch []run

type run struct{ first, stride, count int64 }

func (r run) last() int64 { return r.first + r.stride*(r.count-1) }

// All yields the IDs in the order of their issue.
func (b Batch) All() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for _, r := range b {
			for i := range r.count {
				if !yield(r.first + i*r.stride) {
					return
				}
			}
		}
	}
}

func compress(ids []int64) Batch {
	var batch Batch
	for len(ids) > 0 {
		r := run{first: ids[0], count: 1}
		if len(ids) > 1 {
			r.stride = ids[1] - ids[0]
		}
		for int(r.count) < len(ids) && ids[r.count]-ids[r.count-1] == r.stride {
			r.count++
		}
		batch, ids = append(batch, r), ids[r.count:]
	}
	return batch
}

// largeBatches lets only a few large batches be filled at once, which bounds
// their memory and keeps them from queueing seconds of IDs ahead of small ones.
type largeBatches chan struct{}

var smallBuffers = sync.Pool{New: func() any { return new([smallCount]int64) }}

func (l largeBatches) gather(ctx context.Context, count int, fill func(context.Context, []int64) error) (Batch, error) {
	if count > smallCount {
		return l.gatherLarge(ctx, count, fill)
	}
	buffer := smallBuffers.Get().(*[smallCount]int64)
	defer smallBuffers.Put(buffer)
	if err := fill(ctx, buffer[:count]); err != nil {
		return nil, err
	}
	return compress(buffer[:count]), nil
}

func (l largeBatches) gatherLarge(ctx context.Context, count int, fill func(context.Context, []int64) error) (Batch, error) {
	select {
	case l <- struct{}{}:
		defer func() { <-l }()
	case <-time.After(maxLargeWait):
		return nil, fmt.Errorf("%w: requests for more than %d IDs have queued for %v", cause.ErrOverloaded, smallCount, maxLargeWait)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// Not a deadline, which a counter would take as leave to wait longer for its store.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	limit := time.AfterFunc(maxLargeFill, cancel)
	ids := make([]int64, count)
	err := fill(ctx, ids)
	if inTime := limit.Stop(); err != nil && !inTime {
		err = fmt.Errorf("%w: %d IDs took more than %v; ask for fewer at a time", cause.ErrOverloaded, count, maxLargeFill)
	}
	if err != nil {
		return nil, err
	}
	return compress(ids), nil
}
