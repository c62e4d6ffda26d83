package protocol

// Action is what the node must do next. Its Phase says which other fields count.
type Action struct {
	Phase Phase `json:"phase"`
	Span
	Now    int64 `json:"now,omitzero"`
	Length int64 `json:"length,omitzero"`
	// Alive is the mark for the record that Claiming or Renewing writes, or 0 for none.
	Alive int64 `json:"alive,omitzero"`
	// Scatter tells Claiming to start from a random worker ID, as the store may have lost the usual one's record.
	Scatter bool `json:"scatter,omitzero"`
	// Prefer tells Claiming to try the journal's worker ID first.
	Prefer bool `json:"prefer,omitzero"`
	// Records tells Issuing to write the name record and to check the member too.
	Records bool `json:"records,omitzero"`
	// Keep tells Releasing to leave the reservation to the next heir.
	Keep bool `json:"keep,omitzero"`
	// Watch tells Resting to end early if the session or the worker record goes.
	Watch bool `json:"watch,omitzero"`
	// Move tells Issuing to change to the worker ID that was claimed last, and to free the former one.
	Move bool `json:"move,omitzero"`
	// Reason says why the node is not renewing or joining.
	Reason Reason `json:"reason,omitzero"`
	// Loss reports that the store has lost data. It is the span in which this node's IDs may have met another's.
	Loss *Span `json:"loss,omitempty"`
}

// Reason is why a node cannot go on.
type Reason string

// The reasons.
const (
	// StoreFailed and StoreRefused pass on the error of the last action.
	StoreFailed  Reason = "storeFailed"
	StoreRefused Reason = "storeRefused"
	NoCluster    Reason = "noCluster"
	OtherCluster Reason = "otherCluster"
	Fenced       Reason = "fenced"
	ClockBehind  Reason = "clockBehind"
	ClockSkew    Reason = "clockSkew"
	WorkerLost   Reason = "workerLost"
	// LockedOut stops a reservation that the store has forgotten, and does not let the node put back.
	LockedOut Reason = "lockedOut"
	// OutOfRange stops a reservation whose worker ID may be another cluster's by now.
	OutOfRange Reason = "outOfRange"
	// CannotMove passes on why no worker ID inside the range could be claimed. The node issues on.
	CannotMove Reason = "cannotMove"
)

// Outcome is how an action ended.
type Outcome string

// The outcomes.
const (
	Done Outcome = "done"
	// Failed is worth another try. A write that failed may have happened.
	Failed Outcome = "failed"
	// Refused is not cured by trying again at once: a full cluster, bad credentials or a damaged record.
	Refused Outcome = "refused"
	// Absent means that the cluster, or for Looking a fresh mark, was not found.
	Absent Outcome = "absent"
	// Older means that the cluster's record is from before a resize that the node knows of.
	Older Outcome = "older"
	// Disowned means that a member was refused the write that would put back what the store seems to lack.
	Disowned Outcome = "disowned"
	// Different means that the cluster has another layout or range than the node knows, and no resize explains that.
	Different Outcome = "different"
	// Taken means that another node wrote first: the cluster's record, or this node's worker record.
	Taken Outcome = "taken"
	// Repaired means that Renewing or Mending succeeded over a record older than the node's last write.
	Repaired Outcome = "repaired"
	// Woken means that Resting ended early.
	Woken Outcome = "woken"
	// CloseAsked may come in any phase.
	CloseAsked Outcome = "closeAsked"
)

// Observation is the outcome of an action, with the clocks as read after it.
type Observation struct {
	Outcome Outcome `json:"outcome"`
	// Now is ID time, and Uptime the monotonic time since the node started.
	Now    int64 `json:"now"`
	Uptime int64 `json:"uptime,omitzero"`
	// WallLead is how far the wall clock is ahead of ID time. It is 0 until the node is a member.
	WallLead int64 `json:"wallLead,omitzero"`

	// NotBefore comes from Reading, Confirming and Fencing.
	NotBefore int64 `json:"notBefore,omitzero"`
	// Pool comes from Reading and Confirming.
	Pool
	// Worker comes from Claiming.
	Worker int `json:"worker,omitzero"`
	// Tick, and Recorded, the time under the node's name, come from Reading.
	Tick     int64 `json:"tick,omitzero"`
	Recorded int64 `json:"recorded,omitzero"`
	// StoreTime comes from Timing. It is 0 if the store has no clock.
	StoreTime int64 `json:"storeTime,omitzero"`
	// Span is the worker record after Claiming or Renewing; if that is Taken, the other node's.
	Span
	// UnusedFrom comes from Stopping. It is later than the node's last ID.
	UnusedFrom int64 `json:"unusedFrom,omitzero"`
}
