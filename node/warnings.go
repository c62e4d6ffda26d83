package node

import (
	"context"

	"github.com/hashicorp/go-hclog"
)

// warnOfMissingExtras names the checks that cannot run. A state directory needs neither, as it serves one host.
func (d *driver) warnOfMissingExtras() {
	const hint = "; a store that wraps another needs the method Unwrap"
	if d.cluster.IsLocal() {
		return
	}
	if d.config.maxClockSkew != 0 && !d.cluster.HasClock() && !d.state.Roster {
		d.log.Warn("the store tells no time, so this node's clock is not checked"+hint, "max_clock_skew", d.config.maxClockSkew)
	}
	if !d.state.Roster {
		d.log.Warn("the store lists no members, so after a loss of data this node does not wait for the fence" + hint)
	}
}

func (d *driver) warnOfCopy(ctx context.Context) {
	former, err := d.cluster.FormerHome(ctx)
	if err != nil || former == "" {
		return
	}
	consequence := "so the node takes another worker ID; if the original is in use too, the two can still issue the same IDs"
	if d.config.pinned != nil {
		consequence = "and the worker ID is pinned; if the original is in use with that worker ID too, the two will issue the same IDs"
	}
	d.log.Warn("the state directory was copied, moved or restored, "+consequence+"; use one shared store, or separate worker IDs",
		"last_used_at", hclog.Quote(former))
}
