package counter

// recover deals with a counter that may have lost writes. If the witness can
// know how far it came, it is asked. Otherwise the node marks the counter.
func (l *Lane) recover(seen Observation, doubted bool) Action {
	stored := l.round.stored
	l.Lost = max(l.Lost, l.Seen, stored.Rewound)
	if stored.Rewound == 0 && !seen.Standing.Blind {
		switch {
		case l.round.Witness == Done: // a write, since a read of the ledger may be stale
			// It tells nothing: after a lost reply, the next answer would look complete.
			return Action{Phase: Asking}
		case l.round.Witness == Down && l.unclaimed == 0:
			return l.refuse(Rewound, false)
		}
	}
	if l.Lost <= max(stored.Rewound, stored.Floor) {
		return l.refuse(Rewound, true)
	}
	// The write depends on the notice that was read, so a node that pauses here cannot undo a raise.
	l.Drop, l.round.stored.Rewound = max(l.Drop, l.Seen), l.Lost
	return Action{Phase: Posting, Notice: l.round.stored.Notice, Announce: !doubted}
}

// repair raises the counter to where the witness saw it.
func (l *Lane) repair(seen Observation) Action {
	stored, target := l.round.stored, max(seen.Witnessed, l.Lost)
	switch {
	case seen.Outcome == Down:
		return l.refuse(Rewound, false)
	case seen.Witnessed < l.Granted: // it may lack the ranges of other nodes too
		return Action{Phase: Proving, Blind: true}
	case !seen.Standing.Sure || seen.Standing.Blind:
		return Action{Phase: Waiting}
	case !seen.Standing.Owed:
		return l.raise(max(target, stored.Next, stored.Floor+1), true)
	}
	// The store cannot keep a notice, like a table of Leaf's with no description.
	if l.round.vouched = true; stored.Next < target {
		return Action{Phase: Lifting, Amount: target - stored.Next}
	}
	return Action{Phase: Reading}
}

// raise is the one way in which a node raises a counter. The notice comes first, and chooses who moves it.
func (l *Lane) raise(to int64, moves bool) Action {
	notice := Notice{Floor: to, After: l.LostAt}
	if moves {
		notice.Lifter = l.round.Token
	}
	return Action{Phase: Posting, Notice: notice}
}

// lift moves the counter up to its floor if this node's notice was stored, and otherwise waits for the lifter.
func (l *Lane) lift(seen Observation) Action {
	stored := seen.Stored
	switch {
	case stored.Lifter == l.round.Token:
		return Action{Phase: Lifting, Amount: stored.Floor - stored.Next}
	case stored.Lifter != l.lifter:
		l.lifter, l.liftedAt = stored.Lifter, seen.Uptime
	case seen.Uptime-l.liftedAt >= liftPatience:
		stored.Lifter = l.round.Token
		return Action{Phase: Posting, Notice: stored.Notice}
	}
	return Action{Phase: Waiting}
}
