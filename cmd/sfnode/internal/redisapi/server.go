// Package redisapi serves a service.Service over the Redis protocol.
//
// It parses and writes with redcon, but runs the connections itself: redcon's
// server neither bounds a command's size nor drains at shutdown.
package redisapi

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/gate"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

// Server holds what all connections share.
type Server struct {
	Service     *service.Service
	Token       gate.Token
	IdleTimeout time.Duration
	Version     string

	pipelinedBytes atomic.Int64
}

// Serve answers on listener until ctx ends, and then drains for up to 10 s.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	stopReading, cancelReading := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelReading()
	cutOff, cancelRequests := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelRequests()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()

	var sessions sync.WaitGroup
	for id := int64(1); ; id++ {
		conn, err := listener.Accept()
		if err != nil { // the gate outlasts every error but its closing
			break
		}
		sessions.Go(func() { newSession(s, conn, id).run(cutOff, stopReading) })
	}
	defer time.AfterFunc(gate.LastRequestGrace, cancelReading).Stop()
	defer time.AfterFunc(gate.LastRequestGrace+gate.DrainTimeout, cancelRequests).Stop()
	sessions.Wait()
	return nil
}
