package doctor

import (
	"context"
	"errors"
	"fmt"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/journal"
)

// checkJournal needs no store, and takes no lock.
func (e *exam) checkJournal(context.Context) (result findings) {
	subject, kept := cluster.At(e.stores.Leases, e.config.Backend.Cluster).Subject()
	if !kept || e.config.Backend.NoJournal {
		return passed("none is kept, so a restart remembers nothing")
	}
	const advice = "give a --data-dir on a local disk or volume that the daemon's user may write"
	survey, err := journal.Inspect[cluster.Memory](e.config.Backend.DataDir, subject)
	folder := nearestExisting(survey.Folder)
	if err == nil {
		err = mayWrite(folder)
	}
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return found(Warning, "a restart will remember nothing: "+err.Error(), advice).about(survey.Folder)
	}
	if result = passed("it is empty, as before a node's first start"); len(survey.Entries) > 0 {
		last := survey.Entries[0]
		result = passed("it remembers worker ID %d of node %q, reserved until %s", last.Worker, last.Record.Name, cluster.FormatMilli(last.Record.Until))
	}
	if survey.Damaged > 0 {
		result = append(result, found(Warning, fmt.Sprintf("%d of its entries cannot be read, and are passed over", survey.Damaged), "check the disk, and the files' owner")...)
	}
	if _, err := journal.Origin(folder); err != nil {
		result = append(result, found(Warning, "a node cannot start while its store is down: "+err.Error(), advice)...)
	} else if kind, lasts, err := fileSystemOf(folder); err == nil && !lasts {
		result = append(result, found(Warning, fmt.Sprintf("it is on %s, so a power cut erases it", kind), advice)...)
	}
	return result.about(survey.Folder)
}
