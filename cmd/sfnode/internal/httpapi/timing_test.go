package httpapi

import (
	"context"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/require"
	"github.com/valyala/fasthttp"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

// oneCaller is a listener with one connection. It calls closed when the server hangs up.
type oneCaller struct {
	net.Conn
	ctx      context.Context
	accepted bool
	closed   func()
}

type onlyListener struct{ *oneCaller }

func (onlyListener) Close() error     { return nil }
func (l onlyListener) Addr() net.Addr { return l.LocalAddr() }

func (l onlyListener) Accept() (net.Conn, error) {
	if l.accepted {
		<-l.ctx.Done()
		return nil, io.EOF
	}
	l.accepted = true
	return l.oneCaller, nil
}

func (c *oneCaller) Close() error {
	c.closed()
	return c.Conn.Close()
}

func TestSlowCallersAreDroppedAndTheDrainEnds(t *testing.T) {
	_ = new(fasthttp.ResponseHeader).String() // starts fasthttp's clock, which never stops, outside the bubbles
	const whole, start = "GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n", "GET /healthz HTTP/1.1\r\nCookie: "
	const never = time.Hour
	for name, c := range map[string]struct {
		// The caller sends first, and then trickle every 3 s.
		first, trickle string
		deaf           bool
		stopAt, want   time.Duration
	}{
		"silent":                {"", "", false, never, 10 * time.Second},
		"idle":                  {whole, "", false, never, time.Minute},
		"a slow header":         {start, "x", false, never, 10 * time.Second},
		"a slow second request": {whole + start, "x", false, never, 10 * time.Second},
		"a slow body":           {"POST /cache HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n\r\n", "x", false, never, 10 * time.Second},
		"not reading":           {whole, "", true, never, 30 * time.Second},
		"idle at the stop":      {whole, "", false, 20 * time.Second, 20500 * time.Millisecond},
		"a last request":        {whole, whole, false, 2900 * time.Millisecond, 3 * time.Second},
		"cut off by the stop":   {whole, "", true, time.Second, 11500 * time.Millisecond},
	} {
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(100 * 365 * 24 * time.Hour) // past that clock, by which idle connections are dated
			ours, theirs := net.Pipe()
			go func() {
				for text, sent := c.first, 0; text != "" && sent < 30; text, sent = c.trickle, sent+1 {
					_, _ = io.WriteString(theirs, text)
					time.Sleep(3 * time.Second)
				}
			}()
			if !c.deaf {
				go func() { _, _ = io.Copy(io.Discard, theirs) }()
			}
			ctx, stop := context.WithTimeout(t.Context(), c.stopAt)
			defer stop()
			server, began := &Server{Service: service.New(service.Config{}), IdleTimeout: time.Minute, Log: hclog.NewNullLogger()}, time.Now()
			require.NoError(t, server.Serve(ctx, onlyListener{&oneCaller{Conn: ours, ctx: ctx, closed: stop}}))
			require.InDelta(t, c.want.Seconds(), time.Since(began).Seconds(), 0.11, name)
			time.Sleep(never) // for the goroutines to end
		})
	}
}
