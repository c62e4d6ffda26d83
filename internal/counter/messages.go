package counter

// Phase is what a lane waits for. A round is the phases from [Lane.Begin] to one that is final.
type Phase string

// The phases. The comments name the fields of the [Action] and the [Observation] that count.
const (
	// Reading reads the counter. It gives Stored.
	Reading Phase = "reading"
	// Advancing adds Amount to the counter, and so does Lifting. They give Stored, and Found.
	Advancing Phase = "advancing"
	Lifting   Phase = "lifting"
	// Posting replaces the notice that the store last showed with Notice, unless it has changed. It gives Stored.
	Posting Phase = "posting"
	// Burying brings the counter's grave up to Amount.
	Burying Phase = "burying"
	// Stamping waits for a [Stamp] that begins from now on, and until the node is sure.
	Stamping Phase = "stamping"
	// Claiming, Asking and Telling write Testimony to the witness. Asking gives Witnessed, as it was before.
	Claiming Phase = "claiming"
	Asking   Phase = "asking"
	Telling  Phase = "telling"

	// Serving is final, as are all below. The node alone owns the values [From, To).
	Serving Phase = "serving"
	// Resting ends a look that found the counter fit.
	Resting Phase = "resting"
	// Refusing has a Reason, and in Amount the value that the counter is known to have reached.
	Refusing Phase = "refusing"
	// Failing passes on the error of the last action.
	Failing Phase = "failing"
	// Repeating asks for another round. Waiting does too, once the node is sure and has paused briefly.
	Repeating Phase = "repeating"
	Waiting   Phase = "waiting"
	// Proving has proved a loss. The node calls [Watch.Prove] with the lane's LostAt and Blind, and then repeats.
	Proving Phase = "proving"
)

// Action is what the node must do next.
type Action struct {
	Phase  Phase  `json:"phase"`
	Amount int64  `json:"amount,omitzero"`
	Notice Notice `json:"notice,omitzero"`
	// Announce tells Posting and Burying to put the change in the store's record afterwards.
	Announce bool `json:"announce,omitzero"`
	Testimony
	// Unstamped tells Serving that the next poll must be a stamp.
	Unstamped bool   `json:"unstamped,omitzero"`
	Blind     bool   `json:"blind,omitzero"`
	Reason    Reason `json:"reason,omitzero"`
}

// Reason is why a counter gives no range.
type Reason string

// The reasons.
const (
	Unknown Reason = "unknown"
	Deleted Reason = "deleted"
	Moved   Reason = "moved"
	Expired Reason = "expired"
	// Vanished is a counter that is remembered and gone.
	Vanished  Reason = "vanished"
	Rewound   Reason = "rewound"
	Exhausted Reason = "exhausted"
)

// Outcome is how an action ended.
type Outcome string

// The outcomes.
const (
	Done Outcome = "done"
	// Failed is an error. A write that failed may have happened.
	Failed Outcome = "failed"
	// Refused is a poll that trying again does not cure.
	Refused Outcome = "refused"
	// Absent means that there is no such counter.
	Absent Outcome = "absent"
	// Taken means that an advance would pass the largest value, or that the witness has seen part of a claim.
	Taken Outcome = "taken"
	// Down means that the witness did not answer.
	Down Outcome = "down"
)

// Request begins a round.
type Request struct {
	// Want is how many IDs to take, or near the end no fewer than Least. A look wants 0.
	Want  int64 `json:"want,omitzero"`
	Least int64 `json:"least,omitzero"`
	// Strict tells that callers wait for each range, so that it should cost one write.
	Strict bool `json:"strict,omitzero"`
	// Start is the declared start of a counter that is made on its first use, and otherwise 0.
	Start int64 `json:"start,omitzero"`
	// Witness is how reading the ledger ended: Done, Down, or empty with no witness. Witnessed is its value.
	Witness   Outcome `json:"witness,omitzero"`
	Witnessed int64   `json:"witnessed,omitzero"`
	// Recorded is the value that a record of names has. It is read after a round has ended in Unknown.
	// It may be another store's, so it counts only for a counter that is absent.
	Recorded int64 `json:"recorded,omitzero"`
	// Grave is the value of the counter's grave. It is read if the lane is not Fit, or its tag was announced.
	Grave int64 `json:"grave,omitzero"`
	// Token is random.
	Token string `json:"token,omitzero"`
}

// Observation is the outcome of an action, with the standing and the uptime as read after it.
type Observation struct {
	Outcome Outcome `json:"outcome,omitzero"`
	Stored  Stored  `json:"stored,omitzero"`
	// Found is the value that an advance found.
	Found     int64    `json:"found,omitzero"`
	Witnessed int64    `json:"witnessed,omitzero"`
	Standing  Standing `json:"standing,omitzero"`
	Uptime    int64    `json:"uptime,omitzero"`
}
