// Package gate decides who gets into the daemon: it limits connections and
// checks the token, for every protocol alike.
package gate

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	// linger lets a refused client read why, before closing resets the connection.
	linger       = 200 * time.Millisecond
	maxLingering = 64
	// socketBytes caps each direction's buffer in the kernel, which would grow to megabytes for a slow reader.
	socketBytes = 64 << 10
)

// Limit is a number of connections that several listeners share.
type Limit struct {
	most            int64
	open, lingering atomic.Int64
	refused         prometheus.Counter
}

// NewLimit allows most connections, and registers its metrics.
func NewLimit(most int, metrics prometheus.Registerer) *Limit {
	l := &Limit{most: int64(most), refused: prometheus.NewCounter(prometheus.CounterOpts{
		Name: "sfnode_connections_refused_total", Help: "Connections refused at the limit.",
	})}
	metrics.MustRegister(l.refused,
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "sfnode_connections", Help: "Open client connections."},
			func() float64 { return float64(l.open.Load()) }),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "sfnode_connections_limit", Help: "The most client connections allowed."},
			func() float64 { return float64(l.most) }))
	return l
}

// Guard returns a listener that answers connections past the limit with refusal.
func (l *Limit) Guard(inner *net.TCPListener, refusal string) net.Listener {
	return &listener{TCPListener: inner, limit: l, refusal: refusal}
}

type listener struct {
	*net.TCPListener
	limit   *Limit
	refusal string
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		conn, err := l.AcceptTCP()
		if err != nil {
			return nil, err
		}
		if l.limit.open.Add(1) <= l.limit.most {
			_, _ = conn.SetWriteBuffer(socketBytes), conn.SetReadBuffer(socketBytes)
			return &countedConn{TCPConn: conn, release: sync.OnceFunc(func() { l.limit.open.Add(-1) })}, nil
		}
		l.limit.open.Add(-1)
		l.refuse(conn)
	}
}

// refuse does not block: a new connection's send buffer has room for the refusal.
func (l *listener) refuse(conn *net.TCPConn) {
	l.limit.refused.Inc()
	_, _ = io.WriteString(conn, l.refusal)
	_ = conn.CloseWrite()
	finish := func() {
		_ = conn.Close()
		l.limit.lingering.Add(-1)
	}
	if l.limit.lingering.Add(1) > maxLingering {
		finish()
		return
	}
	time.AfterFunc(linger, finish)
}

type countedConn struct {
	*net.TCPConn
	release func()
}

func (c *countedConn) Close() error {
	c.release()
	return c.TCPConn.Close()
}
