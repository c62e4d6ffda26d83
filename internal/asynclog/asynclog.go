// Package asynclog keeps a logger that blocks from holding up whoever logs.
package asynclog

import (
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
)

const (
	// maxQueued is how many lines may wait. Later ones are dropped and counted.
	maxQueued = 256
	// maxFlushWait is how long Flush waits for a logger that may never return.
	maxFlushWait = 250 * time.Millisecond
)

// Logger hands its lines to another logger in order, from a goroutine that runs only while some wait.
type Logger struct {
	hclog.Logger
	queue *queue
}

type queue struct {
	mu      sync.Mutex
	lines   []func()
	dropped int
	// drained is closed when the goroutine ends, and is nil while none runs.
	drained chan struct{}
}

// New wraps logger, which may be nil for silence.
func New(logger hclog.Logger) Logger {
	if logger == nil {
		return Logger{Logger: hclog.NewNullLogger()}
	}
	return Logger{Logger: logger, queue: &queue{}}
}

// These are the methods of hclog.Logger that write, or make another logger.

func (l Logger) Trace(message string, args ...any) { l.enqueue(l.Logger.Trace, message, args) }
func (l Logger) Debug(message string, args ...any) { l.enqueue(l.Logger.Debug, message, args) }
func (l Logger) Info(message string, args ...any)  { l.enqueue(l.Logger.Info, message, args) }
func (l Logger) Warn(message string, args ...any)  { l.enqueue(l.Logger.Warn, message, args) }
func (l Logger) Error(message string, args ...any) { l.enqueue(l.Logger.Error, message, args) }
func (l Logger) With(args ...any) hclog.Logger     { return Logger{l.Logger.With(args...), l.queue} }
func (l Logger) Named(name string) hclog.Logger    { return Logger{l.Logger.Named(name), l.queue} }

// Flush waits a moment for the queued lines, so that they precede what the caller does next.
func (l Logger) Flush() {
	if l.queue == nil {
		return
	}
	l.queue.mu.Lock()
	drained := l.queue.drained
	l.queue.mu.Unlock()
	if drained != nil {
		select {
		case <-drained:
		case <-time.After(maxFlushWait):
		}
	}
}

func (l Logger) enqueue(write func(string, ...any), message string, args []any) {
	q := l.queue
	if q == nil {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.lines) == maxQueued {
		q.dropped++
		return
	}
	q.lines = append(q.lines, func() { write(message, args...) })
	if q.drained == nil {
		q.drained = make(chan struct{})
		go func() {
			for line := l.next(); line != nil; line = l.next() {
				line()
			}
		}()
	}
}

// next returns nil once all is written, and the goroutine must end.
func (l Logger) next() (line func()) {
	q := l.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	switch dropped := q.dropped; {
	case len(q.lines) > 0:
		line, q.lines = q.lines[0], q.lines[1:]
	case dropped > 0:
		line, q.dropped = func() { l.Logger.Warn("the logger was blocked, so lines were dropped", "count", dropped) }, 0
	default:
		close(q.drained)
		q.drained = nil
	}
	return line
}
