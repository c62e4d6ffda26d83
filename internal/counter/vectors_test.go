package counter

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"testing"
)

var update = flag.Bool("update", false, "write the test vectors anew")

const vectorsFile = "testdata/vectors.jsonl"

// line is one line of the vectors: an input, and in Want all that must come of it. An absent field is zero.
type line struct {
	// Lane begins a lane, whose memory is first merged with Merge. Request and Seen are for Begin, and Seen alone for Step.
	Lane    *Lane        `json:"lane,omitempty"`
	Merge   Memory       `json:"merge,omitzero"`
	Request *Request     `json:"request,omitempty"`
	Seen    *Observation `json:"seen,omitempty"`
	// Watch begins a watch. Poll is for Step, and Prove for Prove. Uptime, Unstamped and Awaited are for Next and Standing.
	Watch     *Watch  `json:"watch,omitempty"`
	Poll      *Poll   `json:"poll,omitempty"`
	Prove     *Record `json:"prove,omitempty"`
	Uptime    int64   `json:"uptime,omitzero"`
	Unstamped bool    `json:"unstamped,omitzero"`
	Awaited   bool    `json:"awaited,omitzero"`
	// Ledger, of a counter in one store, is given Testimony.
	Ledger    *Ledger   `json:"ledger,omitempty"`
	Testimony Testimony `json:"testimony,omitzero"`

	Want result `json:"want"`
}

type result struct {
	Action Action `json:"action,omitzero"`
	Lane   Lane   `json:"lane,omitzero"`

	News     News     `json:"news,omitzero"`
	Standing Standing `json:"standing,omitzero"`
	Call     Call     `json:"call,omitzero"`
	Due      int64    `json:"due,omitzero"`
	// Reported is what a Report at time 5000 stores over the poll's record, after a change of "orders".
	Reported string `json:"reported,omitzero"`

	Ledger Ledger `json:"ledger,omitzero"`
	Taken  bool   `json:"taken,omitzero"`
}

type machines struct {
	lane  Lane
	watch Watch
}

func (m *machines) apply(l line) (r result) {
	switch {
	case l.Ledger != nil:
		ledger, free := l.Ledger.With(Whole(), l.Testimony)
		return result{Ledger: ledger, Taken: !free}
	case l.Lane != nil:
		m.lane = *l.Lane
		m.lane.Memory = m.lane.Merge(l.Merge)
	case l.Request != nil:
		m.lane, r.Action = m.lane.Begin(*l.Request, *l.Seen)
	case l.Seen != nil:
		m.lane, r.Action = m.lane.Step(*l.Seen)
	case l.Watch != nil:
		m.watch = *l.Watch
	case l.Prove != nil:
		m.watch = m.watch.Prove(l.Prove.LostAt, l.Prove.Blind)
	default:
		if l.Poll.Call == Report {
			r.Reported = m.watch.Reported(l.Poll.Record, 5000).Change(Tag("orders")).Encode()
		}
		m.watch, r.News = m.watch.Step(*l.Poll)
	}
	if l.Lane != nil || l.Seen != nil {
		r.Lane = Lane{Memory: m.lane.Memory, Drop: m.lane.Drop, Fit: m.lane.Fit}
	} else {
		r.Standing = m.watch.Standing(l.Uptime)
		r.Call, r.Due = m.watch.Next(l.Uptime, l.Unstamped, l.Awaited)
	}
	return r
}

// TestVectors fails on any change of behaviour. Run it with -update after a change that is meant, and then mend the ports.
func TestVectors(t *testing.T) {
	if *update {
		must(0, os.WriteFile(vectorsFile, emitVectors(), 0o644))
	}
	var m machines
	reached := map[string]bool{}
	for number, encoded := range bytes.Split(bytes.TrimSpace(must(os.ReadFile(vectorsFile))), []byte("\n")) {
		var l line
		must(0, json.Unmarshal(encoded, &l))
		l.Want = m.apply(l)
		if got := must(json.Marshal(l)); !bytes.Equal(got, bytes.TrimSpace(encoded)) {
			t.Fatalf("line %d:\n got %s\nwant %s", number+1, got, encoded)
		}
		reached[string(l.Want.Action.Phase)], reached[string(l.Want.Action.Reason)], reached[string(l.Want.Call)] = true, true, true
	}
	if want := 16 + 7 + 3 + 1; len(reached) != want {
		t.Errorf("the vectors reach %v; want every phase, reason and call, and none", reached)
	}
}

