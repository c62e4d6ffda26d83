package sequencezk

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/counterstore"
)

// Raise moves the sequence at path on until its next ID is at least to, and ends
// [ErrRewound]. Clients then resume by themselves. It returns [ErrInvalid] if to is
// below what a rewound sequence is known to have reached. A sequence that does
// not exist is created, and issues nothing until it has reached to.
//
// ZooKeeper has no way to set the counter, so Raise uses up every number on the
// way, 1,000 to a write. If it is cut short, call it again.
func (c *Client) Raise(ctx context.Context, path string, to int64) error {
	if _, err := c.locate(path); err != nil {
		return err
	}
	if to < 1 || to > MaxID {
		return fmt.Errorf("%w: the new value of %s is %d; want 1 to %d", ErrInvalid, path, to, MaxID)
	}
	if err := c.raise(ctx, path, to, 0); err != nil {
		return err
	}
	return c.persist(ctx, path, func(ctx context.Context) error { return c.guardOf(path).Announce(ctx, path) })
}

// RaiseAll ends a loss of data for the sequences under parent. Each goes by above the most
// that is remembered of it, and those that are remembered and gone are created. Names
// may then be created again. It returns the number of sequences.
func (c *Client) RaiseAll(ctx context.Context, parent string, by int64) (int, error) {
	if _, err := c.locate(parent); err != nil {
		return 0, err
	}
	if by < 0 || by > MaxID {
		return 0, fmt.Errorf("%w: the margin is %d; want 0 to %d", ErrInvalid, by, MaxID)
	}
	guard := c.guardOf(parent + "/")
	if err := c.persist(ctx, parent, guard.Listen); err != nil {
		return 0, err
	}
	lostAt := guard.Standing().LostAt
	infos, err := c.List(ctx, parent)
	if err != nil {
		return 0, err
	}
	target := func(info Info) int64 { return min(max(info.Next, info.Rewound)+by, MaxID+1) }
	var later int64
	for _, info := range infos {
		later += target(info) - info.Next
	}
	for _, info := range infos {
		later -= target(info) - info.Next
		if info.Next > MaxID {
			continue
		}
		if err := c.raise(ctx, parent+"/"+info.Name, target(info), later); err != nil {
			return 0, err
		}
	}
	return len(infos), c.persist(ctx, parent, func(ctx context.Context) error { return guard.Settle(ctx, lostAt, by) })
}

// raise counts later, the numbers that other raises will use up, in its progress.
func (c *Client) raise(ctx context.Context, path string, to, later int64) error {
	fullPath, guard := c.zk.Path(path), c.guardOf(path)
	standing, grave, err := c.recall(ctx, path)
	if err != nil {
		return err
	}
	for first := true; ; first = false {
		seen, err := retry(ctx, c, fullPath, sight)
		if errors.Is(err, ErrNotFound) && to >= grave {
			if err = c.create(ctx, path, counter.Notice{Rewound: to}); err == nil || errors.Is(err, ErrExists) {
				continue
			}
		}
		if err != nil && (to >= grave || !errors.Is(err, ErrNotFound)) {
			return err
		}
		if !first { // the raise's own writes, or those of others, may have passed to
			seen.Next = min(seen.Next, to)
		}
		notice, enough := seen.Raised(to, grave, guard.ForCounters(standing).Record)
		if !enough {
			return fmt.Errorf("%s: %w", fullPath, counterstore.TooLow(to, max(seen.Reached(), grave)))
		}
		if err := c.useUp(ctx, fullPath, notice.Floor, later); err != nil {
			return err
		}
		after, err := retry(ctx, c, fullPath, func(conn *zk.Conn, _ string) (sighting, error) { return c.post(conn, fullPath, seen, notice) })
		if err != nil || after.Notice == notice {
			return err
		}
	}
}

// useUp draws until the next number is to. Each step reads the counter, so repeating one adds nothing.
func (c *Client) useUp(ctx context.Context, fullPath string, to, later int64) error {
	for {
		left, err := retry(ctx, c, fullPath, func(conn *zk.Conn, _ string) (int64, error) {
			seen, err := sight(conn, fullPath)
			if err != nil || seen.Next >= to {
				return 0, err
			}
			r, err := c.draw(conn, fullPath, int(min(to-seen.Next, int64(maxRun(fullPath)))), nil)
			return to - seen.Next, cmp.Or(err, deleteChildren(conn, r.children))
		})
		if err != nil || left == 0 {
			return err
		}
		if c.progress != nil {
			c.progress(left + later)
		}
	}
}

func (c *Client) recall(ctx context.Context, path string) (standing counter.Standing, grave int64, err error) {
	err = c.persist(ctx, c.zk.Path(path), func(ctx context.Context) (err error) {
		var stored counterstore.Record
		standing, stored, err = c.guardOf(path).Recall(ctx, path)
		grave = stored.Next
		return err
	})
	return standing, grave, err
}
