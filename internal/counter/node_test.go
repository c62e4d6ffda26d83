package counter

import (
	"fmt"
	"slices"
)

// node does what package counterstore does, in a world.
type node struct {
	*world
	// A rough node has a bad link. An idle one takes no more IDs.
	rough, idle, paused, dead bool
	// A crowded node has so many counters that its patrol never comes to these.
	crowded   bool
	startedAt int64
	watch     Watch
	// Polls are numbered: the last that began, the last stamp, and the stamp that is awaited.
	begun, stamped, wanted int
	unstamped              bool
	counters               map[string]*held
	last                   *held
}

type held struct {
	name string
	Lane
	busy, due bool
	// The buffer is [from, to).
	from, to int64
}

// start runs a node. It has the journal of former, unless that is nil.
func (w *world) start(rough bool, former *node) *node {
	n := &node{world: w, rough: rough, startedAt: w.now, counters: map[string]*held{}}
	for _, name := range names {
		h := &held{name: name, Lane: Lane{Shape: Whole()}}
		if n.counters[name] = h; former != nil {
			h.Memory = h.Merge(former.counters[name].Memory)
		}
	}
	if former != nil {
		n.watch = Resume(former.watch.Record.LostAt, former.watch.Pulse)
	}
	w.nodes = append(w.nodes, n)
	w.spawn(n, n.keepPolling)
	w.spawn(n, n.keepLooking)
	w.spawn(n, n.keepIssuing)
	return n
}

func (n *node) uptime() int64 { return n.now - n.startedAt }

func (n *node) observe() Observation {
	return Observation{Standing: n.watch.Standing(n.uptime()), Uptime: n.uptime()}
}

func (n *node) keepPolling() {
	for {
		call, due := n.watch.Next(n.uptime(), n.unstamped, n.wanted > n.stamped)
		if due > n.uptime() {
			n.sleep(min(due-n.uptime(), 40))
			continue
		}
		n.begun++
		poll, watch := Poll{Call: call, Outcome: Done}, n.watch
		if !n.request(n.rough, &n.storeUp, func() {
			if call == Read {
				view := n.view(n.rough)
				poll.Record, poll.Found, poll.Pulse = view.record, view.pulse, view.pulse
				return
			}
			if call == Report {
				n.store.record = watch.Reported(n.store.record, n.now)
			}
			poll.Found = n.stamp()
			poll.Record, poll.Pulse = n.store.record, n.store.pulse
		}) {
			poll = Poll{Call: call, Outcome: Failed}
		} else if call != Read {
			n.stamped, n.unstamped = n.begun, false
		}
		poll.Uptime = n.uptime()
		var news News
		n.watch, news = n.watch.Step(poll)
		for _, h := range n.counters {
			h.due = h.due || news.Loss || news.Back && h == n.last || slices.Contains(news.Changed, Everything) || slices.Contains(news.Changed, Tag(h.name))
			if news.Loss && (!n.hasWitness || n.observe().Standing.Blind) {
				h.from = h.to
			}
		}
		if poll.Outcome == Failed {
			n.sleep(RetryEvery)
		}
	}
}

func (n *node) keepLooking() {
	for turn := 0; ; turn++ {
		n.sleep(50)
		for i, name := range names {
			if h := n.counters[name]; !h.busy && (h.due || !n.crowded && turn%(40*len(names)) == 40*i) {
				h.due = false
				if phase := n.round(h, 0).Phase; phase != Resting && phase != Refusing || n.now < n.unansweredUntil {
					h.due = true
				}
			}
		}
	}
}

func (n *node) keepIssuing() {
	for {
		n.sleep(n.between(10, 200))
		h := n.counters[n.anyName()]
		if want := n.between(1, 6); h.from == h.to && !h.busy && !n.idle {
			if action := n.round(h, want); action.Phase == Serving && action.From >= h.Drop {
				h.from, h.to, n.last, n.unstamped = action.From, action.To, h, n.unstamped || action.Unstamped
			}
		}
		for h.from < h.to {
			n.issue(n, h.name, h.from)
			if h.from++; !n.strict {
				break
			}
		}
	}
}

func (n *node) round(h *held, want int64) (action Action) {
	h.busy = true
	defer func() { h.busy = false }()
	request := Request{Want: want, Least: min(want, 1), Strict: n.strict, Start: n.declaredStart, Token: fmt.Sprint(n.random.Uint32())}
	if n.hasWitness {
		request.Witness = Down
		if n.request(false, &n.witnessIsUp, func() { request.Witnessed = n.ledgers[h.name].Next() }) {
			request.Witness = Done
		}
	}
	if (want == 0 || !h.Fit) && !n.request(n.rough, &n.storeUp, func() { request.Grave = n.view(n.rough).graves[h.name] }) {
		return Action{Phase: Failing}
	}
	var seen Observation
	dropped := h.Drop
	for h.Lane, action = h.Begin(request, n.observe()); ; h.Lane, action = h.Step(seen) {
		if h.Drop > dropped {
			h.from = h.to
		}
		switch action.Phase {
		case Proving:
			n.watch = n.watch.Prove(h.LostAt, action.Blind)
			return action
		case Serving, Resting, Refusing, Failing, Repeating, Waiting:
			return action
		}
		seen = n.perform(h, action, seen.Stored)
		seen.Standing, seen.Uptime = n.observe().Standing, n.uptime()
	}
}

func (n *node) perform(h *held, action Action, shown Stored) Observation {
	seen, exists := Observation{Outcome: Done, Stored: shown}, true
	switch action.Phase {
	case Stamping:
		n.wanted = n.begun + 1
		for first := n.wanted; n.stamped < first || !n.observe().Standing.Sure; {
			n.sleep(20)
		}
		return seen
	case Claiming, Asking, Telling:
		if !n.request(false, &n.witnessIsUp, func() {
			var free bool
			seen.Witnessed = n.ledgers[h.name].Next()
			if n.ledgers[h.name], free = n.ledgers[h.name].With(h.Shape, action.Testimony); !free {
				seen.Outcome = Taken
			}
		}) || n.now < n.unansweredUntil {
			seen.Outcome = Down
		}
		return seen
	}
	if !n.request(n.rough, &n.storeUp, func() {
		switch action.Phase {
		case Reading:
			seen.Stored, exists = n.view(n.rough).counters[h.name]
		case Burying:
			n.store.graves[h.name] = max(n.store.graves[h.name], action.Amount)
		default:
			seen.Stored, exists = n.edit(h.name, func(s *Stored) {
				if seen.Found, s.Next = s.Next, s.Next+action.Amount; action.Phase == Posting && s.Notice == shown.Notice {
					s.Notice = action.Notice
				}
			})
		}
		if action.Announce {
			n.editRecord(func(r Record) Record { return r.Change(Tag(h.name)) })
		}
	}) {
		return Observation{Outcome: Failed}
	}
	if !exists {
		seen.Outcome = Absent
	}
	return seen
}
