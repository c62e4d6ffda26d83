package counterstore

import (
	"context"
	"fmt"
	"hash/crc32"
)

// Turns queues this process's writers of a counter, who would otherwise undo
// each other's reads. Names share the queues by hash, so that their number is fixed.
type Turns [64]chan struct{}

// NewTurns returns empty queues.
func NewTurns() (turns Turns) {
	for i := range turns {
		turns[i] = make(chan struct{}, 1)
	}
	return turns
}

// Wait returns when it is the caller's turn, which lasts until it calls done.
func (t *Turns) Wait(ctx context.Context, name string) (done func(), err error) {
	turn := t[crc32.ChecksumIEEE([]byte(name))%uint32(len(t))]
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("waiting behind other writes: %w", ctx.Err())
	}
}
