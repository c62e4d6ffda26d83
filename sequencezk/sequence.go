package sequencezk

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/sfnode/sfnode/internal/counterstore"
)

const (
	// MaxID is the last ID of every sequence. Beyond it ZooKeeper repeats itself.
	MaxID int64 = math.MaxInt32 - 1
	// lowRemaining is a quarter of a sequence. With fewer IDs left, a warning is
	// logged, and again each time that the rest has halved.
	lowRemaining int64 = 1 << 29

	wayOut = "move to a segment counter that starts at 2147483648"
)

// Sequence issues the IDs of one znode. It is safe for concurrent use, and
// concurrent calls share their round trips.
type Sequence struct {
	lane       *counterstore.Lane
	fullPath   string
	lifetime   context.Context
	end        context.CancelFunc
	client     *Client
	ownsClient bool
	// warned is one more than the bit length of the IDs remaining at the last warning, or 0.
	warned atomic.Int64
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
	ids := make([]int64, 1)
	err := s.Fill(ctx, ids)
	return ids[0], err
}

// Fill fills ids in increasing order, or zeroes it and returns an error. The IDs
// need not be consecutive. It takes two round trips for up to 1,000 IDs, and waits
// for each as Next does.
func (s *Sequence) Fill(ctx context.Context, ids []int64) error {
	if s.lifetime.Err() != nil {
		clear(ids)
		return ErrClosed
	}
	for part := range slices.Chunk(ids, maxRun(s.fullPath)) {
		err := errEnded
		if s.Remaining() > 0 {
			err = within(ctx, s.lifetime, func(ctx context.Context) error { return s.lane.Fill(ctx, part) })
		}
		if s.warnOfEnd(); errors.Is(err, errEnded) {
			err = exhausted(s.fullPath)
		}
		if err != nil {
			clear(ids)
			return err
		}
	}
	return nil
}

// Remaining returns how many IDs were left when this client last drew from or
// opened the sequence. It does no I/O.
func (s *Sequence) Remaining() int64 { return remaining(s.lane.State().Seen) }

// Err returns why the sequence issues nothing, as this client last saw it: [ErrRewound]
// or [ErrExhausted]. Otherwise it is nil. It does no I/O.
func (s *Sequence) Err() error {
	switch state := s.lane.State(); {
	case errors.Is(state.Err, ErrRewound):
		return state.Err
	case state.Seen > MaxID:
		return exhausted(s.fullPath)
	}
	return nil
}

// Close makes waiting and later calls return [ErrClosed]. If the Sequence came
// from [Open], it also closes the connection and leaves no goroutine.
func (s *Sequence) Close() error {
	s.end()
	if s.ownsClient {
		return s.client.Close()
	}
	return nil
}

func (s *Sequence) warnOfEnd() {
	left := s.Remaining()
	switch length := int64(bits.Len64(uint64(left)) + 1); {
	case left >= lowRemaining || s.warned.Swap(length) == length:
	case left > 0:
		s.client.zk.Logger().Warn("the sequence is running out of IDs; "+wayOut, "path", s.fullPath, "remaining", left)
	default:
		s.client.zk.Logger().Error("the sequence issues no more IDs", "path", s.fullPath, "error", exhausted(s.fullPath))
	}
}

func exhausted(fullPath string) error {
	return fmt.Errorf("%w: %s has reached ZooKeeper's ceiling of %d; %s", ErrExhausted, fullPath, MaxID, wayOut)
}

// remaining counts the IDs from next on. 0 is not an ID.
func remaining(next int64) int64 { return max(0, MaxID+1-max(next, 1)) }
