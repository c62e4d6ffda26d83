package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/gate"
)

// maxHeaderBytes comes to 16 KiB with the 4 KiB that net/http adds.
const maxHeaderBytes = 12 << 10

// Refusal is the reply to a connection past the limit.
const Refusal = "HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\nCache-Control: no-store\r\n" +
	"Retry-After: 1\r\nConnection: close\r\n\r\n" +
	`{"code":"overloaded","error":"too many connections; see --max-connections"}` + "\n"

// Serve answers on listener until ctx ends, and then drains for up to 10 s.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, idleTimeout time.Duration, log hclog.Logger) error {
	var draining atomic.Bool
	var open atomic.Int64
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if draining.Load() {
				w.Header().Set("Connection", "close")
			}
			handler.ServeHTTP(w, r)
		}),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				open.Add(1)
			} else if state == http.StateClosed {
				open.Add(-1)
			}
		},
		MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout:    gate.ReadTimeout,
		WriteTimeout:   gate.WriteTimeout,
		IdleTimeout:    idleTimeout,
		ErrorLog:       log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}),
	}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	select {
	case err := <-stopped:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}

	// Shutdown alone would drop requests that are on their way over kept-alive
	// connections, so those are first told to close, in a reply.
	draining.Store(true)
	_ = listener.Close()
	if err := <-stopped; !errors.Is(err, net.ErrClosed) {
		log.Warn("the HTTP listener failed", "error", err)
	}
	for graceEnds := time.Now().Add(gate.LastRequestGrace); open.Load() > 0 && time.Now().Before(graceEnds); {
		time.Sleep(5 * time.Millisecond)
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), gate.DrainTimeout)
	defer cancel()
	if err := server.Shutdown(drain); err != nil {
		log.Warn(fmt.Sprintf("cutting off requests that are still running after %v", gate.DrainTimeout))
		return server.Close()
	}
	return nil
}
