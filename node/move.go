package node

import (
	"context"

	"github.com/sfnode/sfnode/internal/cluster"
)

// spare is a second reservation: the one that the node is moving to, or has moved from.
type spare struct {
	*cluster.Reservation
	unusedFromMilli int64
}

// move changes to the spare reservation. A caller who finds the old generator stopped waits in settledStamper.
func (d *driver) move() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	next, former := d.spare.Reservation, &spare{d.reservation, d.generator.Stop()}
	if err := d.use(next, max(d.action.From, former.unusedFromMilli)); err != nil {
		return err
	}
	d.spare = former
	d.generator.Extend(d.action.Until)
	d.publish()
	d.log.Info("moved into the cluster's new range", "worker", next.Worker, "former_worker", former.Worker, "workers", d.cluster.Settings.Workers.String())
	return nil
}

// settledStamper returns the stamper once no move is under way.
func (n *Node) settledStamper() *stamper {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.stamper.Load()
}

// releaseSpare must come only after a move was made or called off.
func (d *driver) releaseSpare(ctx context.Context) error {
	if d.spare == nil {
		return nil
	}
	err := d.free(ctx, d.spare.Reservation, d.spare.unusedFromMilli)
	if err == nil {
		d.spare = nil
	}
	return err
}