// emitVectors keeps each random life up to its last step of a kind not seen before.
func emitVectors() (text []byte) {
	kinds := map[string]bool{}
	for seed := range uint64(12_000) {
		var m machines
		var life []byte
		worthKeeping := 0
		[]func(dice, func(line) result, *machines){walkLane, walkLane, walkWatch, walkLedger}[seed%4](dice{rand.New(rand.NewPCG(seed, 0)), seed >= 9000}, func(l line) result {
			before := m
			l.Want = m.apply(l)
			life = append(append(life, must(json.Marshal(l))...), '\n')
			r := l.Want
			kind := fmt.Sprint(before.lane.phase, r.Action.Phase, r.Action.Reason, r.Action.Announce, r.Action.Unstamped, r.Action.Notice.Lifter != "", r.Action.Seal > 0,
				m.lane.round.vouched, m.lane.Drop > before.lane.Drop, r.Call, r.News.Loss, r.News.Back, len(r.News.Changed), r.Standing.Sure, m.watch.Blind, m.watch.Barred,
				r.Taken, len(r.Ledger.Of(Whole()).Gaps), m.lane.declaredKind(r.Action))
			if !kinds[kind] {
				kinds[kind], worthKeeping = true, len(life)
			}
			return r
		}, &m)
		text = append(text, life[:worthKeeping]...)
	}
	return text
}

// declaredKind sets apart what a declared start, or a record of names, leads to.
func (l Lane) declaredKind(action Action) string {
	switch {
	case l.round.Recorded > l.Seen && l.round.Witness == "" && (action.Phase == Refusing || action.Phase == Advancing):
		return "recorded"
	case l.round.Start > 0 && action.Phase == Posting:
		return fmt.Sprint(l.round.stored.Floor > 0, l.Since > 0)
	}
	return ""
}

type dice struct {
	*rand.Rand
	// declared leads to lanes with a declared start, in stores with a margin.
	declared bool
}

func (d dice) pick(choices ...int64) int64   { return choices[d.IntN(len(choices))] }
func (d dice) oneIn(n int) bool              { return d.IntN(n) == 0 }
func (d dice) rarely(choices ...int64) int64 { return d.pick(choices...) * d.pick(0, 0, 0, 0, 0, 1) }

