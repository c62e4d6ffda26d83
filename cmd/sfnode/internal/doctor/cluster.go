package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sfnode/sfnode/internal/cluster"
)

func (e *exam) checkCluster(ctx context.Context) findings {
	name, store, expected := e.config.Backend.Cluster, e.stores.Leases, cluster.Expectation{NoCreate: e.config.Backend.NoCreate}
	if e.node != nil {
		expected = e.node.Expected
	}
	settings, stored, err := cluster.Preview(ctx, store, name, expected)
	if err == nil {
		_, err = settings.Layout.MinID(time.Now())
		if err != nil {
			return found(Failure, err.Error(), "check this host's clock, and the layout")
		}
	}
	switch {
	case errors.Is(err, cluster.ErrMismatch):
		return found(Failure, err.Error(), "correct --layout or --workers")
	case err != nil:
		return unanswered(err, "see docs/how-to/operations.md before you start a node")
	case !stored && e.stores.LastMemory(expected) != nil:
		return found(Failure, fmt.Sprintf("nothing is stored at %s, but this host's journal remembers the cluster: the store has lost data", cluster.Locate(store, name)),
			`see "A wiped or restored store" in docs/how-to/operations.md`)
	}
	if e.settings = settings; !stored {
		return found(Warning, fmt.Sprintf("nothing is stored at %s, so serve would create a new cluster", cluster.Locate(store, name)),
			"if nodes run already, check the address and the cluster name; otherwise run `sfnode cluster init`")
	}
	e.cluster = cluster.At(store, name)
	e.cluster.Settings = settings
	return passed("it exists at %s, with layout %v and worker IDs %v", e.cluster.Location(), settings.Layout, settings.Workers)
}

func (e *exam) checkFence(context.Context) findings {
	if e.settings.NotBefore > time.Now().UnixMilli() {
		return found(Failure, "no node may join before "+cluster.FormatMilli(e.settings.NotBefore),
			`wait until then, and restart no running node; see "A wiped or restored store" in docs/how-to/operations.md`)
	}
	return passed("no fence is in force")
}

const damagedWorkerAdvice = `see "If a worker record is damaged" in docs/how-to/operations.md`

func (e *exam) checkPool(ctx context.Context) findings {
	report := cluster.Report{Range: e.settings.Workers, Free: e.settings.Workers.Size()}
	if e.cluster != nil {
		var err error
		if report, err = e.cluster.Report(ctx, time.Now().UnixMilli()); err != nil {
			return unanswered(err, damagedWorkerAdvice)
		}
	}
	if e.node.Pin != nil {
		return e.checkPin(report)
	}
	const advice = "stop nodes that are not needed, or widen the range with `sfnode cluster resize`"
	detail := fmt.Sprintf("%d of %d worker IDs are free; %d are live and %d reserved", report.Free, report.Range.Size(), report.Live, report.Reserved)
	switch {
	case report.Free == 0:
		return found(Failure, detail, advice)
	case 4*report.Free < report.Range.Size(): // as the alert SfnodeWorkerIDsLow
		return found(Warning, detail, advice)
	}
	return passed("%s", detail)
}

func (e *exam) checkPin(report cluster.Report) findings {
	pinned, err := e.node.Pin(e.settings)
	if err == nil && !report.Range.Contains(pinned) {
		err = fmt.Errorf("worker ID %d lies outside %v, the cluster's range", pinned, report.Range)
	}
	if err != nil {
		return found(Failure, err.Error(), "correct --worker-id")
	}
	i := slices.IndexFunc(report.Workers, func(worker cluster.Worker) bool { return worker.ID == pinned })
	if i < 0 {
		return passed("the pinned worker ID %d is free", pinned)
	}
	holder := report.Workers[i]
	detail := fmt.Sprintf("the pinned worker ID %d is reserved by %q until %s", pinned, holder.Name, holder.ReservedUntil)
	if holder.Name == e.node.Name {
		return found(Warning, detail+", and that is this node's name", "a new daemon can start once that one has stopped cleanly, or from that time")
	}
	return found(Failure, detail, "pin another worker ID, or stop that node")
}
