package zkclient

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/hashicorp/go-hclog"
)

const (
	// connectTimeout covers one server's name lookup, TCP, TLS, handshake and credentials.
	connectTimeout = 3 * time.Second
	maxReplyBytes  = 16 << 20
	// maxHandshakeBytes is several times the size of a real handshake reply.
	maxHandshakeBytes = 256
	libraryPatience   = 3 * time.Second
)

var (
	errConnectTimeout = fmt.Errorf("no session within %v", connectTimeout)
	errNotZooKeeper   = errors.New("the answer is not ZooKeeper's")
)

// session is one ZooKeeper session on one connection.
type session struct {
	server string
	socket net.Conn
	conn   *zk.Conn
	// life ends with the session; its cause says why.
	life context.Context
	end  context.CancelCauseFunc
}

// abort drops the connection without a goodbye, which unblocks every call on it.
func (s *session) abort(cause error) {
	s.end(cause)
	_ = s.socket.Close()
}

func (c *Client) connect(ctx context.Context, server string) (*session, error) {
	login, err := c.prepareSASL(ctx, server) // first, as a KDC has a time limit of its own
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, connectTimeout, errConnectTimeout)
	defer cancel()
	socket, err := c.dial(ctx, server)
	if err != nil {
		return nil, err
	}
	s := &session{server: server, socket: socket}
	s.life, s.end = context.WithCancelCause(c.lifetime)
	stopWatchdog := context.AfterFunc(ctx, func() { s.abort(context.Cause(ctx)) })
	defer stopWatchdog()

	if err := c.handshake(s, login); err != nil {
		s.abort(err)
		return nil, context.Cause(s.life)
	}
	if c.config.Kerberos != nil {
		c.goroutines.Go(func() { c.keepTicket(s) })
	}
	return s, nil
}

// dial looks the name up anew each time, so a server that moved is found.
func (c *Client) dial(ctx context.Context, server string) (net.Conn, error) {
	if c.config.TLS != nil {
		return (&tls.Dialer{Config: c.config.TLS}).DialContext(ctx, "tcp", server)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", server)
}

func (c *Client) handshake(s *session, login *Exchange) error {
	established := make(chan struct{})
	route := &singleUse{socket: &watchedSocket{Conn: s.socket, session: s, login: login}, server: s.server}
	conn, events, err := zk.Connect([]string{s.server}, c.config.SessionTimeout,
		zk.WithHostProvider(route),
		zk.WithDialer(route.dial),
		zk.WithLogger(debugLog{c.config.Logger.Named("zk")}),
		zk.WithMaxConnBufferSize(c.config.MaxRequestBytes),
		zk.WithMaxBufferSize(maxReplyBytes),
		zk.WithEventCallback(func(event zk.Event) {
			if event.Type != zk.EventSession {
				return
			}
			if event.State == zk.StateHasSession {
				close(established)
			}
			if event.State == zk.StateDisconnected {
				s.end(zk.ErrConnectionClosed)
			}
		}))
	if err != nil {
		return err
	}
	s.conn = conn
	c.goroutines.Go(func() {
		<-s.life.Done()
		conn.Close()
		_ = s.socket.Close()
		awaitLibrary(events)
	})
	select {
	case <-established:
	case <-s.life.Done():
		return context.Cause(s.life)
	}
	if credentials, found := strings.CutPrefix(c.config.Auth, "digest:"); found {
		return conn.AddAuth("digest", []byte(credentials))
	}
	return nil
}

// awaitLibrary returns once the library's goroutines have ended, or after libraryPatience. One of
// them blocks for good if a request that races with Close also fails to be sent.
func awaitLibrary(events <-chan zk.Event) {
	patience := time.After(libraryPatience)
	for open := true; open; {
		select {
		case _, open = <-events:
		case <-patience:
			return
		}
	}
}

// singleUse hands the library one open socket, and after it nothing.
type singleUse struct {
	server string
	socket net.Conn
	used   bool
}

func (*singleUse) Init([]string) error { return nil }
func (*singleUse) Len() int            { return 1 }
func (*singleUse) Connected()          {}

// Next asks for a pause once the socket is used, in which the library notices Close.
func (r *singleUse) Next() (server string, pause bool) { return r.server, r.used }

func (r *singleUse) dial(string, string, time.Duration) (net.Conn, error) {
	if r.used {
		return nil, net.ErrClosed
	}
	r.used = true
	return r.socket, nil
}

// watchedSocket keeps the read error, which the library only logs. It also holds
// back the handshake's reply until that is vetted and the SASL login is done.
type watchedSocket struct {
	net.Conn
	session *session
	login   *Exchange // nil without SASL
	greeted bool
	held    []byte
}

func (w *watchedSocket) Read(buffer []byte) (n int, err error) {
	if !w.greeted {
		w.greeted = true
		if w.held, err = readFrame(w.Conn, maxHandshakeBytes); err == nil && w.login != nil {
			err = w.login.run(w.Conn)
		}
	}
	switch {
	case err != nil:
	case len(w.held) > 0:
		n = copy(buffer, w.held)
		w.held = w.held[n:]
	default:
		n, err = w.Conn.Read(buffer)
	}
	if err != nil {
		w.session.end(err)
	}
	return n, err
}

// debugLog keeps the library's chatter at debug level; what matters comes back as errors.
type debugLog struct{ logger hclog.Logger }

func (l debugLog) Printf(format string, args ...any) {
	if l.logger.IsDebug() {
		l.logger.Debug(fmt.Sprintf(format, args...))
	}
}
