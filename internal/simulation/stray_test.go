package simulation

import (
	"maps"
	"slices"
	"time"

	"github.com/sfnode/sfnode/lease"
)

// stray is a server that rejoins a wiped ensemble with its old data. It answers
// reads from its own tree, and applies only the writes that come after its return.
type stray struct {
	states map[string]state
	seats  []seat
	// clients are the processes that are connected to it. It is nil until the server is back.
	clients map[*process]bool
}

func (w *world) keepOldTree() *stray {
	old := &stray{states: map[string]state{}, seats: slices.Clone(w.server.seats)}
	for key := range maps.Keys(w.server.states) {
		old.states[key] = w.server.read(key, 0)
	}
	return old
}

// serveOldTree lets a new node start on old, and running ones land there. It returns for how long.
func (w *world) serveOldTree(old *stray) time.Duration {
	w.count(diverged)
	w.stray, old.clients = old, map[*process]bool{}
	for _, p := range w.processes {
		old.clients[p] = p != w.witness && p.running() && w.oneIn(3)
	}
	if len(w.hosts) < w.hostCount+3 {
		w.addHost(w.heartbeat())
	}
	return w.heartbeat() + w.patience() + reaction
}

func (p *process) onStray() bool { return p.stray != nil && p.stray.clients[p] }

// excuseChanceMatch is the case that docs/explanation/unsafe.md leaves: the fence has
// ended, and the stray shows another record than the leader's at the very same version.
func (p *process) excuseChanceMatch(previous, next write) {
	if p.onStray() && next.worker >= 0 && p.stray.states[next.key].write.record != previous.record && next.From >= p.stored(clusterName).NotBefore {
		p.exposed[next.worker] = max(p.exposed[next.worker], previous.Until)
		p.uncovered = true
	}
}

// passToStray follows a write that the leader has judged. A client whose server
// still shows the version that conflicted leaves it, as lease.Store demands.
func (p *process) passToStray(key string, version lease.Version, err error) error {
	if p.stray == nil {
		return err
	}
	shown := p.stray.states[key].Version
	switch {
	case err == nil && (shown == 0) == (version == 0):
		p.stray.states[key] = p.server.read(key, 0)
	case err != nil && p.onStray() && shown == version:
		p.stray.clients[p] = false
		return errNetwork
	}
	return err
}
