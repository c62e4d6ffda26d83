package counter

import (
	"cmp"
	"flag"
	"maps"
	"testing"
)

var (
	histories = flag.Uint64("histories", 30, "how many seeds each story runs on")
	firstSeed = flag.Uint64("seed", 0, "the first seed")
)

// margin is a raise above all that a history can issue.
const margin = 1_000_000

// stories are the accidents. In each, no ID may repeat, and every counter must serve again at the end.
var stories = map[string]func(*world){
	"NoLoss": func(w *world) {
		w.hasWitness = w.oneIn(2)
		w.start(false, nil)
		w.churn(3, true)
		for range 6 {
			w.sleep(w.between(0, 3000))
			name, backup := w.anyName(), maps.Clone(w.ledgers)
			if w.oneIn(2) {
				w.delete(name)
				w.sleep(w.between(0, 4000))
			}
			w.raise(name, w.between(0, 20))
			w.witnessIsUp = !w.oneIn(3)
			if w.sleep(w.between(0, 2000)); w.oneIn(3) {
				w.ledgers = backup
			}
		}
		w.witnessIsUp = true
		if w.store.record.LostAt > 0 || len(w.store.graves) > 0 {
			w.fail("a false loss: %+v", w.store)
		}
	},
	"RestoreUnderRunningNodes": func(w *world) {
		keeper := w.start(false, nil)
		w.churn(3, true)
		backup := w.backUp()
		keeper.idle = w.oneIn(2) // its own last write then survives
		if w.oneIn(4) {
			backup = data{counters: map[string]Stored{}, graves: map[string]int64{}}
		}
		for range w.between(1, 2) {
			w.work()
			w.loseData(backup)
			w.sleep(w.between(2000, 6000))
			w.raiseAll(margin + w.now - epoch + w.highest())
			if w.oneIn(2) { // or else a second loss goes back to before the first one's record
				backup = w.backUp()
			}
		}
	},
	"NewNodeComesFirst": func(w *world) {
		keeper, pod := w.start(false, nil), w.start(false, nil)
		backup := w.backUp()
		w.work()
		keeper.idle, pod.dead = true, true
		w.sleep(3000)
		w.restore(backup)
		w.start(false, nil)
		w.sleep(4000)
		w.raiseAll(margin)
	},
	"OldNodeComesFirst": func(w *world) {
		keeper, old, pod := w.start(false, nil), w.start(false, nil), w.start(false, nil)
		w.sleep(3000)
		keeper.idle, old.idle, old.crowded = true, true, true
		w.sleep(500)
		backup := w.store.clone()
		old.paused = w.oneIn(2) // it then misses the pulse too
		w.work()
		pod.dead = true
		w.sleep(w.between(1500, 2500))
		w.restore(backup)
		old.idle, old.paused = false, false
		w.sleep(4000)
		w.raiseAll(margin)
	},
	"RaiseByNothingWhenAllIsRemembered": func(w *world) {
		for range 3 {
			w.start(false, nil)
		}
		backup := w.backUp()
		if w.work(); w.oneIn(2) {
			delete(backup.counters, w.anyName())
		}
		w.loseData(backup)
		w.start(false, nil)
		w.sleep(3000)
		w.raiseAll(0)
	},
	"RaiseTooLowForANodeThatComesLater": func(w *world) {
		late, backup := w.start(false, nil), w.backUp()
		w.work()
		late.dead, w.issued = true, map[string]map[int64]bool{names[0]: {}, names[1]: {}, names[2]: {}} // no evidence comes in time
		w.restore(backup)
		w.editRecord(func(r Record) Record { return r.Lose(w.now, w.now, false) })
		w.raiseAll(0)
		other := w.start(false, nil)
		w.sleep(30_000) // it carries the counters past what is remembered
		other.dead = true
		w.start(false, late)
		w.sleep(3000)
		for _, name := range names {
			if stored, seen := w.store.counters[name], late.counters[name].Seen; stored.Floor < seen && stored.Rewound < seen {
				w.fail("%s is not marked: %+v, after it had reached %d", name, stored, seen)
			}
		}
		w.raiseAll(margin)
	},
	"PowerCut": func(w *world) {
		if w.oneIn(2) { // a loss of long ago
			w.editRecord(func(r Record) Record { return r.Lose(w.now, w.now, false) })
			w.raiseAll(0)
		}
		hosts := []*node{w.start(false, nil), w.start(false, nil), w.start(false, nil)}
		backup, fenced := w.backUp(), w.oneIn(2)
		w.work()
		pulseAlone := w.oneIn(2) // as when a journal has no room for these counters
		for _, host := range hosts {
			host.dead = true
			for _, h := range host.counters {
				if pulseAlone {
					h.Memory = Memory{}
				}
			}
		}
		if w.restore(backup); fenced {
			w.editRecord(func(r Record) Record { return r.Lose(w.now, w.now, false) })
			clear(hosts) // no journal is left
		}
		for _, host := range hosts {
			w.start(w.oneIn(2), host)
			w.sleep(w.between(0, 3000))
		}
		w.start(false, hosts[0])
		w.sleep(2000)
		w.raiseAll(margin)
	},
	"VanishedAndLoadedAgain": func(w *world) {
		only, name, backup := w.start(false, nil), w.anyName(), w.backUp()
		w.work()
		delete(w.store.counters, name)
		w.sleep(8000)
		only.dead, w.store.counters[name] = true, backup.counters[name]
		w.start(false, nil)
		w.sleep(4000)
		w.raise(name, 0)
	},
	"CreatorPausesThroughALoss": func(w *world) {
		w.declaredStart = 1
		pod, name, backup := w.start(false, nil), names[0], w.backUp()
		w.work()
		pod.dead = true
		delete(backup.counters, name)
		w.restore(backup)
		settle := func(by int64) {
			w.editRecord(func(r Record) Record { return r.Lose(w.now, w.now, false) })
			for _, other := range names[1:] {
				w.raise(other, by)
			}
			w.editRecord(func(r Record) Record { return r.Settle(r.LostAt, by) })
		}
		late := Stored{Next: 1}
		if w.oneIn(2) { // a node has paused with the margin of an earlier loss
			settle(1)
			late = Stored{Next: 2, Notice: Notice{Floor: 2, After: w.store.record.LostAt}}
		}
		settle(margin)
		for range 6 {
			w.start(false, nil)
		}
		w.sleep(w.between(0, 3000))
		w.store.counters[name] = late
		if w.sleep(4000); w.store.counters[name].Next > margin+margin/2 {
			w.fail("the counter jumped more than once, to %d", w.store.counters[name].Next)
		}
	},
	"WitnessRepairs": func(w *world) {
		w.hasWitness = true
		w.churn(4, true)
		for range 3 {
			backup := w.backUp()
			w.sleep(w.between(0, 5000))
			w.loseData(backup)
		}
	},
	"WitnessAloneRemembers": func(w *world) {
		w.hasWitness = true
		pod, backup := w.start(false, nil), w.backUp()
		w.work()
		pod.dead = true
		w.restore(backup)
	},
	"RepairJumpsOnce": func(w *world) {
		w.hasWitness = true
		for range 6 {
			w.start(false, nil)
		}
		backup := w.backUp()
		w.raise(names[0], margin)
		w.work()
		w.loseData(backup)
		if w.sleep(6000); w.store.counters[names[0]].Next > margin+margin/2 {
			w.fail("the counter jumped more than once, to %d", w.store.counters[names[0]].Next)
		}
	},
	"WitnessLosesDataToo": func(w *world) {
		w.hasWitness = true
		w.start(false, nil)
		w.churn(2, false)
		backup, ledgers := w.backUp(), maps.Clone(w.ledgers)
		w.work()
		w.ledgers = ledgers
		w.loseData(backup)
		w.sleep(5000)
		w.raiseAll(margin)
	},
	"WitnessMissedTheLastRanges": func(w *world) {
		w.hasWitness = true
		_, pod, backup := w.start(false, nil), w.start(false, nil), w.backUp()
		w.witnessIsUp = false
		w.work()
		pod.dead = true
		w.restore(backup)
		w.witnessIsUp, w.unansweredUntil = true, w.now+w.between(0, 3000)
		w.sleep(8000)
		w.raiseAll(margin)
	},
	"OutageTakesBothStoresAndAllHosts": func(w *world) {
		w.hasWitness = true
		first, second := w.start(false, nil), w.start(false, nil)
		backup, ledgers := w.backUp(), maps.Clone(w.ledgers)
		w.work()
		first.dead, second.dead, w.ledgers = true, true, ledgers
		w.restore(backup)
		w.unansweredUntil = w.now + w.between(0, 1000)
		w.start(false, first)
		w.sleep(6000)
		w.start(false, second)
		w.sleep(2000)
		w.raiseAll(margin)
	},
}

