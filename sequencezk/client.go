package sequencezk

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/go-zookeeper/zk"
	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/zkclient"
)

// maxPathBytes leaves room in a request for a hundred IDs at least.
const maxPathBytes = 1024

// Client is one connection for any number of sequences. It is safe for concurrent use.
type Client struct {
	zk       *zkclient.Client
	logger   hclog.Logger
	lifetime context.Context
	end      context.CancelFunc
	workers  sync.WaitGroup

	mu sync.Mutex
	// counters outlive their Sequences, so that opening a path again cannot hide a rewind.
	counters map[string]*counter
	// opened is the counters in the order of their opening. It only grows.
	opened []*counter
}

// Connect checks its arguments, and connects on first use. Each address is host,
// host:port, or a comma-separated list of them that may end in /chroot.
func Connect(zkAddrs []string, options ...Option) (*Client, error) {
	session, err := zkclient.New(newConfig(zkAddrs, options).zooKeeper)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return On(session), nil
}

// On is [Connect] on a session that the sfnode command has opened, with a send buffer of zkclient.LargeRequestBytes.
func On(session *zkclient.Client) *Client {
	c := &Client{zk: session, logger: session.Logger(), counters: map[string]*counter{}}
	c.lifetime, c.end = context.WithCancel(context.Background())
	return c
}

// Open opens the sequence at path, which can be any persistent znode, or returns
// [ErrNotFound]. It waits as [Sequence.Next] does. An exhausted sequence opens,
// and issues nothing.
//
// A Client remembers how far each path has counted, even once its Sequences are
// closed, and all Sequences of one path share their round trips.
func (c *Client) Open(ctx context.Context, path string) (*Sequence, error) {
	fullPath, err := c.locate(path)
	if err != nil {
		return nil, err
	}
	counter, err := c.counterOf(ctx, fullPath)
	if err != nil {
		return nil, err
	}
	s := &Sequence{counter: counter}
	counter.users.Add(1)
	lifetime, end := context.WithCancel(c.lifetime)
	s.lifetime, s.end = lifetime, sync.OnceFunc(func() { end(); counter.users.Add(-1) })
	return s, nil
}

// Close closes the Client's sequences and its connection, and leaves no goroutine.
func (c *Client) Close() error {
	c.mu.Lock()
	c.end()
	c.mu.Unlock()
	c.workers.Wait()
	c.zk.Close()
	return nil
}

// counterOf returns the counter of a sequence that exists and is not marked.
func (c *Client) counterOf(ctx context.Context, fullPath string) (*counter, error) {
	c.mu.Lock()
	known := c.counters[fullPath]
	c.mu.Unlock()
	if known != nil {
		return known, persist(ctx, fullPath, known.look)
	}
	seen, err := retry(ctx, c, fullPath, func(conn *zk.Conn) (sighting, error) { return sight(conn, fullPath) })
	if err != nil {
		return nil, err
	}
	if seen.mark.Rewound > 0 {
		return nil, rewound(fullPath, seen.mark.Rewound)
	}
	fresh := &counter{
		client: c, path: fullPath, maxRun: seen.parent.maxRun(), parent: seen.parent, floor: seen.mark.Floor,
		wake: make(chan struct{}, 1), turn: make(chan struct{}, 1),
	}
	c.mu.Lock()
	if known = c.counters[fullPath]; known == nil {
		known, c.counters[fullPath], c.opened = fresh, fresh, append(c.opened, fresh)
		if len(c.opened) == 1 && c.lifetime.Err() == nil {
			c.workers.Go(c.watch)
		}
		fresh.reach(seen.next)
	}
	c.mu.Unlock()
	return known, nil
}

// spawn runs work in a goroutine that Close waits for, unless Close came first.
func (c *Client) spawn(work func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lifetime.Err() != nil {
		return false
	}
	c.workers.Go(work)
	return true
}

// locate checks path, and puts the chroot in front.
func (c *Client) locate(path string) (string, error) {
	fullPath := c.zk.Path(path)
	if len(fullPath) > maxPathBytes {
		return "", fmt.Errorf("%w: the znode path has %d bytes; the limit is %d", ErrInvalid, len(fullPath), maxPathBytes)
	}
	if err := zkclient.CheckPath(path); err != nil {
		return "", fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return fullPath, nil
}

// catchUp keeps a lagging follower from denying a znode that was just created elsewhere.
func catchUp(conn *zk.Conn, fullPath string) error {
	_, err := conn.Sync(fullPath)
	if errors.Is(err, zk.ErrNoNode) {
		return nil
	}
	return err
}
