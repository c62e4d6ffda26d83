package segment

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/counterstore"
)

// Info describes a stored counter.
type Info struct {
	Name string
	// Next lies above every ID handed out so far. It is 0 for a counter that has vanished.
	Next int64
	Step int64
	// Stores is the number of stores that the counter is interleaved over, 1 if it
	// is not, and 0 if it has vanished or its shape cannot be read.
	Stores int
	// Rewound is 0 unless the counter waits for a raise. It is then the most that is remembered of it.
	Rewound int64
	// Damage is why a store's value cannot be read, or nil.
	Damage error
}

// List reads the counters of all stores, which must all be up, and sorts them by name.
// It leaves out those that were deleted or moved, and includes those that have vanished.
func (s *Source) List(ctx context.Context) ([]Info, error) { return s.list(ctx, maxWait) }

func (s *Source) list(ctx context.Context, wait time.Duration) ([]Info, error) {
	infos := map[string]Info{}
	err := counterstore.Within(ctx, s.lifetime, wait, func(ctx context.Context) error {
		for i, store := range s.stores {
			if err := s.listStore(ctx, i, infos); err != nil {
				return fmt.Errorf("list the counters in %s: %w", store, err)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for name, info := range infos {
		if info.Rewound > 0 { // another store of the counter may have come further
			info.Rewound = max(info.Rewound, info.Next)
			infos[name] = info
		}
	}
	return slices.SortedFunc(maps.Values(infos), func(a, b Info) int { return cmp.Compare(a.Name, b.Name) }), nil
}

// listStore merges one store's counters into infos.
func (s *Source) listStore(ctx context.Context, index int, infos map[string]Info) error {
	census, err := s.guards[index].RecallAll(ctx)
	if err != nil {
		return err
	}
	graves := census.Graves
	var pages map[string]counterstore.Page
	if census.Unsettled(false) {
		pages, _ = s.witness.ListOutside(ctx) // a raise asks the witness again
	}
	for _, record := range census.Counters {
		shape, notice, _ := counter.Decode(record.Shape) // one damaged counter must not hide the others
		p, grave, known := parsed{record, shape, notice}, graves[record.Name], infos[record.Name]
		delete(graves, record.Name)
		delete(pages, record.Name)
		if notice.Retired() {
			continue
		}
		next := record.Next
		if shape.Interleaved() {
			next = max(next, shape.Start)
		}
		infos[record.Name] = Info{
			Name: record.Name, Next: max(known.Next, next), Step: p.step(), Stores: int(shape.Stores),
			Rewound: max(known.Rewound, census.Remembered(p.stored(), grave, s.witness != nil)), Damage: cmp.Or(record.Damage, known.Damage),
		}
	}
	for name, page := range pages {
		graves[name] = max(graves[name], page.Next())
	}
	for name, grave := range graves {
		if info := infos[name]; grave > 0 {
			info.Name, info.Rewound = name, max(info.Rewound, grave)
			infos[name] = info
		}
	}
	return nil
}
