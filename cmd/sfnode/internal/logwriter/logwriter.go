// Package logwriter keeps a log that is slow, full or closed from stopping the daemon.
package logwriter

import (
	"bytes"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/sfnode/sfnode/internal/asynclog"
)

const (
	// maxWait is how long a caller waits for its line to be written. After one
	// such wait, nobody waits until the log has caught up.
	maxWait = 100 * time.Millisecond
	// Lines beyond either of these limits are dropped.
	maxQueuedLines, maxQueuedBytes = 4096, 4 << 20
	// closeWait is how long the last lines may take.
	closeWait = time.Second
)

// ErrBehind reports a line that was dropped because too many are waiting.
var ErrBehind = errors.New("the log's reader is too slow")

// Writer takes one line for each call of Write. It is safe for concurrent use.
type Writer struct {
	out         io.Writer
	queue       asynclog.Queue
	queuedBytes atomic.Int64
	behind      atomic.Bool
	dropped     atomic.Int64
	// midLine is set while out ends with a part of a line.
	midLine bool
}

// New returns a Writer to out, which must be closed.
func New(out io.Writer) *Writer { return &Writer{out: out} }

// Write returns once line is written, or within maxWait. An error means that it is lost.
func (w *Writer) Write(line []byte) (int, error) {
	line = bytes.Clone(line)
	size, written := int64(len(line)), make(chan error, 1)
	if w.queuedBytes.Add(size)-size >= maxQueuedBytes || !w.queue.Add(maxQueuedLines, func() { written <- w.write(line) }) {
		w.queuedBytes.Add(-size)
		w.dropped.Add(1)
		return 0, ErrBehind
	}
	if w.behind.Load() {
		return len(line), nil
	}
	select {
	case err := <-written:
		if err != nil {
			return 0, err
		}
	case <-time.After(maxWait):
		w.behind.Store(true)
	}
	return len(line), nil
}

// Dropped counts the lines that were lost, or written only in part. A nil Writer has lost none.
func (w *Writer) Dropped() int64 {
	if w == nil {
		return 0
	}
	return w.dropped.Load()
}

// Close gives the waiting lines up to a second.
func (w *Writer) Close() { w.queue.Flush(closeWait) }

func (w *Writer) write(line []byte) error {
	text := line
	if w.midLine {
		text = append([]byte{'\n'}, text...)
	}
	n, err := w.out.Write(text)
	if n > 0 {
		w.midLine = text[n-1] != '\n'
	}
	if err != nil {
		w.dropped.Add(1)
	}
	w.queuedBytes.Add(-int64(len(line)))
	if w.queue.IsEmpty() {
		w.behind.Store(false)
	}
	return err
}
