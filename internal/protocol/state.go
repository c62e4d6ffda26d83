package protocol

// Phase names a state of the machine by the one action that the node performs in it.
type Phase string

// The phases, in the order of a round. A round starts at Reading. A settled
// node's round is Reading, Renewing, Issuing, Resting.
const (
	// Reading reads the cluster's record and, before the first claim, the node's name record.
	Reading Phase = "reading"
	// Creating writes the cluster's record if it is absent, fenced until Action.Until.
	Creating Phase = "creating"
	// Timing reads the store's clock, if it has one. On ZooKeeper it also replaces the seal.
	Timing Phase = "timing"
	// Mending puts back the journal's worker record and name record, if the store's are older.
	Mending Phase = "mending"
	// Looking searches for a worker record marked alive from Action.From to Action.Until.
	Looking Phase = "looking"
	// Listening waits for Action.Length, in which running nodes can set a fence.
	Listening Phase = "listening"
	// Claiming takes a worker ID that is free at Action.Now, from Action.From to Action.Until.
	Claiming Phase = "claiming"
	// Renewing moves the end of the reservation to Action.Until.
	Renewing Phase = "renewing"
	// Fencing bars claims until Action.Until.
	Fencing Phase = "fencing"
	// Reporting puts back the ACL, and tells the counters at Action.Now that the store lacks a write made at Action.From.
	Reporting Phase = "reporting"
	// Confirming reads the cluster's record again.
	Confirming Phase = "confirming"
	// Issuing lets callers use Action.From to Action.Until, and then moves ID time on by Action.Length.
	// With Action.Move, that is the second reservation, which is used only after the node's last ID.
	Issuing Phase = "issuing"
	// Resting waits for Action.Length.
	Resting Phase = "resting"
	// Stopping stops issuing with the present worker ID, for good.
	Stopping Phase = "stopping"
	// Releasing frees the worker ID from Action.From on.
	Releasing Phase = "releasing"
	// Ended is final: the node has closed, or was refused before it had joined.
	Ended Phase = "ended"
)

// Config is what stays fixed through a node's life.
type Config struct {
	// MinReservation and OutageBudget are the least and the most that the node reserves ahead.
	MinReservation int64 `json:"minReservation"`
	OutageBudget   int64 `json:"outageBudget"`
	// MaxSkew is how far the node's clock may be from the store's; 0 turns the check off.
	MaxSkew int64 `json:"maxSkew,omitzero"`
	// NoCreate forbids a newcomer to create the cluster.
	NoCreate bool `json:"noCreate,omitzero"`
	// Roster is set if there may be running nodes to listen for: on every store but a state directory.
	Roster bool `json:"roster,omitzero"`
	// Watched is set if the store wakes a resting node whose session or record is gone.
	Watched bool `json:"watched,omitzero"`
}

// Span is the time from From up to, but not including, Until.
type Span struct {
	From  int64 `json:"from,omitzero"`
	Until int64 `json:"until,omitzero"`
}

// Contains reports whether moment lies in the span.
func (s Span) Contains(moment int64) bool { return s.From <= moment && moment < s.Until }

// Range is the worker IDs from First to Last, both included.
type Range struct {
	First int `json:"first,omitzero"`
	Last  int `json:"last,omitzero"`
}

func (r Range) contains(worker int) bool { return r.First <= worker && worker <= r.Last }

// Past is what a node's journal says at its start. It is zero without one.
type Past struct {
	// Span and Worker are the last holder's reservation, which it last wrote at RenewedAt.
	Span
	Worker    int   `json:"worker,omitzero"`
	RenewedAt int64 `json:"renewedAt,omitzero"`
	// Offered is set for a strict hand-over that fits the node's options. Only then do the rest count.
	Offered bool `json:"offered,omitzero"`
	// Line is the latest that the last holder's ID time can be by now, and Wall is the wall clock.
	Line int64 `json:"line,omitzero"`
	Wall int64 `json:"wall,omitzero"`
	// Floor is the last holder's.
	Floor int64 `json:"floor,omitzero"`
}

// State is all that a node remembers. It is a plain value.
type State struct {
	Config
	Phase Phase
	// Joined is set once the node has issued, and Closing once it is asked to close.
	Joined, Closing bool
	// Heir is set while the node has inherited its reservation, and has not yet issued.
	Heir bool
	// Unchecked makes each round compare the store with the journal. Only a write ends that, since the
	// server that answers may have data that the others have lost. Mended is set if the store was behind.
	Unchecked, Mended bool

	// Reserved is the reservation that the store has acknowledged, or zero with no worker ID.
	Reserved Span
	// Worker is the worker ID that it belongs to.
	Worker int
	// UsableUntil is how much of it callers may use. The rest awaits confirming.
	UsableUntil int64
	// RenewedAt is when the last acknowledged write of the reservation was asked for.
	RenewedAt int64
	// Floor is later than the node's last ID under earlier reservations, and than its name record.
	Floor int64

	// Tick is the layout's unit of time, and NotBefore the fence. They are as last read, like Pool.
	Tick, NotBefore int64
	Pool            Pool
	// RecordsDue is the uptime from which a heartbeat writes the name record again.
	RecordsDue int64
	// SureFrom is the uptime from which the node, back after a silence, trusts the store again.
	SureFrom int64
	// Shaken is set from a failure or a lost session to the next renewal.
	Shaken bool
	// Disowned is set from that outcome to the next renewal.
	Disowned bool
	// StepDoubted is set while the wall clock is ahead and the store's does not agree.
	StepDoubted bool

	// Losses counts the times that the store was proved to have lost data.
	Losses int
	// LossCounted is set from a proof to the next renewal, so that one loss counts once.
	LossCounted bool
	// FenceOwed is set from a proof until the fence is stored.
	FenceOwed bool
	// LostWrite is the time of a write that the store was proved to lack, until that is reported.
	LostWrite int64

	// AskedAt is ID time when the action under way was asked for.
	AskedAt int64
	Round   Round
}

// Round is what holds only until the node next rests.
type Round struct {
	// BeganAt is an uptime.
	BeganAt int64
	// Lead is how far the store's clock is ahead of ID time.
	Lead int64
	// Step is the forward step of the wall clock that ID time is about to follow.
	Step int64
	// Listened is set once running nodes have had their time to set a fence.
	Listened bool
	// Timed and Marked are set once the round has read the store's clock, and has asked for a mark of life.
	Timed, Marked bool
	// Ending is set while a report is all that is left of the round.
	Ending bool
	// Next is the reservation of NextWorker, which the node has claimed in order to move to it.
	Next       Span
	NextWorker int
}

// Held reports whether the node has a worker ID.
func (s State) Held() bool { return s.Reserved != Span{} }

// Moving reports whether the node holds a second worker ID, which it may yet move to.
func (s State) Moving() bool { return s.Round.Next != Span{} }

// Member reports whether the node is past its first claim.
func (s State) Member() bool { return s.Joined || s.Held() }
