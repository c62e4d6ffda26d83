package protocol

// Start returns a new node's state, and its first action.
func Start(config Config) (State, Action) {
	return State{Config: config, Phase: Reading}, Action{Phase: Reading}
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
		if m.Phase == Claiming && m.Held() {
			return m.rest(CannotMove)
		}
		return m.refuse(StoreRefused)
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
		return m.beginRound()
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
	default:
		return Action{Phase: Releasing, Span: Span{From: m.Floor}}
	}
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
		m.Floor = m.seen.Recorded + 1
	}
	if m.Held() && !m.Shaken && !m.FenceOwed && !m.lapsed() && !m.outside() && m.NotBefore <= m.UsableUntil && m.seen.WallLead < MinStep {
		return m.renew() // nothing calls for a second opinion on the time
	}
	return Action{Phase: Timing}
}

func (m *machine) noteCluster() {
	m.NotBefore, m.Workers, m.ResizedAt = m.seen.NotBefore, m.seen.Range, m.seen.ResizedAt
}

// meetNoCluster lets a member put the cluster back before a newcomer creates another.
func (m *machine) meetNoCluster() Action {
	switch {
	case m.Member():
		return Action{Phase: Creating, Span: Span{Until: max(m.NotBefore, m.latest()+m.fenceLength())}}
	case m.Roster && !m.Round.Listened:
		return m.listen()
	case m.NoCreate:
		return m.refuse(NoCluster)
	default:
		return Action{Phase: Creating}
	}
}

// meetOtherCluster stops at once: the new cluster knows nothing of this node's span.
func (m *machine) meetOtherCluster() Action {
	if !m.Held() {
		return m.refuse(OtherCluster)
	}
	m.reportLoss()
	return Action{Phase: Stopping, Reason: OtherCluster}
}

func (m *machine) afterCreating() Action {
	if m.seen.Outcome == Done && m.Member() {
		m.proveLoss()
	}
	return Action{Phase: Reading}
}

func (m *machine) afterTiming() Action {
	if !m.Member() && !m.storeAgrees(0) {
		return m.refuse(ClockSkew)
	}
	// ID time follows the wall clock only if the store's agrees, so that one wrong host spoils no record.
	m.Round.Step, m.StepDoubted = 0, false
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
	case m.Held() && m.barred() != "":
		return Action{Phase: Stopping, Reason: m.barred()}
	case m.Held():
		return m.renew()
	case m.now() < m.NotBefore:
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

func (m *machine) claim(scatter bool) Action {
	return Action{Phase: Claiming, Span: m.firstSpan(), Now: m.now(), Alive: m.now(), Scatter: scatter}
}

func (m *machine) afterClaiming() Action {
	if m.Held() {
		m.Round.Next, m.Round.NextWorker = m.seen.Span, m.seen.Worker
		return Action{Phase: Reading}
	}
	m.Reserved, m.Worker, m.UsableUntil = m.seen.Span, m.seen.Worker, m.seen.From
	m.RenewedAt, m.SureFrom = m.AskedAt+m.Round.Step, 0
	return Action{Phase: Confirming}
}

// renew writes at once even when the node is unsure, since only a write can prove a loss.
func (m *machine) renew() Action {
	if m.latest()-m.RenewedAt > m.freshFor() && !m.Round.Listened {
		m.SureFrom = m.seen.Uptime + m.Patience()
	}
	action := Action{Phase: Renewing, Span: Span{Until: m.now() + m.reservation()}}
	if m.sure() {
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
	switch {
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

func (m *machine) proveLoss() {
	m.FenceOwed = true
	m.reportLoss()
}

func (m *machine) reportLoss() {
	if !m.LossCounted {
		m.Losses, m.LossCounted, m.loss = m.Losses+1, true, new(m.exposed())
	}
}

func (m *machine) fence() Action {
	return Action{Phase: Fencing, Now: m.latest(), Length: m.fenceLength()}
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
	m.Joined, m.UsableUntil = true, m.Reserved.Until
	m.Shaken, m.LossCounted = false, false
	return Action{Phase: Issuing, Span: m.Reserved, Length: m.Round.Step}
}

func (m *machine) afterIssuing() Action {
	m.Round = Round{BeganAt: m.Round.BeganAt}
	if m.outside() && m.sure() && m.now() >= m.NotBefore {
		return m.claimToMove()
	}
	return m.rest("")
}

func (m *machine) rest(reason Reason) Action {
	return Action{Phase: Resting, Length: max(0, m.Round.BeganAt+m.Heartbeat()-m.seen.Uptime), Watch: m.Watched, Reason: reason}
}

// claimToMove reserves no less than the node has, so the new span cannot lapse before the old one.
func (m *machine) claimToMove() Action {
	span := m.firstSpan()
	span.Until = max(span.Until, m.UsableUntil)
	return Action{Phase: Claiming, Span: span, Now: m.now()}
}

func (m *machine) move() Action {
	m.Reserved, m.Worker = m.Round.Next, m.Round.NextWorker
	action := m.issue()
	action.Move = true
	return action
}

// afterStopping is where the node learns its last ID: a release, or the next claim, must come after it.
func (m *machine) afterStopping() Action {
	m.Floor = max(m.Floor, m.seen.UnusedFrom)
	if !m.Closing {
		m.Reserved, m.UsableUntil, m.RenewedAt = Span{}, 0, 0
	}
	return m.beginRound()
}

func (m *machine) retry() Action {
	m.Shaken = true
	return Action{Phase: Resting, Length: min(maxRetryPause, m.Heartbeat()), Reason: StoreFailed}
}

// refuse ends a join or a close. A member keeps trying, since the cause may go away.
func (m *machine) refuse(reason Reason) Action {
	if !m.Joined || m.Closing {
		return Action{Phase: Ended, Reason: reason}
	}
	m.Shaken = true
	return Action{Phase: Resting, Length: m.Heartbeat(), Reason: reason}
}
