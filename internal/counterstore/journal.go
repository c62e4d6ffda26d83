package counterstore

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/journal"
)

const (
	// maxRemembered bounds the counters in a journal, and the closed ones in memory.
	// The pulse stands for the others.
	maxRemembered = 1000
	journalPause  = 100 * time.Millisecond
)

// JournalConfig says where the journal is kept.
type JournalConfig struct {
	Off bool
	// StateDir is empty for the default.
	StateDir string
}

// entry is what a holder leaves in the journal. It is evidence only.
type entry struct {
	LostAt int64 `json:"lostAt,omitzero"`
	Pulse  int64 `json:"pulse,omitzero"`
	// Counters has the one used last first.
	Counters []remembered `json:"counters,omitempty"`
}

type remembered struct {
	Name string `json:"name"`
	counter.Memory
	Step int64 `json:"step,omitzero"`
	// Shape is absent for a counter in one store.
	Shape counter.Shape `json:"shape,omitzero"`
}

// openJournal takes in what all holders on this host remember. A store with no address has no journal.
func (g *Guard) openJournal() *journal.Journal[entry] {
	store, located := g.Store.(interface{ Address() string })
	if g.Journal.Off || !located || store.Address() == "" {
		return nil
	}
	subject := journal.Subject{Kind: "counters", Store: store.Address()}
	for e := range journal.Entries[entry](g.Journal.StateDir, subject) {
		if cmp.Or(cmp.Compare(e.LostAt, g.watch.Record.LostAt), cmp.Compare(e.Pulse, g.watch.Pulse)) > 0 {
			g.watch = counter.Resume(e.LostAt, e.Pulse)
		}
		for _, r := range e.Counters {
			l := g.lanes[r.Name]
			if l == nil {
				l = g.newLane(r.Name, cmp.Or(r.Shape, counter.Whole()))
				l.used, l.state.Step = -int64(len(g.lanes)), r.Step
			}
			l.machine.Memory = l.machine.Merge(r.Memory)
			l.state.Memory, g.last = l.machine.Memory, cmp.Or(g.last, l)
		}
	}
	opened, _ := journal.Open[entry](g.Journal.StateDir, subject, g.Logger)
	return opened
}

func (g *Guard) keepJournal(j *journal.Journal[entry]) {
	defer j.Close()
	for g.lifetime.Err() == nil {
		select {
		case <-g.toWrite:
		case <-g.lifetime.Done():
		}
		_ = j.Write(g.remember(), journal.Evidence) // it logs its failure
		if g.lifetime.Err() == nil && !failure.Sleep(g.lifetime, journalPause) {
			j.Post(g.remember(), journal.Evidence)
		}
	}
}

// remember also forgets the closed counters for which the entry has no room.
func (g *Guard) remember() entry {
	g.mu.Lock()
	defer g.mu.Unlock()
	e := entry{LostAt: g.watch.Record.LostAt, Pulse: g.watch.Pulse}
	for _, l := range slices.SortedFunc(maps.Values(g.lanes), func(a, b *Lane) int { return cmp.Compare(b.used, a.used) }) {
		expired := l.state.Day > 0 && l.state.Day <= g.watch.Record.Expired
		if l.state.Seen > 0 && !l.state.Retired && !expired && len(e.Counters) < maxRemembered {
			r := remembered{Name: l.name, Memory: l.state.Memory, Step: l.state.Step}
			if l.shape.Interleaved() {
				r.Shape = l.shape
			}
			e.Counters = append(e.Counters, r)
		} else if l.notify == nil {
			delete(g.lanes, l.name)
		}
	}
	return e
}
