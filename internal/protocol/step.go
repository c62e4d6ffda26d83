package protocol

// Start returns the state of a node that remembers nothing, and its first action.
func Start(config Config) (State, Action) { return Restart(config, Past{}) }

// Restart is Start after the journal was read. The state is Held if
// the node inherits: its ID time must then start no later than past.Line, and its IDs at Floor.
func Restart(config Config, past Past) (State, Action) {
	state := State{Config: config, Phase: Reading, RenewedAt: past.RenewedAt}
	floor := max(past.Floor, past.Line+1, past.From)
	if past.Offered && floor < past.Until && floor <= past.Wall+maxRestartWait {
		state.Reserved, state.Worker, state.UsableUntil = past.Span, past.Worker, past.Until
		state.Floor, state.Heir, state.Shaken = floor, true, true
	}
	state.Unchecked = past != Past{} && !state.Heir
	return state, Action{Phase: Reading}
}

// Step takes the outcome of the last action, and returns the next state and action.
func Step(state State, seen Observation) (State, Action) {
	m := machine{State: state, seen: seen}
	action := m.next()
	action.Loss = m.loss
	m.Phase, m.AskedAt = action.Phase, seen.Now
	return m.State, action
}

// machine is one step under way.
type machine struct {
	State
	seen Observation
	loss *Span
}

func (m *machine) next() Action {
	switch m.seen.Outcome {
	case CloseAsked:
		m.Closing = true
		return Action{Phase: Stopping}
	case Failed:
		return m.retry()
	case Refused:
		return m.afterRefusal()
	case Disowned:
		return m.afterDisowning()
	case Older:
		return m.create()
	case Different:
		return m.meetOtherCluster()
	}
	switch m.Phase {
	case Reading:
		return m.afterReading()
	case Creating:
		return m.afterCreating()
	case Timing:
		return m.afterTiming()
	case Mending:
		return m.afterMending()
	case Looking:
		return m.afterLooking()
	case Listening:
		m.Round.Listened = true
		return Action{Phase: Reading}
	case Claiming:
		return m.afterClaiming()
	case Renewing:
		return m.afterRenewing()
	case Fencing:
		m.NotBefore, m.FenceOwed = m.seen.NotBefore, false
		return m.report()
	case Reporting:
		return m.afterReporting()
	case Confirming:
		return m.afterConfirming()
	case Issuing:
		return m.afterIssuing()
	case Resting:
		m.Shaken = m.Shaken || m.seen.Outcome == Woken
		return m.beginRound()
	case Stopping:
		return m.afterStopping()
	default:
		return Action{Phase: Ended}
	}
}

func (m *machine) beginRound() Action {
	m.Round = Round{BeganAt: m.seen.Uptime}
	switch {
	case !m.Closing:
		return Action{Phase: Reading}
	case m.FenceOwed:
		return m.fence()
	case m.LostWrite != 0:
		return m.report()
	default:
		return m.release()
	}
}

func (m *machine) release() Action {
	return Action{Phase: Releasing, Span: Span{From: m.Floor}, Keep: m.Heir}
}

func (m *machine) afterReading() Action {
	if m.seen.Outcome == Absent {
		return m.meetNoCluster()
	}
	m.Tick = m.seen.Tick
	m.noteCluster()
	if !m.Member() {
		if m.seen.Recorded-m.seen.Now > maxRestartWait {
			return m.refuse(ClockBehind)
		}
		m.Floor = max(m.Floor, m.seen.Recorded+1)
	}
	if m.Held() && !m.Shaken && !m.FenceOwed && !m.lapsed() && !m.outside() && !m.fenced() && m.seen.WallLead < MinStep {
		return m.renew() // nothing calls for a second opinion on the time
	}
	return Action{Phase: Timing}
}

func (m *machine) noteCluster() {
	m.NotBefore, m.Pool = m.seen.NotBefore, m.seen.Pool
}

