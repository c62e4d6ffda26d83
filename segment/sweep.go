package segment

import (
	"context"
	"errors"
	"time"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/ledger"
	"github.com/sfnode/sfnode/internal/patrol"
)

const (
	// sweepPause holds a sweep to 100 counters a second.
	sweepPause      = 10 * time.Millisecond
	sweepRetryPause = 5 * time.Second
	listTimeout     = 5 * time.Minute
)

// keepSweeping tells the witness the value of every counter in one store, at the
// start and after each outage. That covers counters which no running node has
// used: those of Leaf, and those whose node stopped while the witness was down.
func (s *Source) keepSweeping(store int) {
	swept := int64(-1)
	for failure.Sleep(s.lifetime, patrol.Interval) {
		outages := s.witness.outages.Load()
		if outages == swept || s.witness.err() != nil {
			continue
		}
		if s.sweep(store) == nil {
			swept = outages
		} else {
			failure.Sleep(s.lifetime, sweepRetryPause)
		}
	}
}

func (s *Source) sweep(store int) error {
	ctx, cancel := context.WithTimeout(s.lifetime, listTimeout)
	records, err := s.stores[store].List(ctx)
	cancel()
	if err != nil {
		return err
	}
	for _, record := range records {
		stored, damage := parse(record.Name, record)
		if damage != nil || stored.notice.refusal() != nil || stored.shape.checkPlace(int64(store), int64(len(s.stores))) != nil {
			continue
		}
		err := s.witness.note(s.lifetime, stored.Name, stored.shape, func(v *ledger.Served) { v.Reach(stored.Next) })
		if errors.Is(err, errNoWitness) || !failure.Sleep(s.lifetime, sweepPause) {
			return errNoWitness
		}
	}
	return nil
}
