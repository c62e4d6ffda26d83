package redisapi

import (
	"bytes"
	"net"
	"sync/atomic"
	"time"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/gate"
)

const (
	// maxPipelineBytes is how much a client may send before it reads its replies: 289,000 of INCR snowflake.
	maxPipelineBytes = 8 << 20
	// maxAllPipelinesBytes is the same for all clients together.
	maxAllPipelinesBytes = 64 << 20
	// A stuck write is noticed after checkInterval, and one of under shortBytes after rareInterval.
	// Those seldom stick, and frequent timers would cost a single INCR a tenth of its time.
	checkInterval, rareInterval = 50 * time.Millisecond, time.Second
	shortBytes                  = 128
	// deadlineSlack is how far a deadline may lag, so that a busy connection seldom sets one.
	deadlineSlack = 50 * time.Millisecond
	// overrunWait tells a client that reads slowly from one that will not read until it has sent all.
	overrunWait = time.Second
	chunkBytes  = 32 << 10
)

// pipeline is a connection that goes on reading while a write is stuck. Most
// clients send a whole pipeline before they read, and would otherwise wait for
// us while we wait for them. It is for one goroutine.
type pipeline struct {
	net.Conn
	allBytes *atomic.Int64
	// writing is cleared by whichever comes first: the end of the write, or check.
	writing, checkDue atomic.Bool
	checker           *time.Timer
	// written tells readAhead to stop, and stopped answers.
	written, stopped chan struct{}

	readDeadline, writeDeadline time.Time
	// ahead is read from the socket, and not yet by the session.
	ahead      [][]byte
	aheadBytes int
	// overrun is set once commands have been thrown away.
	overrun bool
}

func newPipeline(conn net.Conn, allBytes *atomic.Int64) *pipeline {
	p := &pipeline{Conn: conn, allBytes: allBytes, written: make(chan struct{}, 1), stopped: make(chan struct{})}
	p.checker = time.AfterFunc(rareInterval, p.check)
	return p
}

func (p *pipeline) SetReadDeadline(deadline time.Time) error {
	if deadline.Sub(p.readDeadline).Abs() < deadlineSlack {
		return nil
	}
	p.readDeadline = deadline
	return p.Conn.SetReadDeadline(deadline)
}

func (p *pipeline) Read(buffer []byte) (int, error) {
	if len(p.ahead) == 0 {
		return p.Conn.Read(buffer)
	}
	n := copy(buffer, p.ahead[0])
	if p.ahead[0] = p.ahead[0][n:]; len(p.ahead[0]) == 0 {
		p.ahead[0], p.ahead = nil, p.ahead[1:]
	}
	p.account(-n)
	return n, nil
}

func (p *pipeline) Write(replies []byte) (int, error) {
	if deadline := time.Now().Add(gate.WriteTimeout); deadline.Sub(p.writeDeadline) >= deadlineSlack {
		p.writeDeadline = deadline
		_ = p.SetWriteDeadline(deadline)
	}
	p.writing.Store(true)
	if len(replies) >= shortBytes {
		p.checker.Reset(checkInterval)
	} else if !p.checkDue.Swap(true) {
		p.checker.Reset(rareInterval)
	}
	n, err := p.Conn.Write(replies)
	if !p.writing.Swap(false) {
		p.written <- struct{}{}
		_ = p.Conn.SetReadDeadline(time.Now())
		<-p.stopped
		<-p.written
		_ = p.Conn.SetReadDeadline(p.readDeadline)
	}
	return n, err
}

func (p *pipeline) check() {
	p.checkDue.Store(false)
	if p.writing.Swap(false) {
		p.readAhead()
	}
}

func (p *pipeline) readAhead() {
	defer func() { p.stopped <- struct{}{} }()
	_ = p.Conn.SetReadDeadline(time.Time{}) // the write has a deadline, and its end wakes us
	buffer := make([]byte, chunkBytes)
	for p.awaitRoom(); len(p.written) == 0; p.awaitRoom() {
		n, err := p.Conn.Read(buffer)
		if n > 0 && !p.overrun {
			p.ahead = append(p.ahead, bytes.Clone(buffer[:n]))
			p.account(n)
		}
		if err != nil {
			return
		}
	}
}

// awaitRoom gives up on a client that is past the limit and does not read. What
// it still sends is then thrown away, so that it comes to read the error.
func (p *pipeline) awaitRoom() {
	if p.aheadBytes == 0 || p.aheadBytes <= maxPipelineBytes && p.allBytes.Load() <= maxAllPipelinesBytes {
		return
	}
	select {
	case <-p.written:
		p.written <- struct{}{}
	case <-time.After(overrunWait):
		p.overrun = true
		p.forget()
	}
}

func (p *pipeline) account(change int) {
	p.aheadBytes += change
	p.allBytes.Add(int64(change))
}

func (p *pipeline) forget() {
	p.account(-p.aheadBytes)
	p.ahead = nil
}
