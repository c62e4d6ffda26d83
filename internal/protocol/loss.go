package protocol

func (m *machine) meetNoCluster() Action {
	if m.NoCreate && !m.Member() && (m.Round.Listened || !m.Roster) {
		return m.refuse(NoCluster)
	}
	return m.create()
}

// create lets a member put the cluster back, with a fence, before a newcomer writes one with none.
func (m *machine) create() Action {
	switch {
	case m.Member():
		return Action{Phase: Creating, Span: Span{Until: max(m.NotBefore, m.fenceEnd())}}
	case m.Roster && !m.Round.Listened:
		return m.listen()
	default:
		return Action{Phase: Creating}
	}
}

func (m *machine) afterCreating() Action {
	if m.seen.Outcome == Done && m.Member() {
		m.proveLoss()
	}
	return Action{Phase: Reading}
}

// meetOtherCluster stops at once: the new cluster knows nothing of this node's reservation.
func (m *machine) meetOtherCluster() Action {
	switch {
	case m.Held():
		m.LostWrite = m.RenewedAt
		m.countLoss()
		return Action{Phase: Stopping, Reason: OtherCluster}
	case m.LostWrite != 0:
		return m.report()
	default:
		return m.refuse(OtherCluster)
	}
}

// afterMending sets no fence, which would keep a whole fleet out after a power cut.
func (m *machine) afterMending() Action {
	if m.seen.Outcome == Repaired {
		m.Unchecked, m.Mended, m.LostWrite = false, true, m.RenewedAt
		m.countLoss()
		return m.report()
	}
	return m.seek()
}

func (m *machine) proveLoss() {
	m.FenceOwed, m.LostWrite = true, m.RenewedAt
	m.countLoss()
}

func (m *machine) countLoss() {
	if !m.LossCounted {
		m.Losses, m.LossCounted, m.loss = m.Losses+1, true, new(m.exposed())
	}
}

func (m *machine) fence() Action { return Action{Phase: Fencing, Span: Span{Until: m.fenceEnd()}} }

func (m *machine) report() Action {
	return Action{Phase: Reporting, Span: Span{From: m.LostWrite}, Now: m.latest()}
}

// afterReporting takes a refusal for the end too, since a node may have no rights on the counters.
func (m *machine) afterReporting() Action {
	m.LostWrite = 0
	switch {
	case m.Closing:
		return m.release()
	case m.Round.Ending:
		return m.endRound()
	case !m.Member():
		return Action{Phase: Reading} // for a mended name record, and with no second listening
	default:
		return m.beginRound()
	}
}

// afterDisowning stops a node that can neither put back its reservation nor
// set a fence. First it gives the other nodes a moment to do so.
func (m *machine) afterDisowning() Action {
	switch covered := m.Phase == Renewing && m.NotBefore >= m.UsableUntil; {
	case covered || !m.Held() || !m.Joined:
		return m.refuse(StoreRefused)
	case m.Disowned:
		return Action{Phase: Stopping, Reason: LockedOut}
	default:
		m.Disowned, m.Shaken = true, true
		return Action{Phase: Resting, Length: reaction, Reason: StoreRefused}
	}
}
