package simulation

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/sfnode/sfnode/snowflake"
)

// extras is what a store offers beyond lease.Store.
type extras string

const (
	noExtras       extras = "no extras"
	local          extras = "Clock and a home"
	clockAndRoster extras = "Clock and Roster"
	allExtras      extras = "Clock, Sequencer and a watch"
)

var everyExtras = []extras{noExtras, local, clockAndRoster, allExtras}

// scenario is what stays fixed through a history.
type scenario struct {
	layout      snowflake.Layout
	firstWorker int
	pool        int
	// hostCount may be pool+1, so that one node is always waiting to take over.
	hostCount      int
	budget         time.Duration
	minReservation time.Duration
	maxSkew        time.Duration
	// lossy histories lose data at least once.
	lossy bool
	// soundClocks keeps all clocks within soundClockError of each other, as a fence and a resize assume.
	soundClocks bool
	sharedName  bool
	// journals is unset if each process finds an empty state directory.
	journals bool
	// roundTrip is the longest that a request takes with no fault.
	roundTrip time.Duration
	extras    extras
	enabled   map[event]bool
	// scale is about how long a reservation lasts. Faults are sized by it.
	scale time.Duration
	// rarity is one over the chance that a given fault hits a request.
	rarity int
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func newScenario(random *rand.Rand, alwaysLossy bool) scenario {
	s := scenario{
		layout: snowflake.Layout{
			EpochMilli: 631_152_000_000, // 1990, since a bubble's time starts in 2000
			Unit:       pick(random, time.Millisecond, 10*time.Millisecond, time.Second, time.Second),
			TimeBits:   41, WorkerBits: 4, SequenceBits: pick(random, 1, 2, 4, 12),
			WorkerLast: random.IntN(4) == 0,
		},
		firstWorker:    pick(random, 0, 5),
		pool:           pick(random, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 5, 6, 7, 8),
		budget:         time.Duration(pick(random, 1, 2, 3, 4, 8, 12)) * time.Second,
		maxSkew:        pick(random, 0, 2*time.Second, 10*time.Second),
		minReservation: 30 * time.Second,
		sharedName:     random.IntN(4) == 0,
		extras:         pick(random, noExtras, local, clockAndRoster, clockAndRoster, allExtras, allExtras, allExtras),
		enabled:        map[event]bool{},
		rarity:         pick(random, 12, 30, 100),
	}
	if random.IntN(50) == 0 {
		s.budget = 10 * time.Minute // the default, under which a reservation grows with uptime
		s.minReservation = pick(random, 30*time.Second, time.Minute)
	}
	s.scale = min(s.budget, s.minReservation)
	s.hostCount = s.pool + random.IntN(2)
	// Leaving faults out lets the rest reach states that they would otherwise disturb.
	for _, fault := range faults {
		s.enabled[fault] = random.IntN(3) != 0
	}
	// Half the histories keep their data, so that the other guarantees are judged with no excuse.
	if s.lossy = random.IntN(2) == 0 || alwaysLossy; !s.lossy {
		s.disable(wipe, restore, failover, deletedRecord)
	}
	s.enabled[resize] = random.IntN(3) == 0
	if s.soundClocks = (s.lossy || s.enabled[resize]) && random.IntN(4) != 0; s.soundClocks {
		s.disable(stepBack, stepForward, stepYears, stepStore, drift)
		s.extras = pick(random, s.extras, clockAndRoster, allExtras)
	}
	// With no second opinion a node follows such a step, and the cure is an operator's.
	s.enabled[stepYears] = s.enabled[stepYears] && s.maxSkew != 0 && s.extras != noExtras
	s.journals = random.IntN(3) != 0
	// Among many faults, a wipe seldom meets G6's conditions.
	if s.lossy && s.soundClocks && random.IntN(6) == 0 {
		s.disable(failover, deletedRecord, resize, outage, pause, pauseAtClock, pauseAtReply)
		s.enabled[wipe], s.enabled[diverged], s.extras, s.rarity = true, true, allExtras, 100
		s.budget, s.scale, s.minReservation = 12*time.Second, 12*time.Second, 30*time.Second
	}
	// G6 states how far away the store may be. A reservation must still outlast a round.
	s.roundTrip = min(time.Duration(pick(random, 4, 40, 300))*time.Millisecond, s.scale/40)
	if s.extras != allExtras {
		s.roundTrip = min(s.roundTrip, 50*time.Millisecond)
	}
	return s
}

func (s scenario) disable(faults ...event) {
	for _, fault := range faults {
		s.enabled[fault] = false
	}
}

// These restate the times of docs/explanation/design.md, apart from the code under test.

func (s scenario) heartbeat() time.Duration   { return min(3*time.Second, s.scale/4) }
func (s scenario) skew() time.Duration        { return cmp.Or(s.maxSkew, 10*time.Second) }
func (s scenario) fenceLength() time.Duration { return s.budget + s.skew() }
func (s scenario) lapseMargin() time.Duration { return min(s.skew(), s.budget/2) }

func (s scenario) patience() time.Duration {
	if s.extras == allExtras {
		return 4 * time.Second
	}
	return s.heartbeat() + reaction
}

func (s scenario) String() string {
	return fmt.Sprintf("%d hosts, %d worker IDs, layout %v, reservations of %v to %v, max skew %v, shared name %t, store with %s %v away",
		s.hostCount, s.pool, s.layout, s.scale, s.budget, s.maxSkew, s.sharedName, s.extras, s.roundTrip)
}

// tick returns the number of the tick that holds unixMilli.
func (s scenario) tick(unixMilli int64) int64 {
	return (unixMilli - s.layout.EpochMilli) / s.layout.Unit.Milliseconds()
}

// tickFrom returns the first tick that starts at or after unixMilli.
func (s scenario) tickFrom(unixMilli int64) int64 { return s.tick(unixMilli-1) + 1 }
