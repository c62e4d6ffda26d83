package sequencezk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/zkclient"
	"github.com/sfnode/sfnode/internal/zkpath"
)

const (
	// markName is the child in which a sequence keeps its mark. The sequence's own
	// data may belong to another program.
	markName   = "/" + zkpath.SequenceMark
	markFormat = 1
)

// mark tells every client of a rewind, and later of the raise that ended it.
type mark struct {
	Format int `json:"format"`
	// Rewound is how far the sequence had come before it went back, and 0 after a raise.
	Rewound int64 `json:"rewound,omitempty"`
	// Floor is the value of the last raise.
	Floor int64 `json:"floor,omitempty"`

	stored  bool
	version int32
}

var errEphemeral = errors.New("an ephemeral znode, and a sequence needs a persistent one")

// sighting is a sequence as one read found it.
type sighting struct {
	parent parent
	next   int64
	mark   mark
}

// sight reads a sequence, once the server has caught up with its leader.
func sight(conn *zk.Conn, fullPath string) (sighting, error) {
	if err := catchUp(conn, fullPath); err != nil {
		return sighting{}, err
	}
	return readSequence(conn, fullPath)
}

// readSequence reads the mark first, so that the counter is no older than the raise in it.
func readSequence(conn *zk.Conn, fullPath string) (sighting, error) {
	var m mark
	data, stat, err := conn.Get(fullPath + markName)
	switch {
	case errors.Is(err, zk.ErrNoNode):
	case err != nil:
		return sighting{}, err
	case json.Unmarshal(data, &m) != nil || m.Format != markFormat:
		return sighting{}, fmt.Errorf("%w: %s is damaged, or a newer release wrote it; upgrade sfnode, or delete that znode", ErrRefused, fullPath+markName)
	default:
		m.stored, m.version = true, stat.Version
	}
	if stat, err = readStat(conn, fullPath); err != nil {
		return sighting{}, err
	}
	if stat.EphemeralOwner != 0 {
		return sighting{}, fmt.Errorf("%w: %s is %w", ErrRefused, fullPath, errEphemeral)
	}
	return sighting{parent: newParent(fullPath, stat), next: nextSuffix(stat), mark: m}, nil
}

// errMarkChanged reports that another writer came first.
var errMarkChanged = errors.New("the sequence's mark has changed")

// writeMark stores m if the mark is still as it was read, so that a client which
// paused here cannot undo a raise.
func (c *Client) writeMark(ctx context.Context, fullPath string, m mark) error {
	m.Format = markFormat
	data, _ := json.Marshal(m) // numbers cannot fail
	_, err := call(ctx, c, func(conn *zk.Conn) (none struct{}, err error) {
		if m.stored {
			err = zkclient.SetAt(conn, fullPath+markName, data, m.version)
		} else {
			err = c.zk.Create(conn, fullPath+markName, data)
		}
		return none, err
	})
	if errors.Is(err, zk.ErrBadVersion) || errors.Is(err, zk.ErrNodeExists) || errors.Is(err, zk.ErrNoNode) {
		return errMarkChanged
	}
	return err
}

// putBack creates a sequence that is gone, marked from its first moment. One that exists is left alone.
func (c *Client) putBack(ctx context.Context, path string, reached int64) error {
	if err := c.createAncestors(ctx, path); err != nil {
		return err
	}
	fullPath := c.zk.Path(path)
	data, _ := json.Marshal(mark{Format: markFormat, Rewound: reached}) // numbers cannot fail
	_, err := retry(ctx, c, fullPath, func(conn *zk.Conn) (none struct{}, err error) {
		err = c.zk.CreateWith(conn, fullPath, func(acl []zk.ACL) error {
			_, err := conn.Multi(&zk.CreateRequest{Path: fullPath, Acl: acl}, &zk.CreateRequest{Path: fullPath + markName, Data: data, Acl: acl})
			return err
		})
		if errors.Is(err, zk.ErrNodeExists) {
			err = nil
		}
		return none, err
	})
	return err
}

// Raise moves the sequence at path on until its next ID is at least to, and clears
// the mark of a rewind. Clients then resume by themselves. It returns [ErrInvalid]
// if to is below what the sequence is known to have reached. A sequence that does
// not exist is created, and issues nothing until it has reached to.
//
// ZooKeeper has no way to set the counter, so Raise uses up every number on the
// way, 1,000 to a write. If it is cut short, call it again.
func (c *Client) Raise(ctx context.Context, path string, to int64) error {
	fullPath, err := c.locate(path)
	if err != nil {
		return err
	}
	if to < 1 || to > MaxID {
		return fmt.Errorf("%w: the new value is %d; want 1 to %d", ErrInvalid, to, MaxID)
	}
	for {
		// Each step reads the counter, so repeating one adds nothing.
		seen, err := retry(ctx, c, fullPath, func(conn *zk.Conn) (sighting, error) {
			seen, err := sight(conn, fullPath)
			if err == nil && seen.mark.Rewound > to {
				err = fmt.Errorf("%w: %d is too low: %s had reached %d before it went back", ErrInvalid, to, fullPath, seen.mark.Rewound)
			}
			if err != nil || seen.next >= to {
				return seen, err
			}
			seen.parent.raising = true
			r, err := seen.parent.draw(conn, int(min(to-seen.next, int64(seen.parent.maxRun()))), nil)
			return seen, errors.Join(err, deleteChildren(conn, r.children))
		})
		if errors.Is(err, ErrNotFound) {
			err = c.putBack(ctx, path, to)
		}
		if err != nil {
			return err
		}
		if seen.next < to {
			continue
		}
		seen.mark.Rewound, seen.mark.Floor = 0, max(seen.mark.Floor, to)
		if err := c.writeMark(ctx, fullPath, seen.mark); !errors.Is(err, errMarkChanged) {
			if failure.IsOutage(err) {
				return fmt.Errorf("%w: %s: %w", ErrUnavailable, fullPath, err)
			}
			return err
		}
	}
}
