package sequencezk

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/patrol"
	"github.com/sfnode/sfnode/internal/zkpath"
)

// watch looks at the Client's sequences in turn. Without it, an idle client would
// keep its proof of a rewind to itself, and a busy one would never see the mark.
func (c *Client) watch() {
	opened := func() []*counter {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.opened
	}
	patrol.Run(c.lifetime, opened, func(sequence *counter) {
		_ = sequence.look(c.lifetime) // the next look repeats a failure
	})
}

// look reads the sequence and acts on it, between two writes.
func (c *counter) look(ctx context.Context) error {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	err := c.check(ctx)
	if errors.Is(err, errBehind) {
		// The read may come from a server that lags, and a false mark would stop
		// every client. So a write must confirm it.
		_, err = c.write(ctx, 1)
		c.deleteGuard(ctx)
	}
	return err
}

var errBehind = errors.New("the sequence reads lower than it was")

// check compares the sequence with what this client knows. It sets the mark, or
// follows it, and ends the refusal after a raise. It needs the turn.
func (c *counter) check(ctx context.Context) error {
	seen, err := call(ctx, c.client, func(conn *zk.Conn) (sighting, error) { return sight(conn, c.path) })
	if errors.Is(err, ErrNotFound) {
		return c.vanish(ctx)
	}
	if err != nil {
		return err
	}
	reached := c.position()
	if seen.mark.Rewound > 0 || seen.parent != c.parent {
		c.lost = max(c.lost, reached, seen.mark.Rewound, 1)
	}
	if seen.mark.Rewound > 0 || seen.mark.Floor < c.lost {
		c.setRefusal(rewound(c.path, c.lost))
		if seen.mark.Rewound < c.lost {
			seen.mark.Rewound = c.lost
			_ = c.client.writeMark(ctx, c.path, seen.mark) // the next look repeats a failure
		}
		return c.refusal()
	}
	c.parent, c.lost, c.floor = seen.parent, 0, seen.mark.Floor
	c.setRefusal(nil)
	if seen.next < max(reached, c.floor) && reached <= MaxID {
		return errBehind
	}
	c.reach(seen.next)
	return nil
}

// vanish deals with a sequence that is gone. If it is in use, the client puts it
// back, marked, or else a new client would let it start again at 1. Outside a cluster
// it does not: other programs there ignore the mark, and would count from the start.
func (c *counter) vanish(ctx context.Context) error {
	c.setRefusal(fmt.Errorf("%w: %w: %s vanished after it had reached %d. Run `sfnode sequence raise NAME --to N`, "+
		"with N well above that value and above every ID in use", ErrRewound, ErrNotFound, c.path, c.position()))
	if path := strings.TrimPrefix(c.path, c.client.zk.Path("")); c.users.Load() > 0 && strings.HasPrefix(path, zkpath.Root+"/") {
		_ = c.client.putBack(ctx, path, max(c.position(), c.lost, 1)) // the next look repeats a failure
	}
	return c.refusal()
}

func rewound(fullPath string, reached int64) error {
	return fmt.Errorf("%w: %s went back, or was created again, after it had reached %d. Run `sfnode sequence raise NAME --to N`, "+
		"with N well above that value and above every ID in use. Clients then resume by themselves", ErrRewound, fullPath, reached)
}
