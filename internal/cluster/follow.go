package cluster

import (
	"context"
	"errors"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/protocol"
	"github.com/sfnode/sfnode/lease"
)

// Follow reads the cluster's record, and holds it to the Settings that the node knows. It takes a later range.
func (c *Cluster) Follow(ctx context.Context) (protocol.Outcome, error) {
	stored, err := c.load(ctx)
	if errors.Is(err, ErrAbsent) {
		return protocol.Absent, err
	} else if err != nil {
		return protocol.Done, err
	}
	outcome := c.judge(stored)
	if outcome == protocol.Done {
		c.Settings = stored
	}
	return outcome, nil
}

func (c *Cluster) judge(stored Settings) protocol.Outcome {
	switch {
	case !c.Known():
		return protocol.Done
	case !stored.hasLayout(c.Settings.Layout):
		return protocol.Different
	default:
		return protocol.Follow(stored.Pool(), c.Settings.Pool())
	}
}

// learnOfResize keeps a later range that the node meets on its way to a write, so that it can put that one back.
func (c *Cluster) learnOfResize(stored Settings) {
	if stored.ResizedAt > c.Settings.ResizedAt && c.judge(stored) == protocol.Done {
		c.Settings = stored
	}
}

// Known reports whether Settings were read or remembered.
func (c *Cluster) Known() bool { return c.Settings.Format != 0 }

// Expect refuses Settings other than those expected.
func (c *Cluster) Expect(expected Expectation) error { return c.compare(c.Settings, expected) }

// Pool is the range, with the time of its last change.
func (s Settings) Pool() protocol.Pool {
	return protocol.Pool{Range: protocol.Range(s.Workers), ResizedAt: s.ResizedAt}
}

// PutBack writes the Settings that the node knows, fenced at least until notBeforeMilli. It
// returns lease.ErrConflict unless the store has lost them, so success proves a loss.
func (c *Cluster) PutBack(ctx context.Context, notBeforeMilli int64) error {
	known := c.Settings
	known.NotBefore = max(known.NotBefore, notBeforeMilli)
	// Trying this first spares a wiped cluster one round trip on the way to its fence.
	if err := write(ctx, c.store, c.key, 0, known); !errors.Is(err, lease.ErrConflict) {
		return err
	}
	return update(ctx, c.store, c.key, func(stored *Settings, exists bool) (bool, error) {
		if !exists || c.judge(*stored) != protocol.Older {
			return false, lease.ErrConflict
		}
		known.NotBefore = max(known.NotBefore, stored.NotBefore)
		*stored = known
		return true, nil
	})
}

// WarnOfFormerRange speaks of a setting that a resize has outdated.
func (c *Cluster) WarnOfFormerRange(expected Expectation, log hclog.Logger) {
	if expected.Workers != nil && *expected.Workers != c.Settings.Workers {
		log.Warn("the cluster was resized, and the node uses the stored range; change the node's setting to match or, "+
			"if a restore of the store has undone a resize, resize again",
			"given", expected.Workers.String(), "workers", c.Settings.Workers.String())
	}
}
