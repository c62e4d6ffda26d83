package protocol

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
)

var update = flag.Bool("update", false, "write the test vectors anew")

const vectorsFile = "testdata/vectors.jsonl"

// line is one line of the vectors. A line with Start and Past begins a node, and each
// other line gives it an observation. Then is the action that must come back,
// Losses what the node must have counted, and Floor where an heir starts. An absent field is zero.
type line struct {
	Start  *Config      `json:"start,omitempty"`
	Past   Past         `json:"past,omitzero"`
	Seen   *Observation `json:"seen,omitempty"`
	Then   Action       `json:"then"`
	Losses int          `json:"losses,omitzero"`
	Floor  int64        `json:"floor,omitzero"`
}

// TestVectors fails on any change of the machine's behaviour. Run it with
// -update after a change that is meant, and then mend the ports.
func TestVectors(t *testing.T) {
	if *update {
		if err := os.WriteFile(vectorsFile, emitVectors(t), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(vectorsFile)
	if err != nil {
		t.Fatal(err)
	}
	var state State
	var action Action
	reached := map[string]bool{}
	for number, encoded := range bytes.Split(bytes.TrimSpace(text), []byte("\n")) {
		var want line
		if err := json.Unmarshal(encoded, &want); err != nil {
			t.Fatalf("line %d: %v", number+1, err)
		}
		var floor int64
		if want.Start != nil {
			state, action = Restart(*want.Start, want.Past)
			floor = state.Floor
		} else {
			state, action = Step(state, *want.Seen)
		}
		if got := encode(t, line{want.Start, want.Past, want.Seen, action, state.Losses, floor}); !bytes.Equal(got, bytes.TrimSpace(encoded)) {
			t.Fatalf("line %d:\n got %s\nwant %s", number+1, got, encoded)
		}
		reached[string(action.Phase)], reached[string(action.Reason)] = true, true
	}
	if want := 16 + 11 + 1; len(reached) != want {
		t.Errorf("the vectors reach %v; want every phase and reason, and no reason", reached)
	}
}

func encode[Line any](t *testing.T, l Line) []byte {
	t.Helper()
	encoded, err := json.Marshal(l)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

// emitVectors keeps each random life up to its last step of a kind not seen before.
func emitVectors(t *testing.T) (text []byte) {
	kinds := map[string]bool{}
	for seed := range uint64(3000) {
		var life []byte
		worthKeeping := 0
		walk(seed, func(before State, l line) {
			life = append(append(life, encode(t, l)...), '\n')
			if l.Seen == nil {
				return
			}
			kind := fmt.Sprint(before.Phase, l.Seen.Outcome, l.Then.Phase, l.Then.Reason, before.Joined, before.Held(),
				before.Round.Listened, before.Round.Step > 0, l.Then.Alive > 0, l.Then.Loss != nil, before.Moving(), l.Then.Move, before.Reserved.From-before.Pool.ResizedAt-before.Skew() == 1,
				before.Heir, before.Disowned, l.Then.Records, l.Then.Prefer)
			if l.Seen.Outcome == Failed || l.Seen.Outcome == Refused || l.Seen.Outcome == CloseAsked {
				kind = fmt.Sprint(before.Phase, l.Seen.Outcome, l.Then.Phase, l.Then.Reason, before.FenceOwed, l.Then.Keep)
			}
			if !kinds[kind] || seed < 10 {
				kinds[kind], worthKeeping = true, len(life)
			}
		})
		text = append(text, life[:worthKeeping]...)
	}
	return text
}

// walk leads a node through a seeded life of plausible observations, whose times often lie on a limit.
func walk(seed uint64, visit func(before State, l line)) {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...int64) int64 { return choices[random.IntN(len(choices))] }
	rarely := func(choices ...int64) int64 { return pick(choices...) * pick(0, 0, 0, 0, 0, 1) }
	config := Config{
		MinReservation: pick(30_000, 30_000, 300_000), OutageBudget: pick(600_000, 8000), MaxSkew: pick(10_000, 2000, 0),
		NoCreate: random.IntN(4) == 0, Roster: random.IntN(5) != 0,
	}
	config.Watched = config.Roster && random.IntN(2) == 0
	now, uptime, tick, fence := int64(1_767_225_600_000), int64(0), pick(1, 10, 1000), int64(0)
	workers, resizedAt, resizes := Range{4, 7}, int64(0), random.IntN(3) == 0
	var past Past
	if random.IntN(2) == 0 {
		past = Past{Worker: 4, RenewedAt: now - pick(500, 9000), Offered: random.IntN(3) != 0, Wall: now, Floor: now - 60_000}
		past.Span = Span{now - 60_000, now + pick(1, 2, 5000, 30_000, 700_000)}
		past.Line = now + rarely(-5000, maxRestartWait-1, maxRestartWait)
		past.Floor += rarely(61_000)
	}
	state, action := Restart(config, past)
	visit(State{}, line{Start: &config, Past: past, Then: action, Floor: state.Floor})
	for steps := 0; steps < 60 && state.Phase != Ended; steps++ {
		passed := pick(0, 0, 1, 7)
		switch action.Phase {
		case Resting, Listening:
			toLapse := state.UsableUntil - min(config.Skew(), max(uptime, config.MinReservation)/2, config.OutageBudget/2) - now
			passed = max(0, pick(action.Length, action.Length, action.Length, toLapse-1, toLapse, state.RenewedAt+config.freshFor()-now+pick(0, 1), 700_000))
		case Issuing:
			now += action.Length
		}
		now, uptime = now+passed, uptime+passed
		seen := Observation{Outcome: outcomeOf(action.Phase, state, random), Now: now, Uptime: uptime}
		if state.Member() {
			seen.WallLead = rarely(-500, MinStep-1, MinStep, 5000, 60_000)
		}
		switch phase := action.Phase; {
		case seen.Outcome == Taken && phase == Renewing:
			seen.From = state.Reserved.Until - pick(0, 1, 2000)
			seen.Until = seen.From + 30_000
		case seen.Outcome != Done && seen.Outcome != Repaired:
		case phase == Reading, phase == Confirming:
			fence = max(fence, rarely(now, now+1, state.UsableUntil, state.UsableUntil+1, now+20_000))
			if resizes && random.IntN(3) == 0 {
				workers.First = int(pick(0, 4, 5, 7))
				workers.Last = workers.First + int(pick(0, 1, 3))
				resizedAt = pick(now, now, now, state.Reserved.From-config.Skew(), state.Reserved.From-config.Skew()-1)
			}
			seen.NotBefore, seen.Tick, seen.Pool = fence, tick, Pool{workers, resizedAt}
			if !state.Member() {
				seen.Recorded = rarely(now-5000, now+maxRestartWait, now+maxRestartWait+1)
			}
		case phase == Timing:
			seen.StoreTime = pick(0, now, now, now+seen.WallLead, now+rarely(config.MaxSkew, config.MaxSkew+1, -config.MaxSkew-passed, -config.MaxSkew-passed-1, 40_000))
		case phase == Claiming:
			seen.Span = Span{action.From + rarely(1500), max(action.Until, action.From+1501)}
			seen.Worker = int(pick(int64(workers.First), int64(workers.Last)))
		case phase == Renewing:
			seen.Span = Span{state.Reserved.From, max(action.Until, state.Reserved.Until)}
		case phase == Fencing:
			fence = max(fence, action.Until)
			seen.NotBefore = fence
		case phase == Stopping && state.Held():
			seen.UnusedFrom = max(state.Reserved.From, min(now+pick(0, 4000), state.UsableUntil))
		}
		before := state
		state, action = Step(state, seen)
		visit(before, line{Seen: &seen, Then: action, Losses: state.Losses})
	}
}

func outcomeOf(phase Phase, state State, random *rand.Rand) Outcome {
	if !state.Closing && random.IntN(60) == 0 {
		return CloseAsked
	}
	odd := map[Phase][]Outcome{
		Reading: {Absent, Absent, Older, Different, Failed, Refused}, Confirming: {Absent, Older, Different, Failed, Refused}, Creating: {Taken, Taken, Failed, Refused},
		Mending: {Repaired, Failed, Refused}, Reporting: {Failed, Refused},
		Timing: {Failed, Refused}, Looking: {Failed}, Claiming: {Failed, Refused}, Fencing: {Failed, Refused}, Releasing: {Failed, Refused},
		Renewing: {Repaired, Repaired, Taken, Taken, Failed, Refused}, Resting: {Woken},
	}[phase]
	if (phase == Creating || phase == Renewing) && state.Held() {
		odd = append(odd, Disowned)
	}
	switch {
	case phase == Renewing && state.Disowned && random.IntN(2) == 0:
		return Disowned
	case phase == Mending && random.IntN(2) == 0:
		return Repaired
	case len(odd) > 0 && random.IntN(5) == 0:
		return odd[random.IntN(len(odd))]
	case phase == Looking && random.IntN(2) == 0:
		return Absent
	default:
		return Done
	}
}