func (m *machine) afterTiming() Action {
	if !m.Member() && !m.storeAgrees(0) {
		return m.refuse(ClockSkew)
	}
	// ID time follows the wall clock only if the store's agrees, so that one wrong host spoils no record.
	m.Round.Step, m.Round.Timed, m.StepDoubted = 0, true, false
	if lead := m.seen.WallLead; lead >= MinStep {
		if m.StepDoubted = !m.storeAgrees(lead); !m.StepDoubted {
			m.Round.Step = lead
		}
	}
	if m.seen.StoreTime != 0 {
		m.Round.Lead = max(0, m.seen.StoreTime-m.seen.Now)
	}
	switch {
	case m.FenceOwed:
		return m.fence()
	case m.Held():
		return m.renewUnlessBarred()
	case m.Unchecked:
		return Action{Phase: Mending}
	case m.LostWrite != 0:
		return m.report()
	default:
		return m.seek()
	}
}

func (m *machine) seek() Action {
	switch {
	case m.fenced():
		return m.refuse(Fenced)
	case m.Roster:
		return m.look()
	default:
		return m.claim(false)
	}
}

func (m *machine) look() Action { return Action{Phase: Looking, Span: m.freshMarks()} }

func (m *machine) listen() Action { return Action{Phase: Listening, Length: m.Patience()} }

func (m *machine) afterLooking() Action {
	silent := m.seen.Outcome == Absent
	switch {
	case silent && !m.Round.Listened:
		return m.listen()
	case m.Held():
		return Action{Phase: Confirming}
	default:
		return m.claim(silent)
	}
}

// claim starts no earlier than the store's time in a silent cluster, whose forgotten IDs may reach that far.
func (m *machine) claim(silent bool) Action {
	span := m.firstSpan()
	if silent && m.MaxSkew != 0 && !m.Joined {
		span.From = max(span.From, m.latest())
	}
	return Action{Phase: Claiming, Span: span, Now: m.now(), Alive: m.now(), Scatter: silent, Prefer: m.Mended && !m.Joined}
}

func (m *machine) afterClaiming() Action {
	if m.Held() {
		m.Round.Next, m.Round.NextWorker = m.seen.Span, m.seen.Worker
		return Action{Phase: Reading}
	}
	m.Reserved, m.Worker, m.UsableUntil = m.seen.Span, m.seen.Worker, m.seen.From
	m.RenewedAt, m.SureFrom, m.Unchecked = m.AskedAt+m.Round.Step, 0, false
	return Action{Phase: Confirming}
}

func (m *machine) renewUnlessBarred() Action {
	if reason := m.barred(); reason != "" {
		return Action{Phase: Stopping, Reason: reason}
	}
	return m.renew()
}

// renew writes at once even when the node is unsure, since only a write can
// prove a loss. It always asks for more, or the loss of that write would not show.
func (m *machine) renew() Action {
	if m.latest()-m.RenewedAt > m.freshFor() && !m.Round.Listened {
		m.SureFrom = m.seen.Uptime + m.Patience()
	}
	action := Action{Phase: Renewing, Span: Span{Until: max(m.now()+m.reservation(), m.Reserved.Until+1)}}
	if m.Round.Marked = m.sure() && !m.FenceOwed; m.Round.Marked {
		action.Alive = m.now()
	}
	return action
}

func (m *machine) afterRenewing() Action {
	if m.seen.Outcome == Taken {
		// A successor starts where the stored reservation ends, so this one was not stored.
		if m.seen.From < m.Reserved.Until {
			m.proveLoss()
			m.loss = new(m.exposed())
		}
		return Action{Phase: Stopping, Reason: WorkerLost}
	}
	if m.seen.Outcome == Repaired {
		m.proveLoss()
	}
	m.Reserved, m.RenewedAt = m.seen.Span, m.AskedAt+m.Round.Step
	m.Disowned = false
	switch {
	case m.FenceOwed && !m.Round.Timed:
		return Action{Phase: Timing}
	case m.FenceOwed:
		return m.fence()
	case !m.lapsed() && m.mayMove():
		return m.move()
	case !m.lapsed():
		return m.issue()
	case m.Roster && !m.sure():
		return m.look()
	default:
		return Action{Phase: Confirming}
	}
}

