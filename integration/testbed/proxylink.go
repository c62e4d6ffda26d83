package testbed

import (
	"bufio"
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// backlog is how many messages wait in a black hole before the sender blocks.
	backlog = 256
	// quietPeriod ends a reply whose protocol is unknown. HTTP/2 servers send
	// frames of their own ahead of the real answer.
	quietPeriod = 250 * time.Millisecond
)

// link is one client's connection through a Proxy.
type link struct {
	proxy      *Proxy
	client     net.Conn
	ctx        context.Context // ends with the link
	cancel     context.CancelFunc
	zk         atomic.Bool // messages are ZooKeeper's frames
	clientGone atomic.Bool
}

func newLink(p *Proxy, client net.Conn) *link {
	l := &link{proxy: p, client: client}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	return l
}

func (l *link) close() {
	l.cancel()
	_ = l.client.Close()
}

func (l *link) run() {
	var workers sync.WaitGroup
	defer l.proxy.forget(l)
	defer workers.Wait()
	defer l.close()

	requests, replies := make(chan []byte, backlog), make(chan []byte, backlog)
	workers.Go(func() {
		l.read(l.client, requests, true)
		l.clientGone.Store(true)
	})
	if !l.proxy.pass(l.ctx) {
		return
	}
	var dialer net.Dialer
	l.proxy.mu.Lock()
	target := l.proxy.target
	l.proxy.mu.Unlock()
	server, err := dialer.DialContext(l.ctx, "tcp", target)
	if err != nil {
		return
	}
	context.AfterFunc(l.ctx, func() { _ = server.Close() })
	workers.Go(func() { l.read(server, replies, false) })
	workers.Go(func() { l.forwardReplies(replies) })
	l.forwardRequests(requests, server)
}

// read splits what one side sends into messages: frames for ZooKeeper, else
// whatever arrived together.
func (l *link) read(from net.Conn, messages chan<- []byte, sniff bool) {
	defer close(messages)
	reader := bufio.NewReaderSize(from, 16<<10)
	for {
		if _, err := reader.Peek(1); err != nil {
			return
		}
		if sniff {
			first, _ := reader.Peek(reader.Buffered())
			l.zk.Store(isZKHandshake(first))
			sniff = false
		}
		message, err := l.next(reader)
		if err != nil {
			return
		}
		select {
		case messages <- message:
		case <-l.ctx.Done():
			return
		}
	}
}

func (l *link) next(reader *bufio.Reader) ([]byte, error) {
	if l.zk.Load() {
		return readFrame(reader)
	}
	message := make([]byte, reader.Buffered())
	_, err := io.ReadFull(reader, message)
	return message, err
}

// forwardRequests returns when the client has gone or the link is closed.
func (l *link) forwardRequests(requests <-chan []byte, server net.Conn) {
	first := true
	for message := range requests {
		if !l.proxy.pass(l.ctx) {
			return
		}
		l.proxy.noteRequest(l, message, first)
		first = false
		_, _ = server.Write(message) // forwardReplies notices a server that has gone
	}
	l.proxy.pass(l.ctx)
}

func (l *link) forwardReplies(replies <-chan []byte) {
	first := true
	for message := range replies {
		if !l.proxy.pass(l.ctx) {
			return
		}
		if trap := l.proxy.takeTrap(l, message, first); trap != nil {
			l.spring(trap, message, replies)
			return
		}
		first = false
		_, _ = l.client.Write(message) // forwardRequests notices a client that has gone
	}
	l.proxy.pass(l.ctx)
	l.close()
}

func (l *link) spring(trap *Trap, message []byte, replies <-chan []byte) {
	trap.victim = l
	defer close(trap.sprung)
	switch trap.kind {
	case stallHandshake:
		_, _ = l.client.Write(message[:len(message)/2])
		return
	case loseReply:
		discardUntilQuiet(replies)
	case dropZKReply:
		if trap.thenCut {
			l.proxy.Cut()
		}
	}
	l.close()
}

func discardUntilQuiet(replies <-chan []byte) {
	for open := true; open; {
		select {
		case _, open = <-replies:
		case <-time.After(quietPeriod):
			return
		}
	}
}
