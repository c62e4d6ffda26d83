package simulation

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/lease"
)

// maxResizes keeps the range that the hosts are configured with among the cluster's former ones.
const maxResizes = 3

// resizes is what the checker knows of changes to the worker range.
type resizes struct {
	resizeCount int
	// resizeForgotten is set by a loss after which no running node is known to put the range back.
	resizeForgotten bool
	// givenUp has the worker IDs that some range has lacked.
	givenUp map[int]bool
	// From vacatedMilli on, another cluster may use the worker IDs outside kept. It is 0 until then.
	vacatedMilli int64
	kept         cluster.Range
}

// operator is the store as a command sees it: at once, and with no fault.
type operator struct{ *world }

func (o operator) Get(_ context.Context, key string) (lease.Entry, error) {
	return o.server.read(key, 0).Entry, nil
}

func (o operator) Swap(_ context.Context, key string, version lease.Version, value []byte) error {
	return o.server.write(o.now(), write{record: parse(value), key: key, worker: -1}, version, value)
}

func (o operator) Delete(_ context.Context, key string, version lease.Version) error {
	return o.server.write(o.now(), write{key: key}, version, nil)
}

func (o operator) List(_ context.Context, directory string) (map[string]lease.Entry, error) {
	entries := map[string]lease.Entry{}
	for key := range o.server.states {
		if name, below := strings.CutPrefix(key, directory+"/"); below && o.server.read(key, 0).Version != 0 {
			entries[name] = o.server.read(key, 0).Entry
		}
	}
	return entries, nil
}

func (operator) Locate(key string) string { return key }

func (w *world) openAsOperator() *cluster.Cluster {
	opened, _ := cluster.Open(context.Background(), operator{w}, clusterName, cluster.Expectation{NoCreate: true})
	return opened
}

// resize is `sfnode cluster resize`, to a range with room for the pool.
func (w *world) resize() {
	size := w.pool + w.random.IntN(3)
	first := min(max(w.firstWorker+w.random.IntN(2*w.pool+1)-w.pool, 0), w.layout.MaxWorker()+1-size)
	workers := cluster.Range{First: first, Last: first + size - 1}
	opened := w.openAsOperator()
	if opened == nil || w.down || w.witness != nil || w.resizeCount == maxResizes || opened.Settings.Workers == workers {
		return
	}
	before := opened.Settings.Workers
	if opened.Resize(context.Background(), workers, time.Now().UnixMilli()) != nil {
		return
	}
	w.count(resize)
	w.log("  to %v", workers)
	if w.resizeCount++; w.givenUp == nil {
		w.givenUp = map[int]bool{}
	}
	for worker := range w.layout.MaxWorker() + 1 {
		w.givenUp[worker] = w.givenUp[worker] || !before.Contains(worker) || !workers.Contains(worker)
	}
	w.vacatedMilli = 0
}

// askIfVacated is the command's wait. Its answer rests on sound clocks, and on a store that keeps its writes or is fenced.
func (w *world) askIfVacated() {
	if w.resizeCount == 0 || w.vacatedMilli != 0 || !w.soundClocks || w.uncovered || w.resizeForgotten || w.witness != nil {
		return
	}
	opened := w.openAsOperator()
	if opened.Settings.NotBefore > time.Now().UnixMilli() {
		return // the command waits that out and asks again, and a forgotten holder shows itself meanwhile
	}
	if vacancy, err := opened.Vacancy(context.Background(), time.Now().UnixMilli()); err == nil && vacancy.Holders == "" {
		w.count(vacated)
		w.vacatedMilli, w.kept = vacancy.UnusedFromMilli, opened.Settings.Workers
	}
}

func (p *process) checkNotVacated(worker int, milli int64) {
	if p.vacatedMilli == 0 || p.uncovered || p.resizeForgotten {
		return
	}
	if p.lossCount > 0 {
		p.counts[judgedResize]++
	}
	if !p.kept.Contains(worker) && milli >= p.vacatedMilli {
		p.violate("G8", "%v issued worker ID %d at %d, though all outside %v were free from %d", p, worker, milli, p.kept, p.vacatedMilli)
	}
}

func (w *world) pinnedOutside(h *host) bool {
	return w.resizeCount > 0 && h.pinned != unpinned && !w.stored(clusterName).Workers.Contains(h.pinned)
}

// demandMoves waits until no node that can move is outside the range.
func (w *world) demandMoves() {
	outside := func(h *host) bool {
		p := h.current
		return p != nil && p.running() && h.pinned == unpinned && !w.stored(clusterName).Workers.Contains(p.node.WorkerID())
	}
	if limit := w.recoveryLimit(); !w.await(limit, func() bool { return !slices.ContainsFunc(w.hosts, outside) }) {
		w.violate("G8", "%v is outside the range %v after the faults ended", w.hosts[slices.IndexFunc(w.hosts, outside)].current, limit)
	}
}

func (p *process) noteRange(read record) {
	if p.wroteLast = false; read.ResizedAt > p.knownResize.ResizedAt || len(p.reservations) == 0 {
		p.knownResize = read
	}
	held := p.reservation()
	if p.readStray = read.ResizedAt != 0 && !read.Workers.Contains(held.worker) && held.From > read.ResizedAt+p.skew().Milliseconds(); p.readStray {
		p.strayToken = held.Token
	}
}

// noteMove finds out whether the node has changed to its second claim, which takes no request.
func (p *process) noteMove() {
	if p.next.Token == "" || p.next.worker == p.reservation().worker || p.node == nil || p.node.WorkerID() != p.next.worker {
		return
	}
	p.count(moved)
	p.reservations, p.usable, p.next = append(p.reservations, p.next), p.next, write{}
	p.usedTicks = max(p.usedTicks, p.tick(max(p.highestMilli, p.reachedMilli))) + 1
}
