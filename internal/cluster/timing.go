package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/sfnode/sfnode/internal/protocol"
)

// The protocol's defaults, as durations.
const (
	DefaultMinReservation = protocol.DefaultMinReservation * time.Millisecond
	DefaultOutageBudget   = protocol.DefaultOutageBudget * time.Millisecond
	DefaultMaxClockSkew   = protocol.DefaultMaxSkew * time.Millisecond
)

// HeirWait is how long an heir waits for its store before it issues without it.
const HeirWait = 2 * time.Second

// CheckTiming refuses an outage budget or a clock skew outside its limits.
func CheckTiming(outageBudget, maxClockSkew time.Duration) error {
	if outageBudget < time.Second || outageBudget > 24*time.Hour {
		return fmt.Errorf("the outage budget is %v; want 1s to 24h", outageBudget)
	}
	if maxClockSkew < 0 || maxClockSkew > 24*time.Hour {
		return fmt.Errorf("the largest clock skew is %v; want 0 (no check) to 24h", maxClockSkew)
	}
	return nil
}

// Protocol returns the configuration of a node on this cluster's store.
func (c *Cluster) Protocol(minReservation, outageBudget, maxClockSkew time.Duration) protocol.Config {
	return protocol.Config{
		MinReservation: minReservation.Milliseconds(),
		OutageBudget:   outageBudget.Milliseconds(),
		MaxSkew:        (maxClockSkew + time.Millisecond - 1).Milliseconds(), // rounded up, as 0 would turn the check off
		Roster:         !c.IsLocal(),
		Watched:        find[watcher](c.store) != nil,
	}
}

// WithinDeadline cuts wait so that ctx has a second left after it, or half of
// a shorter time. A short deadline thus shortens a wait, and does not fail the call.
func WithinDeadline(ctx context.Context, wait time.Duration) time.Duration {
	if deadline, bounded := ctx.Deadline(); bounded {
		left := time.Until(deadline)
		return min(wait, max(left-time.Second, left/2))
	}
	return wait
}
