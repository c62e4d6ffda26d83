package counter

import "math"

// liftPatience is how long a node waits for the lifter before it takes over.
const liftPatience = 2000

// Memory is what a node remembers of a counter, also once that is closed.
type Memory struct {
	// Seen is the highest value that the counter has shown, and Born which counter that was.
	Seen int64 `json:"seen,omitzero"`
	Born int64 `json:"born,omitzero"`
	// Granted is the end of the node's last range. A witness below it is not complete.
	Granted int64 `json:"granted,omitzero"`
	// LostAt is the store's last loss, as far as the lane has taken it in.
	LostAt int64 `json:"lostAt,omitzero"`
	// Lost is what the counter had reached before a loss. It gives no range until its floor is that high.
	Lost int64 `json:"lost,omitzero"`
	// The counter of a period was not used before Since, and expires with its last Day. Otherwise they are 0.
	Since int64 `json:"since,omitzero"`
	Day   int64 `json:"day,omitzero"`
}

// Merge returns what two holders remember together.
func (m Memory) Merge(other Memory) Memory {
	if m.LostAt < other.LostAt || m.LostAt == other.LostAt && m.Seen < other.Seen {
		m, other = other, m
	}
	other.learn(m.LostAt)
	m.Lost, m.Granted = max(m.Lost, other.Lost), max(m.Granted, other.Granted)
	return m
}

// learn takes in a loss. All that was seen until then may be forgotten.
func (m *Memory) learn(lostAt int64) {
	if lostAt <= m.LostAt {
		return
	}
	if m.LostAt = lostAt; m.Since <= lostAt {
		m.Lost = max(m.Lost, m.Seen)
	}
}

// Lane is one counter in one store, as one node knows it. Every ID comes through
// it. A new lane has only its Shape and its Memory. It runs one round at a time.
type Lane struct {
	Shape Shape `json:"shape"`
	Memory
	// Drop is the value below which the node must not serve what it holds.
	Drop int64 `json:"drop,omitzero"`
	// Fit tells that the last round ended in Serving or Resting.
	Fit bool `json:"fit,omitzero"`

	phase Phase
	round round
	// floor is the highest that a notice has shown.
	floor int64
	// retired and gone tell how the counter was last seen: deleted or moved, and absent.
	retired, gone bool
	// unclaimed is the end of the last range that the witness missed.
	unclaimed int64
	// Until trustedUntil a strict range needs no stamp: the lane's own last write is as recent as a poll.
	trustedUntil int64
	// lifter has been awaited since liftedAt.
	lifter   string
	liftedAt int64
}

type round struct {
	Request
	stored Stored
	// The range is [from, to). It was taken when the last known loss was lostAt.
	from, to, lostAt int64
	unstamped        bool
	// vouched tells that the witness alone stands for a counter whose store cannot record a loss.
	vouched bool
}

// Begin starts a round. Of now, only Standing and Uptime count.
func (l Lane) Begin(request Request, now Observation) (Lane, Action) {
	wasFit := l.Fit
	l.round, l.Fit = round{Request: request}, false
	if request.Grave > l.floor {
		l.Lost = max(l.Lost, request.Grave)
	}
	l.learn(now.Standing.LostAt)
	var action Action
	switch {
	case l.expired(now):
		action = l.refuse(Expired, true)
	case request.Want > 0 && wasFit && l.Lost == 0 && !now.Standing.Owed:
		action = l.advance(now)
	default: // a read wastes no range of a counter that is unfit
		action = Action{Phase: Reading}
	}
	return l.enter(action)
}

// Step takes in how the last action ended.
func (l Lane) Step(seen Observation) (Lane, Action) {
	l.learn(seen.Standing.LostAt)
	action := l.decide(seen)
	return l.enter(action)
}

func (l Lane) enter(action Action) (Lane, Action) {
	l.phase, l.Fit = action.Phase, action.Phase == Serving || action.Phase == Resting
	if action.Phase == Failing {
		l.trustedUntil = 0
	}
	return l, action
}

func (l *Lane) expired(seen Observation) bool { return l.Day > 0 && l.Day <= seen.Standing.Expired }

func (l *Lane) decide(seen Observation) Action {
	switch {
	case l.expired(seen):
		return l.refuse(Expired, true)
	case l.phase == Burying: // the next round repeats a failure
		return l.refuse(Vanished, true)
	case l.phase == Telling:
		if seen.Outcome == Done {
			l.unclaimed = 0
		}
		return Action{Phase: Resting}
	case seen.Outcome == Failed && l.phase == Posting && l.Lost > 0 && l.round.stored.Rewound > 0:
		return l.refuse(Rewound, true)
	case seen.Outcome == Failed:
		return Action{Phase: Failing}
	case seen.Outcome == Taken:
		return Action{Phase: Repeating}
	case seen.Outcome == Absent:
		return l.miss()
	case l.phase == Stamping:
		return l.stamped(seen)
	case l.phase == Claiming:
		return l.serve(seen.Outcome)
	case l.phase == Asking:
		return l.repair(seen)
	}
	return l.inspect(seen)
}