// walkLane leads a lane through plausible observations, whose values often lie on a limit.
func walkLane(d dice, apply func(line) result, m *machines) {
	start := Lane{Shape: Whole(), Memory: Memory{Seen: d.rarely(50, 50, math.MaxInt64), Since: d.rarely(100, 101), Day: d.rarely(20261230)}}
	apply(line{Lane: &start, Merge: Memory{Seen: d.rarely(40, 60), Granted: d.rarely(30), LostAt: d.rarely(100)}})
	seen, witnessed := Observation{Stored: Stored{Next: max(m.lane.Seen, 1)}}, d.oneIn(2)
	stored, action := &seen.Stored, Action{Phase: Resting}
	for range 16 {
		seen.Outcome, seen.Found, seen.Witnessed, seen.Uptime = Done, 0, 0, seen.Uptime+d.pick(0, 1, PollEvery-1, liftPatience)
		if d.oneIn(8) {
			seen.Standing = Standing{Record: Record{LostAt: seen.Standing.LostAt + d.pick(0, 100), Blind: d.oneIn(6), Settled: d.oneIn(6), Expired: d.rarely(20261229, 20261230)}, Owed: d.oneIn(3)}
		}
		if d.declared && d.oneIn(3) {
			seen.Standing.Record = Record{LostAt: max(seen.Standing.LostAt, 100), Settled: true, By: d.pick(0, 20, 500, math.MaxInt64)}
		}
		if seen.Standing.Sure = !d.oneIn(8); d.oneIn(8) {
			floor := min(stored.Next, 1000) + d.pick(-1, 0, 20)
			stored.Notice = []Notice{{}, {Floor: floor, After: seen.Standing.LostAt}, {Floor: floor, Lifter: "OTHER"}, {Rewound: 70}, {Deleted: true}, {MovedTo: "there"}}[d.IntN(6)]
			stored.Next, stored.Born = d.pick(stored.Next, max(floor, 1), 1), stored.Born+d.rarely(1)
		}
		var request *Request
		switch action.Phase {
		case Reading, Advancing, Lifting, Posting:
			if seen.Found, stored.Next = stored.Next, stored.Next+min(action.Amount, math.MaxInt64-stored.Next); action.Phase == Posting && !d.oneIn(4) {
				stored.Notice = action.Notice
			}
			seen.Outcome = []Outcome{Done, Absent, Failed}[d.rarely(1, 1, 2)]
		case Claiming, Asking, Telling:
			seen.Outcome, seen.Witnessed = []Outcome{Done, Down, Taken}[d.rarely(1, 2)], d.pick(0, m.lane.Granted, m.lane.Granted+30)
		case Stamping, Burying:
			seen.Outcome = []Outcome{Done, Failed}[d.rarely(1)]
		default:
			request = &Request{Want: d.pick(0, 10, 10), Least: 1, Strict: d.oneIn(2), Grave: d.rarely(0, 0, 55), Token: fmt.Sprint("T", d.IntN(100))}
			if witnessed {
				request.Witness, request.Witnessed = []Outcome{Done, Down}[d.rarely(1)], d.pick(0, m.lane.Granted)
			}
			if d.declared {
				request.Start, request.Recorded = d.pick(0, 1, 1, 30), d.rarely(1, 900)
			}
		}
		action = apply(line{Request: request, Seen: &seen}).Action
	}
}

func walkWatch(d dice, apply func(line) result, m *machines) {
	r, uptime := apply(line{Watch: new(Resume(d.rarely(100), d.rarely(500)))}), int64(0)
	for range 12 {
		uptime += d.pick(0, PollEvery, Listen-1, Listen, Lapse, Lapse+1)
		l := line{Uptime: uptime + d.rarely(Lapse, Lapse+1), Unstamped: d.oneIn(3), Awaited: d.oneIn(3)}
		poll := Poll{Call: r.Call, Outcome: []Outcome{Done, Failed, Refused}[d.rarely(1, 2)], Record: m.watch.Record, Found: max(m.watch.Pulse+d.pick(-1, 0, 0, 1, 9), 0), Uptime: uptime}
		for range d.rarely(1, 2, keptChanges, keptChanges+1) {
			poll.Record = poll.Record.Change(Tag(fmt.Sprint("é", d.IntN(9))))
		}
		poll.Record.LostAt, poll.Record.Settled = max(poll.Record.LostAt+d.rarely(-100, 100), 0), d.oneIn(8)
		if poll.Pulse = poll.Found; r.Call != Read {
			poll.Pulse++
		}
		if r.Call == Report {
			poll.Record = m.watch.Reported(poll.Record, 5000)
		}
		if l.Poll = &poll; d.oneIn(10) {
			l.Poll, l.Prove = nil, &Record{LostAt: m.watch.Record.LostAt - d.pick(0, 1), Blind: d.oneIn(2)}
		}
		r = apply(l)
	}
}

func walkLedger(d dice, apply func(line) result, _ *machines) {
	var ledger Ledger
	for range 8 {
		from := max(ledger.Next()+d.pick(-20, -10, -5, 0, 10, 20), 1)
		ledger = apply(line{Ledger: &ledger, Testimony: Testimony{Granted: d.rarely(from), Seal: d.rarely(from - 1), From: d.pick(0, from, from), To: from + 10}}).Ledger
	}
}
