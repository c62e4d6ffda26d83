// Package gate decides who gets into the daemon: it limits connections and
// checks the token, for every protocol alike.
package gate

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
)

const (
	// Each listener holds maxSpares connections past the limit. The oldest makes
	// room for a new one, once it has had spareTime to send its request.
	maxSpares = 48
	spareTime = 100 * time.Millisecond
	// acceptPause keeps a lack of file descriptors from spinning a core.
	acceptPause = 50 * time.Millisecond
	// socketBytes caps each direction's buffer in the kernel, which would grow to megabytes for a slow reader.
	socketBytes = 64 << 10
)

// Limit is a number of connections that several listeners share.
type Limit struct {
	Most int64
	Log  hclog.Logger
	// Refused counts the connections that came at the limit.
	Open, Refused atomic.Int64
}

// Guard returns a listener that fails only once it is closed. See [IsSpare] for what it does at the limit.
func (l *Limit) Guard(inner *net.TCPListener) net.Listener {
	return &listener{TCPListener: inner, limit: l}
}

type listener struct {
	*net.TCPListener
	limit *Limit
	// spares has the oldest first.
	spares []*countedConn
}

func (l *listener) Accept() (net.Conn, error) {
	socket, err := l.AcceptTCP()
	for ; err != nil; socket, err = l.AcceptTCP() {
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		}
		l.limit.Log.Warn("cannot accept a connection", "error", err)
		time.Sleep(acceptPause)
	}
	_, _ = socket.SetWriteBuffer(socketBytes), socket.SetReadBuffer(socketBytes)
	conn := &countedConn{TCPConn: socket, bytes: quick(socket), limit: l.limit}
	if l.limit.Open.Add(1) > l.limit.Most {
		l.limit.Open.Add(-1)
		l.limit.Refused.Add(1)
		l.addSpare(conn)
	}
	return conn, nil
}

func (l *listener) addSpare(conn *countedConn) {
	l.spares = slices.DeleteFunc(l.spares, func(spare *countedConn) bool { return spare.closed.Load() })
	if len(l.spares) == maxSpares {
		time.Sleep(spareTime - time.Since(l.spares[0].spareSince))
		_ = l.spares[0].Close()
		l.spares = l.spares[1:]
	}
	conn.spareSince = time.Now()
	l.spares = append(l.spares, conn)
}

type countedConn struct {
	*net.TCPConn
	bytes io.ReadWriter
	limit *Limit
	// spareSince is zero for a connection within the limit.
	spareSince time.Time
	closed     atomic.Bool
}

func (c *countedConn) Read(buffer []byte) (int, error)  { return c.bytes.Read(buffer) }
func (c *countedConn) Write(buffer []byte) (int, error) { return c.bytes.Write(buffer) }

func (c *countedConn) Close() error {
	if !c.closed.Swap(true) && c.spareSince.IsZero() {
		c.limit.Open.Add(-1)
	}
	return c.TCPConn.Close()
}

// IsSpare reports whether conn came past the limit. It may then get one answer, to a probe or as a refusal.
func IsSpare(conn net.Conn) bool {
	if secured, isTLS := conn.(*tls.Conn); isTLS {
		conn = secured.NetConn()
	}
	counted, isCounted := conn.(*countedConn)
	return isCounted && !counted.spareSince.IsZero()
}

// Linger lets a client read its last reply, for up to patience. Closing with its bytes unread would reset the connection.
func Linger(conn net.Conn, patience time.Duration) {
	if half, ok := conn.(interface{ CloseWrite() error }); ok && half.CloseWrite() == nil {
		_ = conn.SetReadDeadline(time.Now().Add(patience))
		_, _ = io.Copy(io.Discard, conn)
	}
}
