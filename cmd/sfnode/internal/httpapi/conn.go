package httpapi

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/gate"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

const (
	// usualRequestBytes is all the buffer that an idle connection holds.
	usualRequestBytes = 512
	// watchAfter is how long a request waits before its caller is watched. Most never do.
	watchAfter = 10 * time.Millisecond
	lingerTime = 2 * time.Second
	blankLine  = '\r'<<24 | '\n'<<16 | '\r'<<8 | '\n'
)

// conn is a caller's connection, with what its requests have in common.
type conn struct {
	net.Conn
	// in turns fasthttp's read of one byte, and then of the rest, into one system call.
	in     *bufio.Reader
	remote string
	spare  bool
	// tail is the last four bytes that were read of the first request's head.
	tail uint32
	// unread says that the last request was answered before all of it was read.
	unread atomic.Bool
	// present ends when the caller is seen to have hung up.
	present context.Context
	hungUp  context.CancelFunc

	// These remember what the last request's headers meant.
	accept, leafType string
	clientName       string
	client           *service.Client
}

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: inner, in: bufio.NewReaderSize(inner, usualRequestBytes), remote: inner.RemoteAddr().String(), spare: gate.IsSpare(inner)}
	c.present, c.hungUp = context.WithCancel(context.Background())
	return c, nil
}

func (c *conn) Read(buffer []byte) (int, error) {
	if c.tail != blankLine {
		return c.readFirstHead(buffer)
	}
	return c.in.Read(buffer)
}

// readFirstHead turns a bare LF, as from a hand-written probe, into the CRLF that fasthttp waits for.
// Later heads are left alone, since only fasthttp knows where a body ends.
func (c *conn) readFirstHead(buffer []byte) (n int, _ error) {
	for ; n < len(buffer) && c.tail != blankLine && (n == 0 || c.in.Buffered() > 0); n++ {
		next, err := c.in.ReadByte()
		if err != nil {
			explainTLS(err)
			return n, err
		}
		if next == '\n' && c.tail&0xff != '\r' {
			next, _ = '\r', c.in.UnreadByte()
		}
		buffer[n], c.tail = next, c.tail<<8|uint32(next)
	}
	return n, nil
}

func (c *conn) Close() error {
	if c.unread.Swap(false) {
		gate.Linger(c.Conn, lingerTime)
	}
	return c.Conn.Close()
}

func explainTLS(err error) {
	if notTLS, _ := errors.AsType[tls.RecordHeaderError](err); notTLS.Conn != nil {
		_, _ = io.WriteString(notTLS.Conn, "HTTP/1.0 400 Bad Request\r\n\r\nThis port speaks HTTPS, not HTTP.\n")
		gate.Linger(notTLS.Conn, lingerTime)
	}
}

// caller is the context of one request, which ends if its caller hangs up. fasthttp has no such thing.
// Only a read can tell, and that costs more than most requests, so it starts when someone waits.
type caller struct {
	context.Context
	conn    *conn
	waiting sync.Once
	watch   *time.Timer
	watched chan struct{}
}

func (c *caller) Done() <-chan struct{} {
	c.waiting.Do(func() {
		_ = c.conn.SetReadDeadline(time.Time{})
		c.watched = make(chan struct{})
		c.watch = time.AfterFunc(watchAfter, func() {
			defer close(c.watched)
			if _, err := c.conn.in.Peek(1); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
				c.conn.hungUp()
			}
		})
	})
	return c.Context.Done()
}

// answered hands the connection back to the server.
func (c *caller) answered() {
	c.waiting.Do(func() {})
	if c.watch != nil && !c.watch.Stop() {
		_ = c.conn.SetReadDeadline(time.Now())
		<-c.watched
	}
}
