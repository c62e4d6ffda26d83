package simulation

import (
	"maps"
	"slices"

	"github.com/sfnode/sfnode/lease"
)

// stray is a server that rejoins an ensemble with the data that the others have lost. It answers
// reads from its own tree, and applies only the writes that come after its return.
type stray struct {
	states map[string]state
	seats  []seat
	// seal is the one that it had. It shows that until the leader deletes this very one.
	seal int
}

// session lives on one server, which is a healthy one unless stray is set.
type session struct {
	stray *stray
	// vouched is set once it has replaced the seal.
	vouched bool
}

func (w *world) keepOldTree() *stray {
	old := &stray{states: map[string]state{}, seats: slices.Clone(w.server.seats), seal: w.server.seal}
	for key := range maps.Keys(w.server.states) {
		old.states[key] = w.server.read(key, 0)
	}
	return old
}

// serveOldTree lets new nodes start on old, and running ones land there, at any time until after the fence.
func (w *world) serveOldTree(old *stray) {
	loss := w.lossCount
	w.sleep(w.upTo(pick(w.random, w.roundTrip, w.patience(), w.fenceLength())))
	if w.lossCount != loss || w.healed {
		return
	}
	w.count(diverged)
	w.stray = old
	for _, p := range w.processes {
		if p != w.witness && p.running() && w.oneIn(3) {
			p.session = &session{stray: old}
		}
	}
	if len(w.hosts) < w.hostCount+3 {
		w.addHost(w.heartbeat())
	}
}

// removeStray moves the clients of a server that was emptied at last.
func (w *world) removeStray() {
	for _, p := range w.processes {
		if p.onStray() {
			p.session, p.lostStray = &session{}, true
		}
	}
	w.stray = nil
}

func (p *process) onStray() bool { return p.session.stray != nil }

// vouch is what package coordinator does before a write in the session sent, at a version from the session read.
// A session first replaces the seal that its server shows, which the leader allows only if that is its own.
func (p *process) vouch(sent, read *session, version lease.Version) error {
	if sent.stray != nil && (sent.stray != p.stray || !sent.vouched && sent.stray.seal != p.server.seal) {
		return p.leave(sent)
	}
	if !sent.vouched {
		p.reseal()
	}
	if sent.vouched = true; version != 0 && sent != read && p.extras == allExtras {
		return lease.ErrConflict
	}
	return nil
}

func (w *world) reseal() {
	w.sealCount++
	if w.stray != nil && w.stray.seal == w.server.seal {
		w.stray.seal = w.sealCount
	}
	w.server.reseal(w.now(), w.sealCount)
}

func (p *process) leave(diverged *session) error {
	if p.session == diverged {
		p.session = &session{}
	}
	return errNetwork
}

// passToStray follows a write that the leader has judged. A client whose server
// still shows the version that conflicted leaves it, as lease.Store demands.
func (p *process) passToStray(key string, version lease.Version, err error) error {
	if p.stray == nil {
		return err
	}
	shown := p.stray.states[key].Version
	switch {
	case err == nil && (shown != 0 || version == 0):
		p.stray.states[key] = p.server.read(key, 0)
	case err != nil && p.onStray() && shown == version:
		return p.leave(p.session)
	}
	return err
}
