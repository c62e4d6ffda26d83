package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/lease"
)

// Follow is Read for a member, which holds the record to the Settings that it
// knows, and takes a later range. A record from before a known resize is ErrAbsent.
func (c *Cluster) Follow(ctx context.Context) error {
	known := c.Settings
	stored, err := c.load(ctx, Expectation{Layout: &known.Layout})
	switch {
	case err != nil:
		return err
	case known.supersedes(stored):
		return fmt.Errorf("%w: %w: %s is from before the resize to %v", lease.ErrRefused, ErrAbsent, c.Location(), known.Workers)
	case stored.ResizedAt <= known.ResizedAt && stored.Workers != known.Workers:
		return c.mismatch("worker range", known.Workers, stored.Workers)
	case stored.ResizedAt < known.ResizedAt: // rewritten by a command of the first release
		stored.ResizedAt, stored.Former, stored.Leaving = known.ResizedAt, known.Former, known.Leaving
	}
	c.Settings = stored
	return nil
}

// PutBack writes the Settings that a member knows, fenced until notBeforeMilli. It
// returns lease.ErrConflict unless the store has lost them, so success proves a loss.
func (c *Cluster) PutBack(ctx context.Context, notBeforeMilli int64) error {
	return update(ctx, c.store, c.key, func(stored *Settings, exists bool) (bool, error) {
		if exists && !c.Settings.supersedes(*stored) {
			return false, lease.ErrConflict
		}
		notBeforeMilli = max(notBeforeMilli, stored.NotBefore)
		*stored = c.Settings
		stored.NotBefore = notBeforeMilli
		return true, nil
	})
}

// supersedes reports whether other is one of the cluster's earlier records. An unknown range
// with a fence and no time may be a later one, rewritten by a command of the first release.
func (s Settings) supersedes(other Settings) bool {
	return s.ResizedAt > other.ResizedAt && s.Workers != other.Workers && s.hasLayout(other.Layout) &&
		(other.ResizedAt != 0 || other.NotBefore == 0 || slices.Contains(s.Former, other.Workers))
}

// WarnOfFormerRange speaks of a setting that a resize has outdated.
func (c *Cluster) WarnOfFormerRange(expected Expectation, log hclog.Logger) {
	if expected.Workers != nil && *expected.Workers != c.Settings.Workers {
		log.Warn("the cluster was resized, and the node uses the stored range; change the node's setting to match or, "+
			"if a restore of the store has undone a resize, resize again",
			"given", expected.Workers.String(), "workers", c.Settings.Workers.String())
	}
}
