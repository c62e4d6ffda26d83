// Package zkclient makes go-zookeeper/zk safe to build on. It adds a chroot,
// TLS, SASL, a deadline on every call, and errors that name their likely cause.
//
// A session lives on one TCP connection. When that breaks, the next call opens
// a new session, so no request is ever carried from one session into another,
// and the library's own reconnection, which can hang, never runs.
package zkclient

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/hashicorp/go-hclog"
)

const (
	// CallTimeout is how long a server may take over one call before its connection is dropped.
	CallTimeout = 5 * time.Second
	// redialPause keeps callers in a loop from hammering an ensemble that is down.
	redialPause = 100 * time.Millisecond

	// LargeRequestBytes is the send buffer that a batch of sequence IDs needs: a
	// quarter of what a server takes by default.
	LargeRequestBytes = 256 << 10

	defaultSessionTimeout = 10 * time.Second
	defaultRequestBytes   = 32 << 10
)

// ErrClosed reports a call on a closed Client.
var ErrClosed = errors.New("the ZooKeeper client is closed")

// ErrDiverged ends the session when a call returns it. The next one starts at another server.
var ErrDiverged = errors.New("the server disagrees with its leader")

// Config says how to reach an ensemble. Only Addresses is required.
type Config struct {
	Addresses []string
	// Auth is digest:user:password or sasl:user:password.
	Auth           string
	Kerberos       Kerberos
	TLS            *tls.Config
	SessionTimeout time.Duration
	Logger         hclog.Logger
	// MaxRequestBytes sizes the send buffer; the default is 32 KiB.
	MaxRequestBytes int
}

// Client connects on first use, and is safe for concurrent use.
type Client struct {
	*connection
	chroot string
	// borrowed marks a connection that belongs to another Client.
	borrowed bool
}

// connection is a series of sessions with one ensemble.
type connection struct {
	config     Config
	servers    []string
	lifetime   context.Context
	cancel     context.CancelFunc
	goroutines sync.WaitGroup

	warnedOfOpen atomic.Bool

	vouching sync.Mutex
	vouched  map[string]vouched // by cluster

	mu         sync.Mutex
	attempt    *attempt
	nextServer int
}

// attempt is one pass over the servers, shared by all callers who wait for it.
type attempt struct {
	done    chan struct{}
	session *session
	err     error
	endedAt time.Time
}

// New checks config, and does no I/O.
func New(config Config) (*Client, error) {
	servers, chroot, err := parseAddresses(config.Addresses)
	if err != nil {
		return nil, err
	}
	if err := config.checkCredentials(); err != nil {
		return nil, err
	}
	config.SessionTimeout = cmp.Or(config.SessionTimeout, defaultSessionTimeout)
	if config.SessionTimeout < 100*time.Millisecond || config.SessionTimeout > time.Hour {
		return nil, fmt.Errorf("the ZooKeeper session timeout is %v; want 100ms to 1h", config.SessionTimeout)
	}
	config.MaxRequestBytes = cmp.Or(config.MaxRequestBytes, defaultRequestBytes)
	if config.Logger == nil {
		config.Logger = hclog.NewNullLogger()
	}
	c := &connection{config: config, servers: servers, nextServer: rand.IntN(len(servers)), vouched: map[string]vouched{}}
	c.lifetime, c.cancel = context.WithCancel(context.Background())
	return &Client{connection: c, chroot: chroot}, nil
}

func (c Config) checkCredentials() error {
	switch parts := strings.SplitN(c.Auth, ":", 3); {
	case c.Auth == "":
	case len(parts) != 3 || parts[0] != "digest" && parts[0] != "sasl" || parts[1] == "":
		return errors.New("ZooKeeper credentials must have the form digest:user:password or sasl:user:password")
	case parts[0] == "sasl" && c.Kerberos != nil:
		return errors.New("a ZooKeeper session has one SASL login; give sasl:user:password or Kerberos, not both")
	}
	return nil
}

// Address is the same text for all clients of one ensemble and chroot, in whatever order they list the servers.
func (c *Client) Address() string {
	return strings.Join(slices.Compact(slices.Sorted(strings.SplitSeq(strings.ToLower(strings.Join(c.servers, ",")), ","))), ",") + c.chroot
}

// Borrow returns a Client on the same session, whose Close leaves that session open.
func (c *Client) Borrow() *Client {
	return &Client{connection: c.connection, chroot: c.chroot, borrowed: true}
}

// Logger returns the logger that the Client was given, or a silent one.
func (c *Client) Logger() hclog.Logger { return c.config.Logger }

// Close ends the session, and returns once no goroutine or connection is left.
func (c *Client) Close() {
	if c.borrowed {
		return
	}
	c.mu.Lock()
	c.cancel()
	c.mu.Unlock()
	c.goroutines.Wait()
}

// Call runs requests on one session, within ctx and [CallTimeout]. Paths must
// come from [Client.Path]. When ctx ends first, requests runs on, so it must
// pass results back only by returning them.
//
// An error that is not one of zk's answers leaves the outcome of a write unknown.
func Call[T any](ctx context.Context, c *Client, requests func(*zk.Conn) (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	var none T
	s, err := c.liveSession(ctx)
	if err != nil {
		return none, err
	}
	finished := make(chan outcome, 1)
	started := c.spawn(func() {
		watchdog := time.AfterFunc(CallTimeout, func() { s.abort(fmt.Errorf("no answer within %v", CallTimeout)) })
		defer watchdog.Stop()
		value, err := requests(s.conn)
		finished <- outcome{value, c.explainCall(s, err)}
	})
	if !started {
		return none, ErrClosed
	}
	select {
	case result := <-finished:
		return result.value, result.err
	case <-ctx.Done():
		return none, fmt.Errorf("waiting for ZooKeeper at %s: %w", s.server, ctx.Err())
	}
}

// Do is [Call] for requests with no result.
func (c *Client) Do(ctx context.Context, requests func(*zk.Conn) error) error {
	_, err := Call(ctx, c, func(conn *zk.Conn) (struct{}, error) { return struct{}{}, requests(conn) })
	return err
}

// spawn runs work in a goroutine that Close waits for, unless Close came first.
func (c *Client) spawn(work func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lifetime.Err() != nil {
		return false
	}
	c.goroutines.Go(work)
	return true
}

func (c *Client) liveSession(ctx context.Context) (*session, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	a, err := c.currentAttempt()
	if err != nil {
		return nil, err
	}
	select {
	case <-a.done:
		return a.session, a.err
	case <-ctx.Done():
		return nil, fmt.Errorf("connecting to ZooKeeper at %s: %w", strings.Join(c.servers, ","), ctx.Err())
	}
}

func (c *Client) currentAttempt() (*attempt, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lifetime.Err() != nil {
		return nil, ErrClosed
	}
	if c.attempt == nil || c.attempt.spent() {
		a := &attempt{done: make(chan struct{})}
		c.attempt = a
		c.goroutines.Go(func() {
			a.session, a.err = c.connectToAny()
			a.endedAt = time.Now()
			close(a.done)
		})
	}
	return c.attempt, nil
}

func (a *attempt) spent() bool {
	select {
	case <-a.done:
	default:
		return false
	}
	if a.err != nil {
		return time.Since(a.endedAt) >= redialPause
	}
	return a.session.life.Err() != nil
}
