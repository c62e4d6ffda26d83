package testbed

import (
	"bytes"
	"context"
	"fmt"
	"slices"
)

type trapKind int

const (
	dropZKReply trapKind = iota
	loseReply
	stallHandshake
)

// Trap is a fault that a Proxy commits once, at the next chance. A test should
// Wait for it, or it may pass without the fault having happened.
type Trap struct {
	kind     trapKind
	op       Op
	fragment string
	thenCut  bool
	sprung   chan struct{}
	victim   *link // set once sprung is closed

	// Once a request has matched, under the proxy's lock:
	holder *link
	xid    int32
}

// DropReply lets the next ZooKeeper request of kind op, on a path that contains
// pathFragment, reach the server. When the server has answered, it closes the
// connection in place of passing the answer on. A multi matches if one of its
// parts does; OpMulti matches any part.
func (p *Proxy) DropReply(op Op, pathFragment string) *Trap {
	return p.arm(&Trap{kind: dropZKReply, op: op, fragment: pathFragment})
}

// DropReplyAndCut is DropReply followed by Cut, with no moment between them in
// which the client could learn what happened.
func (p *Proxy) DropReplyAndCut(op Op, pathFragment string) *Trap {
	return p.arm(&Trap{kind: dropZKReply, op: op, fragment: pathFragment, thenCut: true})
}

// LoseReply is DropReply for any protocol. After a client's next write that
// contains requestFragment ("" for any, as under TLS), it discards what the
// server sends on that connection, and closes it when the server has said
// something and then nothing for 250 ms.
func (p *Proxy) LoseReply(requestFragment string) *Trap {
	return p.arm(&Trap{kind: loseReply, fragment: requestFragment})
}

// StallHandshake passes on half of the server's first message on the next
// connection, and then keeps that connection open and silent.
func (p *Proxy) StallHandshake() *Trap {
	return p.arm(&Trap{kind: stallHandshake})
}

// Done is closed once the fault has happened.
func (t *Trap) Done() <-chan struct{} { return t.sprung }

// Wait waits until the fault has happened.
func (t *Trap) Wait(ctx context.Context) error {
	select {
	case <-t.sprung:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("nothing set off the proxy's trap: %w", ctx.Err())
	}
}

// WaitClosed waits until the fault has happened, and its connection has been closed.
func (t *Trap) WaitClosed(ctx context.Context) error {
	if err := t.Wait(ctx); err != nil {
		return err
	}
	select {
	case <-t.victim.ctx.Done():
		return nil
	case <-ctx.Done():
		return fmt.Errorf("the trapped connection is still open: %w", ctx.Err())
	}
}

func (p *Proxy) arm(trap *Trap) *Trap {
	trap.sprung = make(chan struct{})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traps = append(p.traps, trap)
	return trap
}

// noteRequest gives l the first free trap that a client's message matches.
func (p *Proxy) noteRequest(l *link, message []byte, first bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, trap := range p.traps {
		switch {
		case trap.holder != nil:
		case trap.kind == loseReply && bytes.Contains(message, []byte(trap.fragment)):
			trap.holder = l
			return
		case trap.kind == dropZKReply && l.zk.Load() && !first && requestMatches(message, trap.op, trap.fragment):
			trap.holder, trap.xid = l, frameXID(message)
			return
		}
	}
}

// takeTrap removes and returns the trap that a server's message sets off.
func (p *Proxy) takeTrap(l *link, message []byte, first bool) *Trap {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.traps, func(trap *Trap) bool {
		if trap.kind == stallHandshake {
			return first
		}
		return trap.holder == l && (trap.kind == loseReply || trap.xid == frameXID(message))
	})
	if i < 0 {
		return nil
	}
	trap := p.traps[i]
	p.traps = slices.Delete(p.traps, i, i+1)
	return trap
}
