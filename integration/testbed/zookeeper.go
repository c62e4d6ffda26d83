package testbed

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// zkRunner is a back end's hold on one server.
type zkRunner interface {
	start(ctx context.Context) error
	// await is Eventually, but gives up with the server's log if it exits.
	await(ctx context.Context, check func() error) error
	kill(ctx context.Context) error
	freeze(ctx context.Context) error
	thaw(ctx context.Context) error
	// erase removes all that a stopped server has stored.
	erase(ctx context.Context) error
	logs(ctx context.Context) string
}

type runState int

const (
	stopped runState = iota
	running
	frozen
	closed
)

var errClosed = errors.New("the server is closed")

// ZooKeeper is one real server, standalone or in an ensemble. Its addresses
// never change. Its methods are safe for concurrent use, and one that finds
// its work done already does nothing.
type ZooKeeper struct {
	spec zkSpec
	site *site // set if the server has it to itself

	mu     sync.Mutex
	runner zkRunner
	state  runState

	answers atomic.Bool // state == running, readable while a slow Start holds mu

	confirmed    sync.Once
	wrongVersion error
}

// StartZooKeeper starts a standalone server and waits until it serves. The
// error is a *MissingError if this machine cannot run one.
func StartZooKeeper(ctx context.Context, config ZKConfig) (*ZooKeeper, error) {
	if config.Backend == AnyBackend && localZKInstalled() {
		config.Backend = Local
	}
	site, err := newSite(ctx, config, 1)
	if err != nil {
		return nil, err
	}
	z := site.servers[0]
	z.site = site
	if err := z.Start(ctx); err != nil {
		return nil, errors.Join(err, z.Close())
	}
	return z, nil
}

// Addr is the host:port for plain connections.
func (z *ZooKeeper) Addr() string { return z.spec.client.addr() }

// TLSAddr is the host:port for TLS. It refuses connections under NoTLS.
func (z *ZooKeeper) TLSAddr() string { return z.spec.secure.addr() }

// Certs returns the certificates for TLSAddr, or nil under NoTLS.
func (z *ZooKeeper) Certs() *Certs { return z.spec.certs }

// Start starts a killed server on its old data. It waits until a standalone
// server serves, and until a member of an ensemble answers at all.
func (z *ZooKeeper) Start(ctx context.Context) error {
	z.mu.Lock()
	defer z.mu.Unlock()
	if z.state == closed {
		return errClosed
	}
	if z.state != stopped {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := z.runner.start(ctx); err != nil {
		return fmt.Errorf("start ZooKeeper: %w", err)
	}
	z.state = running
	z.answers.Store(true)
	return z.runner.await(ctx, func() error {
		_, err := z.Mode(ctx)
		if len(z.spec.peers) > 0 && errors.Is(err, errNotServing) {
			return nil
		}
		return err
	})
}

// Kill ends the server with SIGKILL.
func (z *ZooKeeper) Kill(ctx context.Context) error {
	z.mu.Lock()
	defer z.mu.Unlock()
	return z.kill(ctx)
}

func (z *ZooKeeper) kill(ctx context.Context) error {
	if z.state != running && z.state != frozen {
		return nil
	}
	return z.become(ctx, stopped, z.runner.kill)
}

// Freeze suspends the server: the kernel still accepts connections for it, and
// nothing answers.
func (z *ZooKeeper) Freeze(ctx context.Context) error {
	z.mu.Lock()
	defer z.mu.Unlock()
	if z.state == frozen {
		return nil
	}
	if z.state != running {
		return errors.New("cannot freeze a server that is not running")
	}
	return z.become(ctx, frozen, z.runner.freeze)
}

// Thaw lets a frozen server go on.
func (z *ZooKeeper) Thaw(ctx context.Context) error {
	z.mu.Lock()
	defer z.mu.Unlock()
	if z.state != frozen {
		return nil
	}
	return z.become(ctx, running, z.runner.thaw)
}

func (z *ZooKeeper) become(ctx context.Context, next runState, change func(context.Context) error) error {
	if err := change(ctx); err != nil {
		return err
	}
	z.state = next
	z.answers.Store(next == running)
	return nil
}

// Wipe kills the server and starts it again with nothing but its seed.
func (z *ZooKeeper) Wipe(ctx context.Context) error {
	if err := z.erase(ctx); err != nil {
		return err
	}
	return z.Start(ctx)
}

func (z *ZooKeeper) erase(ctx context.Context) error {
	z.mu.Lock()
	defer z.mu.Unlock()
	if err := z.kill(ctx); err != nil {
		return err
	}
	return z.runner.erase(ctx)
}

// Logs returns what the server has logged.
func (z *ZooKeeper) Logs(ctx context.Context) string {
	z.mu.Lock()
	defer z.mu.Unlock()
	return z.runner.logs(ctx)
}

// Close kills the server and removes its data.
func (z *ZooKeeper) Close() error {
	if z.site != nil {
		return z.site.close()
	}
	return z.retire()
}

func (z *ZooKeeper) retire() error {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	z.mu.Lock()
	defer z.mu.Unlock()
	err := errors.Join(z.kill(ctx), z.runner.erase(ctx))
	z.state = closed
	return err
}