// inspect judges the counter that a read or a write has shown.
func (l *Lane) inspect(seen Observation) Action {
	stored, written := seen.Stored, l.phase != Reading
	l.round.stored, l.gone = stored, false
	reborn := l.Born != 0 && stored.Born != l.Born
	if !written && l.Lost == 0 && (stored.Floor < l.floor || reborn) {
		return l.confirm()
	}
	if l.learn(stored.After); reborn {
		l.Lost = max(l.Lost, l.Seen, 1)
	}
	l.Born, l.floor, l.Drop = stored.Born, max(l.floor, stored.Floor), max(l.Drop, stored.Floor)
	if l.retired = stored.Retired(); l.retired {
		l.Lost = max(l.Lost, l.Seen, stored.Floor+1) // only a proper reopening has a floor this high
		if stored.Deleted {
			return l.refuse(Deleted, true)
		}
		return l.refuse(Moved, false)
	}
	if stored.Lifter != "" && stored.Next < stored.Floor && stored.Rewound == 0 {
		return l.lift(seen)
	}
	record := seen.Standing.Record
	if l.LostAt > record.LostAt {
		record = Record{LostAt: l.LostAt}
	}
	doubted := seen.Standing.Owed || record.Doubts(stored.Notice, l.Since)
	if !l.round.vouched && (doubted || stored.Rewound > 0 || stored.Floor < l.Lost) {
		return l.recover(seen, doubted)
	}
	l.Lost = 0
	return l.measure(seen)
}

// measure compares the value of a counter that is open with all that was known before the request.
func (l *Lane) measure(seen Observation) Action {
	stored, found := seen.Stored, seen.Stored.Next
	if l.phase == Advancing {
		found = seen.Found
	}
	from, reached := max(found, l.Shape.Start), max(l.Seen, l.round.Witnessed, stored.Floor)
	switch {
	case l.phase == Posting || l.phase == Lifting || stored.Lifter != "" && from < stored.Floor:
		return Action{Phase: Repeating}
	case from >= reached && found >= l.Seen:
	case l.phase == Reading:
		return l.confirm()
	default:
		l.Lost = max(reached, stored.Floor+1) // so that only a later raise counts
		return Action{Phase: Proving}
	}
	l.Seen = stored.Next
	switch margin := seen.Standing.Margin(stored.Notice, l.round.Start, l.Since); {
	case margin > 0: // only now, or the raise could hide a loss
		return l.raise(margin, stored.Next < margin)
	case l.round.Want == 0:
		return l.rest()
	case l.phase == Reading || l.round.to == 0:
		return l.advance(seen)
	case l.Shape.Rank(stored.Next)-l.Shape.Rank(from) < l.round.Least:
		return Action{Phase: Repeating}
	}
	l.round.from, l.round.to = from, stored.Next
	if l.round.unstamped = l.round.Strict && seen.Standing.Sure && seen.Uptime < l.trustedUntil; l.round.unstamped {
		return l.stamped(seen)
	}
	return Action{Phase: Stamping}
}

// confirm has a write decide what a read has suggested. Its one value is a gap.
func (l *Lane) confirm() Action { return Action{Phase: Advancing, Amount: 1} }

func (l *Lane) advance(seen Observation) Action {
	start := max(l.Seen, l.Shape.Start)
	switch {
	case l.Shape.Rank(math.MaxInt64)-l.Shape.Rank(l.Seen) < l.round.Least:
		return l.refuse(Exhausted, false)
	case !seen.Standing.Sure:
		return Action{Phase: Waiting}
	}
	l.round.to, l.round.lostAt = start+min(l.Shape.span(l.round.Want), math.MaxInt64-start), l.LostAt
	return Action{Phase: Advancing, Amount: l.round.to - l.Seen}
}

func (l *Lane) stamped(seen Observation) Action {
	if l.LostAt > l.round.lostAt || seen.Standing.Owed && !l.round.vouched {
		return Action{Phase: Repeating}
	}
	if !l.round.unstamped {
		l.trustedUntil = seen.Uptime + PollEvery
	}
	if l.round.Witness != Done {
		return l.serve(l.round.Witness)
	}
	return Action{Phase: Claiming, Testimony: Testimony{Granted: l.Granted, Seal: l.unclaimed, From: l.round.from, To: l.round.to}}
}

// serve ends a take, given how the witness answered.
func (l *Lane) serve(witness Outcome) Action {
	if witness == Down && l.round.vouched {
		return l.refuse(Rewound, false)
	}
	if l.Granted, l.unclaimed = l.round.to, 0; witness == Down {
		l.unclaimed = l.round.to
	}
	return Action{Phase: Serving, Testimony: Testimony{From: l.round.from, To: l.round.to}, Unstamped: l.round.unstamped}
}

// rest ends a look. The witness hears what it has missed, and what other programs have taken.
func (l *Lane) rest() Action {
	if l.round.Witness == Done && (l.round.Witnessed < l.Seen || l.unclaimed > 0) {
		return Action{Phase: Telling, Testimony: Testimony{Granted: l.Granted, Seal: l.unclaimed, To: l.Seen}}
	}
	return Action{Phase: Resting}
}

// miss deals with a counter that is absent. No node puts it back: Leaf would serve
// from it, and it would be in the way of a backup that is being loaded.
func (l *Lane) miss() Action {
	switch {
	case l.reached() == 0:
		l.gone = false // so that it takes a write again to tell
		return l.refuse(Unknown, false)
	case l.retired: // and then removed by hand
		return l.refuse(Deleted, true)
	case l.phase == Reading && !l.gone:
		return l.confirm()
	}
	if l.gone, l.Lost = true, max(l.Lost, l.Seen); l.Lost > l.round.Grave {
		l.Drop = max(l.Drop, l.Seen)
		return Action{Phase: Burying, Amount: l.Lost, Announce: true}
	}
	return l.refuse(Vanished, true)
}

// refuse ends a round. With drop, the store may give what the node holds to another.
func (l *Lane) refuse(reason Reason, drop bool) Action {
	if drop {
		l.Drop = max(l.Drop, l.Seen)
	}
	return Action{Phase: Refusing, Reason: reason, Amount: l.reached()}
}

func (l *Lane) reached() int64 { return max(l.Seen, l.Lost, l.round.Witnessed, l.round.Recorded) }
