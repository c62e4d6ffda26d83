package sequencezk

import (
	"context"
	"errors"
	"slices"

	"github.com/go-zookeeper/zk"
)

// Info is the state of one sequence at the time of a [Client.List].
type Info struct {
	// Name is the last segment of the sequence's path.
	Name string
	// Next is the ID that would be issued next, or MaxID + 1 if there is none.
	Next int64
	// Remaining is how many IDs are left.
	Remaining int64
	// Rewound is 0 unless the sequence is marked: it went back after it had reached this value.
	Rewound int64
}

// List describes the persistent children of parent as sequences, sorted by name.
// A parent that does not exist has none. It uses up no ID.
func (c *Client) List(ctx context.Context, parent string) ([]Info, error) {
	directory, err := c.locate(parent)
	if err != nil {
		return nil, err
	}
	names, err := retry(ctx, c, directory, func(conn *zk.Conn) ([]string, error) {
		if err := catchUp(conn, directory); err != nil {
			return nil, err
		}
		names, _, err := conn.Children(directory)
		if errors.Is(err, zk.ErrNoNode) {
			return nil, nil
		}
		return names, err
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	infos := make([]Info, 0, len(names))
	for _, name := range names {
		fullPath := directory + "/" + name
		seen, err := retry(ctx, c, fullPath, func(conn *zk.Conn) (sighting, error) { return readSequence(conn, fullPath) })
		switch {
		case errors.Is(err, ErrNotFound), errors.Is(err, errEphemeral): // deleted meanwhile, or no sequence
		case err != nil:
			return nil, err
		default:
			next := max(seen.next, 1)
			infos = append(infos, Info{Name: name, Next: next, Remaining: remaining(next), Rewound: seen.mark.Rewound})
		}
	}
	return infos, nil
}
