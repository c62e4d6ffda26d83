package statuspage

import (
	"fmt"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/internal/cluster"
)

const maxCells = 1024

type workerMap struct {
	Cells []cell
	// PerCell is above 1 where the range has more worker IDs than the map has cells.
	PerCell int
}

type cell struct {
	State cluster.State // empty if free
	Own   bool
	Title string
}

func mapWorkers(report cluster.Report, own *service.NodeStatus) workerMap {
	if report.Cluster == "" {
		return workerMap{}
	}
	drawn := workerMap{PerCell: (report.Range.Size()-1)/maxCells + 1}
	for first := report.Range.First; first <= report.Range.Last; first += drawn.PerCell {
		title := fmt.Sprintf("%d: free", first)
		if drawn.PerCell > 1 {
			title = fmt.Sprintf("%d-%d: free", first, min(first+drawn.PerCell-1, report.Range.Last))
		}
		drawn.Cells = append(drawn.Cells, cell{Title: title})
	}
	for _, worker := range report.Workers {
		if !report.Range.Contains(worker.ID) {
			continue
		}
		at := &drawn.Cells[(worker.ID-report.Range.First)/drawn.PerCell]
		at.Own = at.Own || own != nil && own.Worker == worker.ID
		if at.State != cluster.Live {
			at.State, at.Title = worker.State, fmt.Sprintf("%d: %s, %s", worker.ID, worker.State, worker.Name)
		}
	}
	return drawn
}
