// Package logwriter keeps a log that is slow, full or closed from stopping the daemon.
package logwriter

import (
	"bytes"
	"errors"
	"io"
	"sync/atomic"
	"time"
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

type entry struct {
	line    []byte
	written chan error
}

// Writer takes one line for each call of Write. It is safe for concurrent use.
type Writer struct {
	out              io.Writer
	queue            chan entry
	closing, stopped chan struct{}
	queuedBytes      atomic.Int64
	behind           atomic.Bool
	dropped          atomic.Int64
	// midLine is set while out ends with a part of a line.
	midLine bool
}

// New returns a Writer to out, which must be closed.
func New(out io.Writer) *Writer {
	w := &Writer{out: out, queue: make(chan entry, maxQueuedLines), closing: make(chan struct{}), stopped: make(chan struct{})}
	go w.run()
	return w
}

// Write returns once line is written, or within maxWait. An error means that it is lost.
func (w *Writer) Write(line []byte) (int, error) {
	e := entry{line: bytes.Clone(line), written: make(chan error, 1)}
	if !w.enqueue(e) {
		w.dropped.Add(1)
		return 0, ErrBehind
	}
	if w.behind.Load() {
		return len(line), nil
	}
	select {
	case err := <-e.written:
		if err != nil {
			return 0, err
		}
	case <-time.After(maxWait):
		w.behind.Store(true)
	}
	return len(line), nil
}

func (w *Writer) enqueue(e entry) bool {
	if w.queuedBytes.Load() >= maxQueuedBytes {
		return false
	}
	select {
	case w.queue <- e:
		w.queuedBytes.Add(int64(len(e.line)))
		return true
	default:
		return false
	}
}

// Dropped counts the lines that were lost, or written only in part.
func (w *Writer) Dropped() int64 { return w.dropped.Load() }

// Close gives the waiting lines up to a second.
func (w *Writer) Close() {
	close(w.closing)
	select {
	case <-w.stopped:
	case <-time.After(closeWait):
	}
}

func (w *Writer) run() {
	defer close(w.stopped)
	for {
		select {
		case e := <-w.queue:
			w.write(e)
		case <-w.closing:
			for len(w.queue) > 0 {
				w.write(<-w.queue)
			}
			return
		}
	}
}

func (w *Writer) write(e entry) {
	text := e.line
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
	w.queuedBytes.Add(-int64(len(e.line)))
	if len(w.queue) == 0 {
		w.behind.Store(false)
	}
	e.written <- err
}
