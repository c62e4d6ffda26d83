package protocol

import "cmp"

// Defaults, which nodes and an operator's fence must agree on.
const (
	DefaultMinReservation = 30_000
	DefaultOutageBudget   = 600_000
	DefaultMaxSkew        = 10_000
)

const (
	// MinStep is the least step of the wall clock that is worth following.
	MinStep = 20

	maxHeartbeat = 3000
	// maxRetryPause is well under reaction, so that running nodes reach a store that has come back before a newcomer joins.
	maxRetryPause = 250
	// reaction is how long a node gets for a round.
	reaction = 1000
	// wokenReaction is how long a node gets to connect again, prove a loss and set the
	// fence: 12 round trips of 300 ms.
	wokenReaction = 4000
	// recordsInterval is the longest time between two writes of the name record. In between, the mark of life stands for it.
	recordsInterval = 60_000
	// maxRestartWait is how far a clock may be behind its name record and still be waited for.
	maxRestartWait = 2000
	// maxQueue is how far ahead of the present the generator hands out IDs.
	maxQueue = 5000
)

// Heartbeat is the time from one renewal to the next.
func (c Config) Heartbeat() int64 { return min(maxHeartbeat, c.OutageBudget/4) }

// Patience is how long a newcomer listens. A node that the store cannot wake
// notices a loss only at its next heartbeat.
func (c Config) Patience() int64 {
	if c.Watched {
		return wokenReaction
	}
	return c.freshFor()
}

// freshFor is how old the last write of a healthy node can be.
func (c Config) freshFor() int64 { return c.Heartbeat() + reaction }

// Skew is how far another node's clock may be from this one's.
func (c Config) Skew() int64 { return cmp.Or(c.MaxSkew, DefaultMaxSkew) }

// FenceLength outlasts any reservation that was made before the loss.
func (c Config) FenceLength() int64 { return c.OutageBudget + c.Skew() }

// fenceEnd also outlasts a reservation that was inherited from a node with a longer budget.
func (m *machine) fenceEnd() int64 { return max(m.latest()+m.FenceLength(), m.Reserved.Until) }

// reservation grows with uptime: a crash loop ties up little, and a settled node outlasts a long outage.
func (m *machine) reservation() int64 {
	return min(max(m.seen.Uptime, m.MinReservation), m.OutageBudget)
}

// now is ID time, as it will be after this round's step.
func (m *machine) now() int64 { return m.seen.Now + m.Round.Step }

// latest does not trust ID time alone, which stands still in a suspended machine.
func (m *machine) latest() int64 { return m.seen.Now + max(m.Round.Lead, m.Round.Step) }

// firstSpan is the only place that says where a node may start: after its last
// ID, after the fence, and in the present tick. Claim moves that past the previous owner.
func (m *machine) firstSpan() Span {
	return Span{From: max(m.Floor, m.NotBefore, m.now()-m.Tick+1), Until: m.now() + m.reservation()}
}

// lapsed reports whether another node, whose clock may run ahead, could have
// claimed the worker ID. A node that renews on time has over half its
// reservation left. One that was never confirmed counts as lapsed.
func (m *machine) lapsed() bool {
	return m.UsableUntil == m.Reserved.From || m.latest()+min(m.Skew(), m.reservation()/2) >= m.UsableUntil
}

// fencedOut reports whether the node may have had a successor that the store has forgotten.
func (m *machine) fencedOut() bool { return m.NotBefore > m.UsableUntil && m.lapsed() }

// outside reports whether the cluster has given up the node's worker ID.
func (m *machine) outside() bool { return !m.Pool.contains(m.Worker) }

// barred says why the node must give up its worker ID, or is empty. Once a reservation
// outside the range has lapsed, the worker ID may be another cluster's. One
// that began there after the resize was claimed from a store that had lost data.
func (m *machine) barred() Reason {
	switch {
	case m.fencedOut():
		return Fenced
	case m.outside() && (m.lapsed() || m.Reserved.From > m.Pool.ResizedAt+m.Skew()):
		return OutOfRange
	default:
		return ""
	}
}

// mayMove judges the second claim by what the node has read since it was written.
func (m *machine) mayMove() bool {
	return m.Moving() && m.Pool.contains(m.Round.NextWorker) && m.NotBefore <= m.Round.Next.From
}

// sure reports whether any loss that other nodes know of has had time to become a fence.
func (m *machine) sure() bool { return m.Round.Listened || m.seen.Uptime >= m.SureFrom }

// fenced reports whether the fence is in force.
func (m *machine) fenced() bool { return m.now() < m.NotBefore }

// freshMarks is the span in which a mark shows that the store has kept its writes until just now.
func (m *machine) freshMarks() Span {
	return Span{From: m.latest() - m.freshFor(), Until: m.latest() + reaction}
}

// exposed is the span in which a node that took this worker ID after a loss may
// have stamped the same IDs. The record was still this node's at its last renewal.
func (m *machine) exposed() Span {
	if !m.Held() {
		return Span{}
	}
	from := max(m.Reserved.From, m.RenewedAt-m.Skew())
	return Span{From: from, Until: max(from, min(m.UsableUntil, m.seen.Now+maxQueue))}
}

// storeAgrees compares ID time, moved on by step, with the store's clock, which
// was read at some moment between the question and the answer.
func (m *machine) storeAgrees(step int64) bool {
	storeTime := m.seen.StoreTime
	return m.MaxSkew == 0 || storeTime == 0 ||
		m.AskedAt+step-m.MaxSkew <= storeTime && storeTime <= m.seen.Now+step+m.MaxSkew
}
