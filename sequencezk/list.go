package sequencezk

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/go-zookeeper/zk"

	"github.com/sfnode/sfnode/internal/counterstore"
)

// Info is the state of one sequence at the time of a [Client.List].
type Info struct {
	// Name is the last segment of the sequence's path.
	Name string
	// Next is the ID that would be issued next, or MaxID + 1 if there is none. It is 0 for a sequence that has vanished.
	Next int64
	// Remaining is how many IDs are left.
	Remaining int64
	// Rewound is 0 unless the sequence waits for a raise. It is then the most that is remembered of it.
	Rewound int64
}

// List describes the persistent children of parent as sequences, sorted by name.
// It includes those that have vanished. It uses up no ID.
func (c *Client) List(ctx context.Context, parent string) ([]Info, error) {
	directory, err := c.locate(parent)
	if err != nil {
		return nil, err
	}
	var census counterstore.Census
	if err := c.persist(ctx, directory, func(ctx context.Context) (err error) {
		census, err = c.guardOf(parent + "/").RecallAll(ctx)
		return err
	}); err != nil {
		return nil, err
	}
	names, err := retry(ctx, c, directory, children)
	if err != nil {
		return nil, err
	}
	for buried := range census.Graves {
		if path.Dir(buried) == parent {
			names = append(names, path.Base(buried))
		}
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	infos := make([]Info, 0, len(names))
	for _, name := range names {
		fullPath, grave := directory+"/"+name, census.Graves[parent+"/"+name]
		seen, err := retry(ctx, c, fullPath, readSequence)
		switch {
		case errors.Is(err, ErrNotFound) && grave > 0:
			infos = append(infos, Info{Name: name, Rewound: grave})
		case errors.Is(err, ErrNotFound), errors.Is(err, errEphemeral): // deleted meanwhile, or no sequence
		case err != nil:
			return nil, err
		default:
			next := max(seen.Next, 1)
			infos = append(infos, Info{Name: name, Next: next, Remaining: remaining(next), Rewound: census.Remembered(seen.Stored, grave, false)})
		}
	}
	return infos, nil
}

func children(conn *zk.Conn, directory string) ([]string, error) {
	if err := catchUp(conn, directory); err != nil {
		return nil, err
	}
	names, _, err := conn.Children(directory)
	if errors.Is(err, zk.ErrNoNode) {
		return nil, nil
	}
	return names, err
}
