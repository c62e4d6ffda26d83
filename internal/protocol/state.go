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
	// Timing reads the store's clock, if it has one.
	Timing Phase = "timing"
	// Looking searches for a worker record marked alive from Action.From to Action.Until.
	Looking Phase = "looking"
	// Listening waits for Action.Length, in which running nodes can set a fence.
	Listening Phase = "listening"
	// Claiming takes a worker ID that is free at Action.Now, from Action.From to Action.Until.
	Claiming Phase = "claiming"
	// Renewing moves the end of the reservation to Action.Until.
	Renewing Phase = "renewing"
	// Fencing bars claims for Action.Length, from Action.Now or the store's time if that is later.
	Fencing Phase = "fencing"
	// Confirming reads the cluster's record again.
	Confirming Phase = "confirming"
	// Issuing lets callers use Action.From to Action.Until, and then moves ID time on by Action.Length.
	// With Action.Move, that span is the last claim's, and is used only after the node's last ID.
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
	// Roster is set if the store lists live members. Without that there is no one to listen for.
	Roster bool `json:"roster,omitzero"`
	// Watched is set if the store wakes a resting node whose session or record is gone.
	Watched bool `json:"watched,omitzero"`
}

// Span is the time from From up to, but not including, Until.
type Span struct {
	From  int64 `json:"from,omitzero"`
	Until int64 `json:"until,omitzero"`
}

// Range is the worker IDs from First to Last, both included.
type Range struct {
	First int `json:"first,omitzero"`
	Last  int `json:"last,omitzero"`
}

func (r Range) contains(worker int) bool { return r.First <= worker && worker <= r.Last }

// State is all that a node remembers. It is a plain value.
type State struct {
	Config
	Phase Phase
	// Joined is set once the node has issued, and Closing once it is asked to close.
	Joined, Closing bool

	// Reserved is the span that the store has acknowledged, or zero with no worker ID.
	Reserved Span
	// Worker is the worker ID that it belongs to.
	Worker int
	// UsableUntil is how much of it callers may use. The rest awaits confirming.
	UsableUntil int64
	// RenewedAt is when the last acknowledged write of the reservation was asked for.
	RenewedAt int64
	// Floor is later than the node's last ID under earlier claims, and than its name record.
	Floor int64

	// Tick is the layout's unit of time, and NotBefore the fence, as last read.
	Tick, NotBefore int64
	// Workers is the cluster's range, and ResizedAt the time of its last change, as last read.
	Workers   Range
	ResizedAt int64
	// SureFrom is the uptime from which the node, back after a silence, trusts the store again.
	SureFrom int64
	// Shaken is set from a failure or a lost session to the next renewal.
	Shaken bool
	// StepDoubted is set while the wall clock is ahead and the store's does not agree.
	StepDoubted bool

	// Losses counts the times that the store was proved to have lost data.
	Losses int
	// LossCounted is set from a proof to the next renewal, so that one loss counts once.
	LossCounted bool
	// FenceOwed is set from a proof until the fence is stored.
	FenceOwed bool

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
	// Next is the span of NextWorker, which the node has claimed in order to move to it.
	Next       Span
	NextWorker int
}

// Held reports whether the node has a worker ID.
func (s State) Held() bool { return s.Reserved != Span{} }

// Moving reports whether the node holds a second worker ID, which it may yet move to.
func (s State) Moving() bool { return s.Round.Next != Span{} }

// Member reports whether the node is past its first claim.
func (s State) Member() bool { return s.Joined || s.Held() }
