package node

import (
	"context"

	"github.com/hashicorp/go-hclog"
)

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
