package statuspage

import (
	"fmt"
	"slices"
	"time"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/internal/cluster"
)

const (
	maxCells = 1024
	// unknown is the state of another node while the store cannot be read.
	unknown cluster.State = "unknown"
)

// workers is the cluster's last report, brought up to the present.
type workers struct {
	cluster.Report
	Unknown int
	Cells   []cell
	// PerCell is above 1 where the range has more worker IDs than the map has cells.
	PerCell int
}

type cell struct {
	State cluster.State // empty if free
	Own   bool
	Title string
}

func presentWorkers(reading service.Reading[cluster.Report], status service.Status) workers {
	report, own := reading.Value, status.NodeStatus
	if report.Cluster == "" {
		return workers{}
	}
	report.Workers = slices.Clone(report.Workers)
	drawn := workers{Report: report, PerCell: (report.Range.Size()-1)/maxCells + 1}
	drawn.Live, drawn.Reserved = 0, 0
	for i := range drawn.Workers {
		worker := &drawn.Workers[i]
		worker.LeftMilli = max(worker.LeftMilli-time.Since(reading.At).Milliseconds(), 0)
		switch {
		case own != nil && own.Worker == worker.ID && status.Ready: // which it knows better than any store
			worker.State, worker.LeftMilli = cluster.Live, own.ReservationLeftMilli
		case reading.Err != nil || own != nil && own.StoreError != "":
			worker.State = unknown
		}
	}
	drawn.draw(own)
	return drawn
}

func (w *workers) draw(own *service.NodeStatus) {
	counts := map[cluster.State]*int{cluster.Live: &w.Live, cluster.Reserved: &w.Reserved, unknown: &w.Unknown}
	for first := w.Range.First; first <= w.Range.Last; first += w.PerCell {
		title := fmt.Sprintf("%d: free", first)
		if w.PerCell > 1 {
			title = fmt.Sprintf("%d-%d: free", first, min(first+w.PerCell-1, w.Range.Last))
		}
		w.Cells = append(w.Cells, cell{Title: title})
	}
	for _, worker := range w.Workers {
		if !w.Range.Contains(worker.ID) {
			continue
		}
		*counts[worker.State]++
		at := &w.Cells[(worker.ID-w.Range.First)/w.PerCell]
		at.Own = at.Own || own != nil && own.Worker == worker.ID
		if at.State != cluster.Live {
			at.State, at.Title = worker.State, fmt.Sprintf("%d: %s, %s", worker.ID, worker.State, worker.Name)
		}
	}
}
