package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime/debug"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// openLoop sends count requests on a fixed schedule, however the server answers. It
// returns the seconds from when each was due to its reply. So a server that stalls
// is charged for every request that had to wait, not only for those it had received.
func openLoop(ctx context.Context, url string, interval time.Duration, count int) ([]float64, error) {
	// Our own collector must not show in the server's latency.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	var conns []*keptConn
	for range callers {
		conn, err := dialHTTP(ctx, url)
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		conns = append(conns, conn)
	}
	times, queue := make([]float64, count), make(chan int, count)
	began := time.Now()
	due := func(i int) time.Time { return began.Add(time.Duration(i) * interval) }
	running, ctx := errgroup.WithContext(ctx)
	for _, conn := range conns {
		running.Go(func() error {
			for i := range queue {
				if err := conn.get(); err != nil {
					return err
				}
				times[i] = time.Since(due(i)).Seconds()
			}
			return ctx.Err()
		})
	}
	for i := 0; i < count && ctx.Err() == nil; i++ {
		sleepUntil(due(i))
		queue <- i
	}
	close(queue)
	return times, running.Wait()
}

// sleepUntil asks the kernel, because Go's own timers can wake a millisecond late.
func sleepUntil(due time.Time) {
	for left := time.Until(due); left > 0; left = time.Until(due) {
		timeout := unix.NsecToTimeval(int64(left))
		_, _ = unix.Select(0, nil, nil, nil, &timeout) // a signal only ends the sleep early
	}
}

// keptConn repeats one request on one connection. It costs a fraction of an http.Client's CPU time.
type keptConn struct {
	net.Conn
	request []byte
	replies *bufio.Reader
}

// dialHTTP makes a first request, so that the server has accepted the connection.
func dialHTTP(ctx context.Context, url string) (*keptConn, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	if err := request.Write(&text); err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", request.Host)
	if err != nil {
		return nil, err
	}
	kept := &keptConn{Conn: conn, request: text.Bytes(), replies: bufio.NewReader(conn)}
	if err := kept.get(); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return kept, nil
}

func (c *keptConn) get() error {
	_ = c.SetDeadline(time.Now().Add(patience)) // on a closed connection the write fails too
	if _, err := c.Write(c.request); err != nil {
		return err
	}
	reply, err := http.ReadResponse(c.replies, nil)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", c.RemoteAddr(), reply.Status)
	}
	_, err = io.Copy(io.Discard, reply.Body)
	return err
}
