// Package asynclog keeps a logger that blocks from holding up whoever logs.
package asynclog

import (
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
)

const (
	// maxQueued is how many lines may wait. Later ones are dropped and counted.
	maxQueued = 256
	// maxFlushWait is how long Flush waits for a logger that may never return.
	maxFlushWait = 250 * time.Millisecond
)

// Logger hands its lines to another logger through a [Queue].
type Logger struct {
	hclog.Logger
	// backlog is nil for a logger that cannot block.
	backlog *backlog
}

type backlog struct {
	Queue
	root    hclog.Logger
	dropped atomic.Int64
}

// New wraps logger, which may be nil for silence. A Logger stays as it is.
func New(logger hclog.Logger) Logger {
	switch logger := logger.(type) {
	case nil:
		return Direct(hclog.NewNullLogger())
	case Logger:
		return logger
	}
	return Logger{logger, &backlog{root: logger}}
}

// Direct marks a logger whose output has a Queue already.
func Direct(logger hclog.Logger) Logger { return Logger{Logger: logger} }

// These are the methods of hclog.Logger that write, or make another logger.

func (l Logger) Trace(message string, args ...any) { l.enqueue(l.Logger.Trace, message, args) }
func (l Logger) Debug(message string, args ...any) { l.enqueue(l.Logger.Debug, message, args) }
func (l Logger) Info(message string, args ...any)  { l.enqueue(l.Logger.Info, message, args) }
func (l Logger) Warn(message string, args ...any)  { l.enqueue(l.Logger.Warn, message, args) }
func (l Logger) Error(message string, args ...any) { l.enqueue(l.Logger.Error, message, args) }
func (l Logger) With(args ...any) hclog.Logger     { return Logger{l.Logger.With(args...), l.backlog} }
func (l Logger) Named(name string) hclog.Logger    { return Logger{l.Logger.Named(name), l.backlog} }

// Flush waits a moment for the queued lines, so that they precede what the caller does next.
func (l Logger) Flush() {
	if l.backlog != nil {
		l.backlog.Flush(maxFlushWait)
	}
}

func (l Logger) enqueue(write func(string, ...any), message string, args []any) {
	b := l.backlog
	if b == nil {
		write(message, args...)
		return
	}
	queued := b.Add(maxQueued, func() {
		if write(message, args...); b.IsEmpty() && b.dropped.Load() > 0 {
			b.root.Warn("the logger was blocked, so lines were dropped", "count", b.dropped.Swap(0))
		}
	})
	if !queued {
		b.dropped.Add(1)
	}
}
