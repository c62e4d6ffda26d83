package statuspage

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sfnode/sfnode/internal/cluster"
)

const (
	// maxTracedWorkers is how many worker records one view of the page reads.
	maxTracedWorkers = 8
	// traceWait is how long one view waits for them.
	traceWait = 2 * time.Second
	// readPause follows each read, so all views together make at most 50 a second.
	readPause = 20 * time.Millisecond
)

var (
	errTooManyWorkers = fmt.Errorf("the page looks up at most %d worker IDs at a time", maxTracedWorkers)
	errNoTurn         = errors.New("the store is slow, or the page is busy")
)

// tracer names the nodes that issued the decoder's IDs. It keeps no record
// between views, since one that is older than an ID could name the wrong node.
type tracer struct {
	read func(ctx context.Context, worker int) (cluster.History, error)
	// turn lets one read run at a time.
	turn chan struct{}
}

func newTracer(read func(context.Context, int) (cluster.History, error)) tracer {
	return tracer{read: read, turn: make(chan struct{}, 1)}
}

func (t tracer) trace(ctx context.Context, ids []splitID) {
	ctx, cancel := context.WithTimeout(ctx, traceWait)
	defer cancel()
	type reading struct {
		history cluster.History
		err     error
	}
	readings := map[int]reading{}
	for i := range ids {
		id := &ids[i]
		if id.Suspect { // its worker ID may be wrong
			continue
		}
		found, known := readings[id.Worker]
		if !known && len(readings) == maxTracedWorkers {
			found.err = errTooManyWorkers
		} else if !known {
			found.history, found.err = t.readInTurn(ctx, id.Worker)
			readings[id.Worker] = found
		}
		if id.TraceErr = found.err; found.err == nil {
			id.Origin = found.history.Origin(id.UnixMilli)
		}
	}
}

func (t tracer) readInTurn(ctx context.Context, worker int) (cluster.History, error) {
	select {
	case t.turn <- struct{}{}:
		history, err := t.read(ctx, worker)
		time.AfterFunc(readPause, func() { <-t.turn })
		return history, err
	case <-ctx.Done():
		return cluster.History{}, errNoTurn
	}
}
