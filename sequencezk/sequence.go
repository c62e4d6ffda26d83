package sequencezk

import (
	"context"
	"errors"
	"math"
)

const (
	// MaxID is the last ID of every sequence. Beyond it ZooKeeper repeats itself.
	MaxID int64 = math.MaxInt32 - 1
	// lowRemaining is a quarter of a sequence. With fewer IDs left, a warning is
	// logged, and again each time that the rest has halved.
	lowRemaining int64 = 1 << 29
)

// Sequence issues the IDs of one znode. It is safe for concurrent use, and
// concurrent calls share their round trips.
type Sequence struct {
	queue      *queue
	lifetime   context.Context
	end        context.CancelFunc
	ownsClient bool
}

// Open connects to ZooKeeper and opens the sequence at path, within 10 s. See
// [Connect] for the addresses and [Client.Open] for the path.
func Open(zkAddrs []string, path string, options ...Option) (*Sequence, error) {
	client, err := Connect(zkAddrs, options...)
	if err != nil {
		return nil, err
	}
	sequence, err := client.Open(context.Background(), path)
	if err != nil {
		client.Close()
		return nil, err
	}
	sequence.ownsClient = true
	return sequence, nil
}

// Next returns an ID from 1 to [MaxID], or 0 and an error. It rides out lost
// connections until ctx ends, and for at most 10 s.
func (s *Sequence) Next(ctx context.Context) (int64, error) {
	ids, err := s.draw(ctx, 1)
	return ids.last, err
}

// Fill fills ids in increasing order, or zeroes it and returns an error. The IDs
// need not be consecutive. It takes two round trips for up to 1,000 IDs, and waits
// for each as Next does.
func (s *Sequence) Fill(ctx context.Context, ids []int64) error {
	if s.lifetime.Err() != nil {
		clear(ids)
		return ErrClosed
	}
	for rest := ids; len(rest) > 0; {
		count := min(len(rest), s.queue.maxRun)
		drawn, err := s.draw(ctx, count)
		if err != nil {
			clear(ids)
			return err
		}
		for i := range count {
			rest[i] = drawn.first + int64(i)
		}
		rest[count-1] = drawn.last
		rest = rest[count:]
	}
	return nil
}

// Remaining returns how many IDs were left when this client last drew from or
// opened the sequence. It does no I/O.
func (s *Sequence) Remaining() int64 { return s.queue.remaining() }

// Err returns why the sequence issues nothing, as this client last saw it: [ErrRewound]
// or [ErrExhausted]. Otherwise it is nil. It does no I/O.
func (s *Sequence) Err() error {
	if err := s.queue.lane.State().Err; errors.Is(err, ErrRewound) {
		return err
	}
	return s.queue.exhaustion()
}

// Close makes waiting and later calls return [ErrClosed]. If the Sequence came
// from [Open], it also closes the connection and leaves no goroutine.
func (s *Sequence) Close() error {
	s.end()
	if s.ownsClient {
		return s.queue.client.Close()
	}
	return nil
}

// draw returns count IDs.
func (s *Sequence) draw(ctx context.Context, count int) (answer, error) {
	if s.lifetime.Err() != nil {
		return answer{}, ErrClosed
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if ctx.Err() != nil {
		return answer{}, gaveUp(ctx, s.queue.cell.path, nil)
	}
	r := &request{count: count, answer: make(chan answer, 1)}
	if err := s.queue.submit(r); err != nil {
		return answer{}, err
	}
	select {
	case a := <-r.answer:
		return a, a.err
	case <-ctx.Done():
		r.abandoned.Store(true)
		return answer{}, gaveUp(ctx, s.queue.cell.path, s.queue.lane.State().Err)
	case <-s.lifetime.Done():
		r.abandoned.Store(true)
		return answer{}, ErrClosed
	}
}

// remaining counts the IDs from next on. 0 is not an ID.
func remaining(next int64) int64 { return max(0, MaxID+1-max(next, 1)) }
