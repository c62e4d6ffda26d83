package counter

// The times of a [Watch].
const (
	// PollEvery is the pause between two polls, and RetryEvery that after one which failed.
	PollEvery, RetryEvery = 1000, 200
	// Listen lasts for one poll of another node, and the two writes that report a loss.
	Listen = 1500
	// Lapse is the silence after which a node is out of touch.
	Lapse = 2500
)

// Call is a request to the store's record.
type Call string

// The calls.
const (
	Read Call = "read"
	// Stamp adds 1 to the pulse. It first makes a record that is absent.
	Stamp Call = "stamp"
	// Report is a Stamp that first replaces the record with [Watch.Reported] of it.
	Report Call = "report"
)

// Poll is how a call ended.
type Poll struct {
	Call Call `json:"call"`
	// Outcome is Done, Failed or Refused. A record that is absent is the zero Record, with pulse 0.
	Outcome Outcome `json:"outcome"`
	Record  Record  `json:"record,omitzero"`
	// Found is the pulse that the call found, and Pulse the one that it left.
	Found  int64 `json:"found,omitzero"`
	Pulse  int64 `json:"pulse,omitzero"`
	Uptime int64 `json:"uptime,omitzero"`
}

// Watch is what a node knows of one store. It makes one call at a time. A new
// node with no journal has the zero Watch.
type Watch struct {
	Record Record `json:"record,omitzero"`
	// Pulse is the highest that was seen since Record.LostAt.
	Pulse int64 `json:"pulse,omitzero"`
	// Doubt tells that a read was behind, so that a write must decide.
	Doubt bool `json:"doubt,omitzero"`
	// Owed is a loss that is proved and not yet in the record, and Blind says what kind.
	// Barred tells that the store has refused its report.
	Owed   bool `json:"owed,omitzero"`
	Blind  bool `json:"blind,omitzero"`
	Barred bool `json:"barred,omitzero"`
	// The store answered the last call, at HeardAt, if Heard. The node listens until SureAt.
	Heard   bool  `json:"heard,omitzero"`
	HeardAt int64 `json:"heardAt,omitzero"`
	SureAt  int64 `json:"sureAt,omitzero"`
}

// Resume returns the Watch of a new node whose journal has lostAt and pulse.
func Resume(lostAt, pulse int64) Watch { return Watch{Record: Record{LostAt: lostAt}, Pulse: pulse} }

// News is what a poll means for the node's counters.
type News struct {
	// Loss is new to the node. With no witness, or a blind one, it drops all the IDs that it holds.
	// Either way it looks at every counter that it has open or remembers.
	Loss bool `json:"loss,omitzero"`
	// Back tells that the node is new or was out of touch. It looks at the counter of its last
	// range, since others may have carried the pulse past what it remembers.
	Back bool `json:"back,omitzero"`
	// Changed has the tags of the open counters to look at.
	Changed []string `json:"changed,omitempty"`
}

// Standing is what a [Lane] needs to know of its store.
type Standing struct {
	Record
	Owed bool `json:"owed,omitzero"`
	// Sure tells that the node has listened, and has heard from the store just now.
	Sure bool `json:"sure,omitzero"`
}

// Unsettled reports whether the store has had a loss that only an operator can end.
func (s Standing) Unsettled(witnessed bool) bool {
	return s.Owed || s.LostAt > 0 && !s.Settled && (!witnessed || s.Blind)
}

// Remembered returns 0 unless a counter with this grave waits for a raise, and then the most that it is known to have reached.
func (s Standing) Remembered(stored Stored, grave int64, witnessed bool) int64 {
	if stored.Rewound > 0 || !witnessed && grave > stored.Floor || s.Unsettled(witnessed) && s.Doubts(stored.Notice, 0) {
		return max(stored.Reached(), grave, 1)
	}
	return 0
}

// Standing returns the store's standing at uptime.
func (w Watch) Standing(uptime int64) Standing {
	record := w.Record
	record.Blind = record.Blind && !record.Settled || w.Blind
	inTouch := w.Heard && w.SureAt <= w.HeardAt && uptime-w.HeardAt <= Lapse
	return Standing{Record: record, Owed: w.Owed, Sure: inTouch && !w.Doubt && (!w.Owed || w.Barred)}
}

// Next returns the next call, and the uptime at which it is due. A range that is
// unstamped gets its stamp with the next poll, and at once if it is awaited.
func (w Watch) Next(uptime int64, unstamped, awaited bool) (call Call, due int64) {
	switch due = w.HeardAt + PollEvery; {
	case w.Owed && w.Barred:
		return Report, w.HeardAt + RetryEvery
	case w.Owed:
		return Report, w.HeardAt
	case w.Doubt:
		return Stamp, w.HeardAt
	case !w.Heard || uptime-w.HeardAt > Lapse:
		return Read, w.HeardAt
	case w.HeardAt < w.SureAt: // a stamp would hide a loss from those who remember more
		return Read, min(due, w.SureAt)
	case awaited:
		return Stamp, w.HeardAt
	case unstamped:
		return Stamp, due
	}
	return Read, due
}

// Step takes in a poll. After one that failed, the caller pauses for RetryEvery.
func (w Watch) Step(seen Poll) (Watch, News) {
	if seen.Outcome == Failed {
		w.Heard = false
		return w, News{}
	}
	news := News{Back: !w.Heard || seen.Uptime-w.HeardAt > Lapse}
	w.Heard, w.HeardAt, w.Doubt = true, seen.Uptime, false
	known := w.Record
	switch {
	case seen.Outcome == Refused: // each counter's own memory is all that is left
		news.Loss, w.Barred = w.Owed && !w.Barred, w.Owed
	case seen.Record.LostAt > known.LostAt:
		w.Blind = w.Blind && !seen.Record.Blind && seen.Call != Report
		w.Record, w.Pulse, w.Owed, w.Barred = seen.Record, seen.Pulse, w.Blind, false
		news.Loss = true
	case seen.Record.LostAt == known.LostAt && seen.Found >= w.Pulse:
		if seen.Pulse > w.Pulse || news.Back { // or else it may be stale: every change is followed by a stamp
			w.Record, w.Pulse, news.Changed = seen.Record, seen.Pulse, seen.Record.changedSince(known)
		}
	case seen.Call == Read:
		w.Doubt = true
	default:
		w.Owed = true
	}
	if news.Back || news.Loss {
		w.SureAt = seen.Uptime + Listen
	}
	return w, news
}

// Prove takes in the loss that a lane has proved, when it knew of none after lostAt.
func (w Watch) Prove(lostAt int64, blind bool) Watch {
	w.Blind = w.Blind || blind && (!w.Record.Blind || w.Record.Settled)
	w.Owed = w.Owed || w.Blind || lostAt >= w.Record.LostAt
	return w
}

// Reported returns the record that tells of the owed loss, given the stored one.
func (w Watch) Reported(stored Record, now int64) Record {
	stored.Expired = max(stored.Expired, w.Record.Expired)
	return stored.Lose(w.Record.LostAt+1, now, w.Blind)
}
