package cluster

import (
	"context"
	"fmt"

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
	case stored.ResizedAt < known.ResizedAt: // rewritten by a command that knows of no resize
		stored.ResizedAt, stored.Former = known.ResizedAt, known.Former
	case stored.ResizedAt == known.ResizedAt && stored.Workers != known.Workers:
		return c.mismatch("worker range", known.Workers, stored.Workers)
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

func (s Settings) supersedes(other Settings) bool {
	return s.ResizedAt > other.ResizedAt && s.Workers != other.Workers && s.hasLayout(other.Layout)
}

// WarnOfFormerRange speaks of a setting that a resize has outdated.
func (c *Cluster) WarnOfFormerRange(expected Expectation, log hclog.Logger) {
	if expected.Workers != nil && *expected.Workers != c.Settings.Workers {
		log.Warn("the cluster was resized, and the node uses its new range; change the node's setting to match",
			"given", expected.Workers.String(), "workers", c.Settings.Workers.String())
	}
}
