package httpapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/valyala/fasthttp"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/gate"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/statuspage"
)

const (
	maxHeaderBytes = 16 << 10
	// maxBodyBytes is for Leaf's callers, who may post what they like.
	maxBodyBytes = 16 << 10
	// maxPageBodyBytes is one more than the status page takes, so that the page can say so.
	maxPageBodyBytes = statuspage.MaxFormBytes + 1
)

// Server answers HTTP requests from a service.
type Server struct {
	Service     *service.Service
	Token       gate.Token
	IdleTimeout time.Duration
	Log         hclog.Logger
	// PlainLoopback says that the listener is on loopback, with no TLS.
	PlainLoopback bool

	router   router
	draining atomic.Bool
}

// Serve answers on inner until ctx ends, and then drains for up to 10 s.
func (s *Server) Serve(ctx context.Context, inner net.Listener) error {
	s.router = newRouter(s.routes())
	var open atomic.Int64
	server := &fasthttp.Server{
		Handler: s.handle, HeaderReceived: s.limitBody, ErrorHandler: refuseUnread,
		ConnState: func(c net.Conn, state fasthttp.ConnState) {
			switch state {
			case fasthttp.StateNew:
				open.Add(1)
				_ = c.SetWriteDeadline(time.Now().Add(gate.ReadTimeout)) // for the TLS handshake
			case fasthttp.StateActive: // the server's own WriteTimeout is not renewed for a refusal or a 100 Continue
				_ = c.SetWriteDeadline(time.Now().Add(gate.WriteTimeout))
			case fasthttp.StateClosed:
				open.Add(-1)
			default:
			}
		},
		ReadTimeout: gate.ReadTimeout, IdleTimeout: s.IdleTimeout,
		ReadBufferSize: maxHeaderBytes, MaxRequestBodySize: maxBodyBytes,
		Concurrency:       math.MaxInt32, // the gate has the limit
		ReduceMemoryUsage: true, LazyRequestTime: true, DisablePreParseMultipartForm: true,
		NoDefaultServerHeader: true, NoDefaultContentType: true,
		// Or else the log would quote a malformed request, with its token.
		SecureErrorLogMessage: true,
		Logger:                s.Log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}),
	}
	// Shutdown alone would drop requests that are on their way over kept-alive
	// connections, so those are first told to close, in a reply.
	defer context.AfterFunc(ctx, func() {
		s.draining.Store(true)
		_ = inner.Close()
	})()
	if err := server.Serve(listener{inner}); err != nil {
		return err
	}
	for graceEnds := time.Now().Add(gate.LastRequestGrace); open.Load() > 0 && time.Now().Before(graceEnds); {
		time.Sleep(5 * time.Millisecond)
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), gate.DrainTimeout)
	defer cancel()
	if errors.Is(server.ShutdownWithContext(drain), context.DeadlineExceeded) {
		s.Log.Warn(fmt.Sprintf("cutting off requests that are still running after %v", gate.DrainTimeout))
	}
	return nil
}

// call is one request and its reply.
type call struct {
	http *fasthttp.RequestCtx
	// caller is the context to issue with.
	caller
	// path is as it was sent. value is its last part, unescaped, for a route that has a variable there.
	path  []byte
	value string
}

func (s *Server) handle(exchange *fasthttp.RequestCtx) {
	from := exchange.Conn().(*conn)
	c := &call{http: exchange, caller: caller{Context: from.present, conn: from}}
	defer func() {
		c.answered()
		if failure := recover(); failure != nil { // one request must not end the daemon
			s.Log.Error("a request panicked", "error", failure, "stack", string(debug.Stack()))
			exchange.Error("internal error; see the daemon's log\n", http.StatusInternalServerError)
		}
		if s.draining.Load() {
			exchange.SetConnectionClose()
		}
	}()
	if exchange.Request.Header.ContentLength() > 0 && exchange.Request.ConnectionClose() {
		from.unread.Store(true) // limitBody may have cut it
	}
	s.dispatch(c)
}

// limitBody cuts a body that is too long, and has the connection closed after the reply.
func (s *Server) limitBody(header *fasthttp.RequestHeader) fasthttp.RequestConfig {
	most := maxBodyBytes
	if header.IsPost() {
		if path, _, _ := bytes.Cut(header.RequestURI(), []byte("?")); string(path) == "/" && s.admits(header) {
			most = maxPageBodyBytes
		}
	}
	if header.ContentLength() > most {
		header.SetContentLength(most)
		header.SetConnectionClose()
	}
	return fasthttp.RequestConfig{MaxRequestBodySize: most}
}

// refuseUnread answers a request that could not be read.
func refuseUnread(exchange *fasthttp.RequestCtx, err error) {
	from, status := exchange.Conn().(*conn), http.StatusBadRequest
	if _, tooLong := errors.AsType[*fasthttp.ErrSmallBuffer](err); tooLong {
		status = http.StatusRequestHeaderFieldsTooLarge
	} else if errors.Is(err, fasthttp.ErrBodyTooLarge) {
		status = http.StatusRequestEntityTooLarge
	} else if _, broken := errors.AsType[*net.OpError](err); broken { // or too slow
		_ = from.Close()
		return
	}
	from.unread.Store(true)
	exchange.Error(fmt.Sprintln(status, http.StatusText(status)), status)
}
