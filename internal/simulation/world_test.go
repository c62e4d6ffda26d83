package simulation

import (
	"context"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/sfnode/sfnode/snowflake"
)

// event is something that a run must see at least once.
type event string

// Faults, each of which a history turns on or off.
const (
	stepBack      event = "clock step back"
	stepForward   event = "clock step forward"
	stepYears     event = "clock step of years"
	stepStore     event = "step of the store's clock"
	drift         event = "clock drift"
	pause         event = "process pause"
	pauseAtClock  event = "pause after a clock read"
	pauseAtReply  event = "pause between a write and its reply"
	crash         event = "crash"
	closing       event = "Close"
	lostRequest   event = "lost request"
	lostReply     event = "lost reply"
	lateReply     event = "late reply"
	lateRequest   event = "request that lands late"
	staleRead     event = "stale read"
	sessionExpiry event = "session expiry"
	partition     event = "partition of one host"
	outage        event = "outage of the store"
	wipe          event = "wipe"
	restore       event = "restore to an earlier state"
	failover      event = "failover that drops the last writes"
	deletedRecord event = "deleted record"
	operatorFence event = "fence set by an operator"
	resize        event = "resize"
	diverged      event = "server that rejoins with its old data"
	reboot        event = "reboot"
	copiedJournal event = "journal copied from another host"
	tornJournal   event = "damaged journal"
	slowDisk      event = "slow write of the journal"
	brokenDisk    event = "journal that can no longer be changed"
)

// Outcomes, without which the checks would have had nothing to judge.
const (
	handover        event = "worker ID reused after Close"
	takeover        event = "worker ID taken from a running node"
	workerChange    event = "node issued under a second worker ID"
	lateWrite       event = "write applied after its caller gave up"
	issuedInOutage  event = "call served while cut off"
	ranOut          event = "call refused after the reservation"
	recovered       event = "node issued again after refusing"
	refusedBehind   event = "start refused: clock behind"
	refusedSkew     event = "start refused: clock skew"
	refusedFull     event = "start refused: cluster full"
	refusedPin      event = "start refused: pinned worker ID taken"
	refusedRollback event = "call refused after a rollback"
	tickFilled      event = "tick used to its last ID"
	coveredLoss     event = "loss of data that G6 covers"
	uncoveredLoss   event = "loss of data that G6 does not cover"
	selfFenced      event = "fence demanded of a running node"
	refusedFenced   event = "start refused: fence"
	fencedOut       event = "call refused: lapsed behind a fence"
	issuedAfterLoss event = "call served under a new claim after a covered loss"
	moved           event = "node moved into a new range"
	vacated         event = "worker IDs declared free for another cluster"
	rangePutBack    event = "range put back after a loss"
	inherited       event = "reservation handed over"
	inheritedAlone  event = "heir started without its store"
	mendedRecord    event = "loss proved by a journal"
	judged          event = "ID that no loss excuses"
	judgedResize    event = "ID judged by G8 after a loss"
)

var (
	faults = []event{
		stepBack, stepForward, stepYears, stepStore, drift, pause, pauseAtClock, pauseAtReply, crash, closing,
		lostRequest, lostReply, lateReply, lateRequest, staleRead, sessionExpiry, partition, outage,
		wipe, restore, failover, deletedRecord, operatorFence, resize, diverged,
		reboot, copiedJournal, tornJournal, slowDisk, brokenDisk,
	}
	outcomes = []event{
		handover, takeover, workerChange, lateWrite, issuedInOutage, ranOut, recovered,
		refusedBehind, refusedSkew, refusedFull, refusedPin, refusedRollback, tickFilled,
		coveredLoss, uncoveredLoss, selfFenced, refusedFenced, fencedOut, issuedAfterLoss,
		moved, vacated, rangePutBack, inherited, inheritedAlone, mendedRecord, judged, judgedResize,
	}
)

type violation struct{ guarantee, detail string }