func (m *machine) afterConfirming() Action {
	if m.seen.Outcome == Absent {
		return m.meetNoCluster()
	}
	if m.noteCluster(); m.barred() != "" {
		return Action{Phase: Stopping, Reason: m.barred()}
	}
	return m.issue()
}

func (m *machine) issue() Action {
	records := m.Shaken || !m.Round.Marked || m.seen.Uptime >= m.RecordsDue
	if records {
		m.RecordsDue = m.seen.Uptime + recordsInterval
	}
	m.Joined, m.Heir, m.UsableUntil = true, false, m.Reserved.Until
	m.Shaken, m.LossCounted = false, false
	return Action{Phase: Issuing, Span: m.Reserved, Length: m.Round.Step, Records: records}
}

func (m *machine) afterIssuing() Action {
	m.Round = Round{BeganAt: m.Round.BeganAt}
	switch {
	case m.Shaken: // an heir without its store
		return m.beginRound()
	case m.LostWrite != 0:
		m.Round.Ending = true
		return m.report()
	default:
		return m.endRound()
	}
}

func (m *machine) endRound() Action {
	if m.outside() && m.sure() && !m.fenced() {
		return m.claimToMove()
	}
	return m.rest("")
}

func (m *machine) rest(reason Reason) Action {
	return Action{Phase: Resting, Length: max(0, m.Round.BeganAt+m.Heartbeat()-m.seen.Uptime), Watch: m.Watched, Reason: reason}
}

// claimToMove reserves no less than the node has, so the new reservation cannot lapse before the old one.
func (m *machine) claimToMove() Action {
	span := m.firstSpan()
	span.Until = max(span.Until, m.UsableUntil)
	return Action{Phase: Claiming, Span: span, Now: m.now()}
}

func (m *machine) move() Action {
	m.Reserved, m.Worker = m.Round.Next, m.Round.NextWorker
	action := m.issue()
	action.Move, action.Records = true, true
	return action
}

// afterStopping is where the node learns its last ID: a release, or the next claim, must come after it.
func (m *machine) afterStopping() Action {
	m.Floor = max(m.Floor, m.seen.UnusedFrom)
	if !m.Closing {
		m.Reserved, m.UsableUntil, m.Heir, m.Disowned = Span{}, 0, false, false
	}
	return m.beginRound()
}

// retry lets an heir issue without the store, as the last holder would have.
func (m *machine) retry() Action {
	m.Shaken = true
	if m.Heir && !m.Closing && m.seen.Now < m.UsableUntil {
		m.Joined, m.Heir = true, false
		return Action{Phase: Issuing, Span: Span{From: m.Reserved.From, Until: m.UsableUntil}, Reason: StoreFailed}
	}
	return Action{Phase: Resting, Length: min(maxRetryPause, m.Heartbeat()), Reason: StoreFailed}
}

func (m *machine) afterRefusal() Action {
	switch {
	case m.Phase == Mending:
		return m.afterMending()
	case m.Phase == Reporting:
		return m.afterReporting()
	case m.Phase == Claiming && m.Held():
		return m.rest(CannotMove)
	case m.Phase == Timing && m.Held(): // only renewing shows whose the worker ID is
		m.Round.Timed = true
		return m.renewUnlessBarred()
	default:
		return m.refuse(StoreRefused)
	}
}

// refuse ends a join or a close. A member keeps trying, since the cause may go away.
func (m *machine) refuse(reason Reason) Action {
	if !m.Joined || m.Closing {
		return Action{Phase: Ended, Reason: reason}
	}
	m.Shaken = true
	return Action{Phase: Resting, Length: m.Heartbeat(), Reason: reason}
}
