package testbed

import (
	"context"
	"errors"
	"net"
	"sync"
)

// Proxy is a TCP relay on loopback that stands for a faulty network. It carries
// any protocol, and recognises plain ZooKeeper connections by their handshake.
type Proxy struct {
	port   port
	ports  ports
	relays sync.WaitGroup

	mu       sync.Mutex
	target   string
	listener net.Listener  // nil while cut
	passable chan struct{} // closed, except in a black hole
	links    map[*link]struct{}
	accepted int
	traps    []*Trap
	closed   bool
}

// StartProxy starts a relay to the host:port target.
func StartProxy(ctx context.Context, target string) (*Proxy, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p := &Proxy{target: target, passable: make(chan struct{}), links: map[*link]struct{}{}}
	err := p.ports.reserve(&p.port)
	if err == nil {
		err = p.Heal()
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Addr is the host:port that clients use in place of the target's.
func (p *Proxy) Addr() string { return p.port.addr() }

// Redirect sends new connections to target, as a changed DNS name would.
func (p *Proxy) Redirect(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = target
}

// Cut closes all connections and refuses new ones until Heal.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.listener != nil {
		_ = p.listener.Close()
		p.listener = nil
	}
	p.dropLinks()
}

// Blackhole lets nothing through until Heal, not even the closing of a
// connection. New connections are accepted and hear nothing. As with TCP across
// a partition, what was sent meanwhile arrives late: DropConnections before
// Heal loses it instead.
func (p *Proxy) Blackhole() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if isClosed(p.passable) {
		p.passable = make(chan struct{})
	}
}

// Heal ends a Cut or a Blackhole.
func (p *Proxy) Heal() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return errors.New("the proxy is closed")
	}
	if !isClosed(p.passable) {
		close(p.passable)
	}
	if p.listener != nil {
		return nil
	}
	// A child that is just being started holds a copy of the listener that was cut.
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	var listener net.Listener
	err := Eventually(ctx, func() (err error) {
		listener, err = net.Listen("tcp4", p.Addr())
		return err
	})
	if err != nil {
		return err
	}
	p.listener = listener
	p.relays.Go(func() { p.accept(listener) })
	return nil
}

// DropConnections closes all connections, and goes on accepting new ones.
func (p *Proxy) DropConnections() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropLinks()
}

// Connections counts the connections that clients hold open.
func (p *Proxy) Connections() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	open := 0
	for l := range p.links {
		if !l.clientGone.Load() {
			open++
		}
	}
	return open
}

// Accepted counts all the connections that clients have made.
func (p *Proxy) Accepted() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.accepted
}

// Close closes all connections and waits for the proxy's goroutines.
func (p *Proxy) Close() {
	p.mu.Lock()
	again := p.closed
	p.closed = true
	p.mu.Unlock()
	p.Cut()
	p.relays.Wait()
	if !again {
		p.ports.release()
	}
}

func (p *Proxy) dropLinks() {
	for l := range p.links {
		l.close()
	}
	clear(p.links)
}

func (p *Proxy) accept(listener net.Listener) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		l := newLink(p, client)
		p.mu.Lock()
		if p.listener == listener {
			p.links[l] = struct{}{}
			p.accepted++
			p.relays.Go(l.run)
		} else {
			l.close() // accepted just as the proxy was cut
		}
		p.mu.Unlock()
	}
}

// pass waits out a black hole, and reports false if ctx ends first.
func (p *Proxy) pass(ctx context.Context) bool {
	p.mu.Lock()
	passable := p.passable
	p.mu.Unlock()
	select {
	case <-passable:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// forget removes a link that has ended, and frees the traps that it held.
func (p *Proxy) forget(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
	for _, trap := range p.traps {
		if trap.holder == l {
			trap.holder = nil
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