// world is one history: a store, some hosts, and what has been seen of them.
//
// A seed replays because one goroutine runs at a time. The bubble's clock moves
// only when all are blocked, and every wait ends at a random nanosecond of its
// own. The simulation's code holds mu, except while it waits or is inside a node.
type world struct {
	mu sync.Mutex
	scenario
	losses
	resizes
	random *rand.Rand
	began  time.Time
	tasks  int
	healed bool
	ended  bool

	server    server
	stray     *stray
	sealCount int
	hosts     []*host
	processes []*process

	claims map[int][]write // by worker ID
	// displaced holds the tokens over whose worker ID a later claim has been stored.
	displaced map[string]bool
	issuers   map[snowflake.ID]*process
	spans     map[int][]span // by worker ID
	// everRecorded is the latest time that any write has put under a name.
	everRecorded map[string]int64
	counts       map[event]int
	violations   []violation
	// digest covers every ID and write, with its moment.
	digest uint64
	trace  func(format string, args ...any)
}

var digestSeed = maphash.MakeSeed()

func newWorld(s scenario, random *rand.Rand) *world {
	return &world{
		scenario: s, random: random, began: time.Now(), server: newServer(),
		claims: map[int][]write{}, displaced: map[string]bool{}, issuers: map[snowflake.ID]*process{}, spans: map[int][]span{}, counts: map[event]int{},
		losses: losses{lastWrites: map[reservationID]write{}, exposed: map[int]int64{}}, everRecorded: map[string]int64{},
	}
}

// now is the true time since the history began.
func (w *world) now() time.Duration { return time.Since(w.began) }

// stored returns the write of key that the store now shows.
func (w *world) stored(key string) write { return w.server.read(key, 0).write }

func (w *world) upTo(limit time.Duration) time.Duration {
	return 1 + time.Duration(w.random.Int64N(int64(limit)))
}

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

// strikes decides whether a fault happens now, and counts it.
func (w *world) strikes(fault event, oneIn int) bool {
	if w.healed || !w.oneIn(oneIn) || !w.enabled[fault] {
		return false
	}
	w.count(fault)
	return true
}

func (w *world) count(e event) {
	w.counts[e]++
	if w.trace != nil {
		w.log("%s", e)
	}
}

func (w *world) log(format string, args ...any) {
	if w.trace != nil {
		w.trace("%12.6fs %s", w.now().Seconds(), fmt.Sprintf(format, args...))
	}
}

func (w *world) absorb(value int64) {
	w.digest = maphash.Comparable(digestSeed, [3]uint64{w.digest, uint64(w.now()), uint64(value)})
}

// collide reports a clash at a worker ID and time, unless a loss that G6 does not cover has left just those unguarded.
func (w *world) collide(worker int, milli int64, guarantee, format string, args ...any) {
	if milli >= w.exposed[worker] {
		w.violate(guarantee, format, args...)
	}
}

func (w *world) violate(guarantee, format string, args ...any) {
	detail := fmt.Sprintf("at %v, ", w.now()) + fmt.Sprintf(format, args...)
	w.log("%s violated %s", guarantee, detail)
	w.violations = append(w.violations, violation{guarantee, detail})
}

func (w *world) unlocked(f func()) {
	w.mu.Unlock()
	defer w.mu.Lock()
	f()
}

func (w *world) sleep(duration time.Duration) { w.unlocked(func() { time.Sleep(duration) }) }

// wait is sleep, cut short by ctx.
func (w *world) wait(ctx context.Context, duration time.Duration) error {
	w.unlocked(func() {
		timer := time.NewTimer(duration)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	})
	return ctx.Err()
}

// after runs task in a goroutine of its own.
func (w *world) after(delay time.Duration, task func()) {
	w.tasks++
	time.AfterFunc(delay, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		task()
		w.tasks--
	})
}

// await reports whether condition came true within limit.
func (w *world) await(limit time.Duration, condition func() bool) bool {
	for deadline := w.now() + limit; !condition(); w.sleep(w.upTo(w.scale / 2)) {
		if w.now() > deadline {
			return false
		}
	}
	return true
}
