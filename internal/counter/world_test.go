package counter

import (
	"fmt"
	"hash/crc32"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
)

const epoch = 1_767_225_600_000

var names = []string{"invoices", "orders", "tickets"}

// data is all that the counters' store holds.
type data struct {
	counters map[string]Stored
	graves   map[string]int64
	record   Record
	pulse    int64
}

func (d data) clone() data {
	d.counters, d.graves = maps.Clone(d.counters), maps.Clone(d.graves)
	return d
}

// world runs its tasks one at a time in the order of a simulated clock, so a seed replays exactly.
type world struct {
	random *rand.Rand
	now    int64
	tasks  []*task
	active *task

	store data
	// lagging is what a stale read returns. It is up to 300 ms old.
	lagging              data
	ledgers              map[string]Ledger
	hasWitness           bool
	storeUp, witnessIsUp bool
	// Until unansweredUntil the witness takes writes, and its replies are lost.
	unansweredUntil int64

	nodes  []*node
	strict bool
	// declaredStart is 1 if the nodes declare their counters, and otherwise 0.
	declaredStart int64
	issued        map[string]map[int64]bool
	// lastIssued is when each counter last gave an ID, and barred holds the raises and deletions that were finished.
	lastIssued map[string]int64
	barred     map[string][]bar
	violation  string
	digest     uint32
}

type bar struct{ at, below int64 }

type task struct {
	due    int64
	owner  *node
	resume func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool
}

type killed struct{}

func newWorld(seed uint64) *world {
	w := &world{
		random: rand.New(rand.NewPCG(seed, 0)), now: epoch, ledgers: map[string]Ledger{}, storeUp: true, witnessIsUp: true,
		store:  data{counters: map[string]Stored{}, graves: map[string]int64{}},
		issued: map[string]map[int64]bool{}, lastIssued: map[string]int64{}, barred: map[string][]bar{},
	}
	w.strict, w.declaredStart = w.oneIn(3), int64(seed%2)
	for _, name := range names {
		w.store.counters[name], w.issued[name] = Stored{Next: 1}, map[int64]bool{}
	}
	w.lagging = w.store.clone()
	w.spawn(nil, func() {
		for {
			w.lagging = w.store.clone()
			w.sleep(300)
		}
	})
	return w
}

func (w *world) oneIn(n int) bool              { return w.random.IntN(n) == 0 }
func (w *world) between(low, high int64) int64 { return low + w.random.Int64N(high-low+1) }
func (w *world) anyName() string               { return names[w.random.IntN(len(names))] }

func (w *world) fail(format string, args ...any) {
	if w.violation == "" {
		w.violation = fmt.Sprintf("at %d ms: ", w.now-epoch) + fmt.Sprintf(format, args...)
	}
}

// spawn starts a task, which ends with its owner if it has one.
func (w *world) spawn(owner *node, work func()) {
	t := &task{due: w.now, owner: owner}
	t.resume, t.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if cause := recover(); cause != nil && cause != (killed{}) {
				panic(cause)
			}
		}()
		t.yield = yield
		work()
	})
	w.tasks = append(w.tasks, t)
}

func (w *world) sleep(length int64) {
	if w.active.due = w.now + length; !w.active.yield(struct{}{}) {
		panic(killed{})
	}
}

// run ends with story, or at the first violation.
func (w *world) run(story func()) {
	ended := false
	w.spawn(nil, func() { story(); ended = true })
	for !ended && w.violation == "" {
		t := slices.MinFunc(w.tasks, func(a, b *task) int { return int(a.due - b.due) })
		w.now, w.active = t.due, t
		if t.owner != nil && t.owner.paused {
			t.due += 10
			continue
		}
		if t.owner == nil || !t.owner.dead {
			if _, goesOn := t.resume(); goesOn {
				continue
			}
		}
		t.stop()
		w.tasks = slices.DeleteFunc(w.tasks, func(other *task) bool { return other == t })
	}
	for _, t := range w.tasks {
		t.stop()
	}
}

// request carries effect to a store and its reply back. A rough link loses and delays both.
func (w *world) request(rough bool, up *bool, effect func()) (answered bool) {
	travel := func() bool {
		if w.sleep(w.between(1, 20)); rough && w.oneIn(150) {
			w.sleep(w.between(100, 4000))
		}
		return !rough || !w.oneIn(60)
	}
	if !travel() || !*up {
		return false
	}
	effect()
	return travel()
}

// view is what a read sees.
func (w *world) view(rough bool) data {
	if rough && w.oneIn(4) {
		return w.lagging
	}
	return w.store
}

func (w *world) restore(backup data) { w.store, w.lagging = backup.clone(), backup.clone() }

// editRecord ends with a stamp, as every edit does.
func (w *world) editRecord(change func(Record) Record) {
	w.store.record = change(w.store.record)
	w.stamp()
}

func (w *world) stamp() (found int64) {
	if found = w.store.pulse; found == 0 {
		w.store.pulse = FirstPulse(w.now)
	}
	w.store.pulse++
	return found
}

// edit changes a counter that exists.
func (w *world) edit(name string, change func(*Stored)) (stored Stored, exists bool) {
	if stored, exists = w.store.counters[name]; exists {
		change(&stored)
		w.store.counters[name] = stored
	}
	return stored, exists
}

func (w *world) issue(n *node, name string, id int64) {
	if w.issued[name][id] {
		w.fail("%s: ID %d was issued twice", name, id)
	}
	for _, b := range w.barred[name] {
		if !n.rough && id < b.below && w.now > b.at+3000 {
			w.fail("%s: ID %d was issued %d ms after a command had barred it", name, id, w.now-b.at)
		}
	}
	w.issued[name][id], w.lastIssued[name] = true, w.now
	w.digest = crc32.Update(w.digest, crc32.IEEETable, fmt.Append(nil, name, id, w.now))
}

// raise is the command, which also reopens a counter that is deleted or gone. It goes by above all that is remembered.
func (w *world) raise(name string, by int64) {
	for posted := false; !posted; w.sleep(w.between(1, 200)) {
		read, exists := w.store.counters[name]
		grave, record := w.store.graves[name], w.store.record
		to := max(read.Reached(), grave, 1) + by
		notice, _ := read.Raised(to, grave, record)
		if !exists {
			w.store.counters[name] = Stored{Next: to}
			continue
		}
		w.sleep(w.between(1, 200))
		w.edit(name, func(s *Stored) { s.Next += max(notice.Floor-read.Next, 0) })
		w.sleep(w.between(1, 200))
		w.edit(name, func(s *Stored) {
			if posted = s.Notice == read.Notice; posted {
				s.Notice = notice
			}
		})
	}
	w.announce(name, w.store.counters[name].Floor)
}

func (w *world) delete(name string) {
	stored, _ := w.edit(name, func(s *Stored) { s.Notice = s.Retire("") })
	w.sleep(w.between(1, 200))
	w.announce(name, stored.Next)
}

func (w *world) announce(name string, below int64) {
	w.editRecord(func(r Record) Record { return r.Change(Tag(name)) })
	w.barred[name] = append(w.barred[name], bar{w.now, below})
}

func (w *world) raiseAll(by int64) {
	lostAt := w.store.record.LostAt
	for _, name := range names {
		w.raise(name, by)
	}
	w.editRecord(func(r Record) Record { return r.Settle(lostAt, by) })
}