// churn keeps count nodes running, and now and then replaces one.
func (w *world) churn(count int, rough bool) {
	for range count {
		w.spawn(nil, func() {
			var n *node
			for {
				if w.oneIn(2) {
					n = nil
				}
				n = w.start(rough, n)
				w.sleep(w.between(2000, 15_000))
				n.dead = true
			}
		})
	}
}

func (w *world) backUp() data {
	w.sleep(w.between(0, 4000))
	return w.store.clone()
}

// work lasts until there is evidence of it: more stamps than stray ones can make up, which every node in touch has read.
// A mutant that never stamps gets a minute.
func (w *world) work() {
	w.sleep(2000)
	for pulse, end := w.store.pulse, w.now+60_000; (w.store.pulse < pulse+10 || pulse == 0) && w.now < end; w.sleep(500) {
		pulse = cmp.Or(pulse, w.store.pulse)
	}
	w.sleep(Lapse + 500)
}

// loseData restores the store, with an outage or with none.
func (w *world) loseData(backup data) {
	if w.oneIn(2) {
		w.storeUp = false
		w.sleep(w.between(1, 4000))
	}
	w.restore(backup)
	w.storeUp, w.barred = true, map[string][]bar{}
}

func (w *world) highest() (id int64) {
	for _, ids := range w.issued {
		for issued := range ids {
			id = max(id, issued)
		}
	}
	return id
}

func tell(story func(*world), seed uint64) *world {
	w := newWorld(seed)
	w.run(func() {
		story(w)
		w.start(false, nil)
		w.sleep(3000)
		healed := w.now
		for _, name := range names {
			for ; w.lastIssued[name] < healed; w.sleep(100) {
				if w.now > healed+20_000 {
					w.fail("%s does not serve again: %+v", name, w.store)
				}
			}
		}
	})
	return w
}

func TestHistories(t *testing.T) {
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			judged := 0
			for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
				w := tell(story, seed)
				if w.violation != "" {
					t.Fatalf("-seed %d: %s", seed, w.violation)
				}
				if seed == *firstSeed && tell(story, seed).digest != w.digest {
					t.Fatalf("-seed %d does not replay", seed)
				}
				for _, ids := range w.issued {
					judged += len(ids)
				}
			}
			t.Logf("%d IDs were judged", judged)
		})
	}
}
