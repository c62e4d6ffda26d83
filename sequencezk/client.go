package sequencezk

import (
	"context"
	"errors"
	"fmt"
	"path"
	"sync"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/internal/zkcounters"
	"github.com/sfnode/sfnode/internal/zkpath"
)

const kind = "sequence"

// maxPathBytes leaves room in a request for a hundred IDs at least.
const maxPathBytes = 1024

// Client is one connection for any number of sequences. It is safe for concurrent use.
type Client struct {
	config
	zk       *zkclient.Client
	lifetime context.Context
	end      context.CancelFunc

	mu sync.Mutex
	// guards is by the directory of their record.
	guards map[string]*counterstore.Guard
}

// Connect checks its arguments, and connects on first use. Each address is host,
// host:port, or a comma-separated list of them that may end in /chroot.
func Connect(zkAddrs []string, options ...Option) (*Client, error) {
	session, err := zkclient.New(newConfig(zkAddrs, options).zooKeeper)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return On(session, options...), nil
}

// On is [Connect] on a session that the sfnode command has opened, with a send buffer of zkclient.LargeRequestBytes.
func On(session *zkclient.Client, options ...Option) *Client {
	c := &Client{zk: session, config: newConfig(nil, options), guards: map[string]*counterstore.Guard{}}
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
	lane := c.guardOf(path).Open(path, counter.Whole(), 0, 0, 0, func() {})
	if err := c.persist(ctx, fullPath, lane.Look); err != nil {
		lane.Close() // so that unknown names take up no memory
		return nil, err
	}
	s := &Sequence{lane: lane, fullPath: fullPath, client: c}
	s.warnOfEnd()
	s.lifetime, s.end = context.WithCancel(c.lifetime)
	return s, nil
}

// Glance is for the sfnode command. It tells of the sequences under parent, and waits for no poll.
func (c *Client) Glance(parent string) counterstore.Glance { return c.guardOf(parent + "/").Glance() }

// Close closes the Client's sequences and its connection, and leaves no goroutine.
func (c *Client) Close() error {
	c.mu.Lock()
	c.end()
	c.mu.Unlock()
	for _, guard := range c.guards {
		guard.Close()
	}
	c.zk.Close()
	return nil
}

// guardOf returns the guard of a sequence. Those of a cluster have one, and all others share one.
func (c *Client) guardOf(sequencePath string) *counterstore.Guard {
	directory := zkpath.OutsideRecords
	if cluster, below := zkpath.Split(path.Dir(sequencePath)); below == zkpath.Sequences {
		directory = cluster + "/" + zkpath.SequenceRecords
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if guard := c.guards[directory]; guard != nil {
		return guard
	}
	guard := counterstore.NewGuard(counterstore.Config{
		Kind: kind, Store: zkcounters.In(c.zk, directory), Unsettled: directory == zkpath.OutsideRecords, Journal: c.journal, Logger: c.zk.Logger(),
		Cell: func(name string, _ counter.Shape) counterstore.Cell { return &cell{client: c, path: c.zk.Path(name)} },
	})
	if c.lifetime.Err() == nil {
		c.guards[directory] = guard
	} else {
		guard.Close()
	}
	return guard
}

// locate checks path, and puts the chroot in front.
func (c *Client) locate(path string) (string, error) {
	if c.lifetime.Err() != nil {
		return "", ErrClosed
	}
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
