package protocol

import (
	"reflect"
	"testing"
)

// life drives one node by hand. It starts at time 1,000,000, and takes no time to act.
type life struct {
	t     *testing.T
	state State
	now   int64
	fence int64
	// workers holds worker ID 0 at first, which is the one that the node claims.
	workers   Range
	resizedAt int64
}

const born = 1_000_000

func start(t *testing.T) *life { return startWith(t, Past{}) }

func startWith(t *testing.T, past Past) *life {
	state, _ := Restart(Config{MinReservation: 30_000, OutageBudget: 600_000, MaxSkew: 5000, Roster: true, Watched: true}, past)
	return &life{t: t, state: state, now: born, resizedAt: born}
}

// sees demands that the observation leads to want.
func (l *life) sees(seen Observation, want Action) {
	l.t.Helper()
	seen.Now, seen.Uptime, seen.Tick, seen.NotBefore, seen.Range = l.now, l.now-born, 1, l.fence, l.workers
	if seen.ResizedAt = l.resizedAt; seen.Outcome == "" {
		seen.Outcome = Done
	}
	var got Action
	if l.state, got = Step(l.state, seen); !reflect.DeepEqual(got, want) {
		l.t.Fatalf("after %+v:\n got %+v, loss %v\nwant %+v, loss %v", seen, got, got.Loss, want, want.Loss)
	}
}

// passes demands the phases that follow from plain successes.
func (l *life) passes(phases ...Phase) {
	l.t.Helper()
	for _, want := range phases {
		l.state, _ = Step(l.state, Observation{Outcome: Done, Now: l.now, Uptime: l.now - born, Tick: 1, NotBefore: l.fence, Pool: Pool{l.workers, l.resizedAt}, Span: Span{born, l.now + 30_000}})
		if l.state.Phase != want {
			l.t.Fatalf("got %s, want %s", l.state.Phase, want)
		}
	}
}

// joined has reserved 1,000,000 to 1,030,000, and is resting.
func joined(t *testing.T) *life {
	l := start(t)
	l.passes(Timing, Looking, Claiming, Confirming, Issuing, Resting)
	return l
}

func TestASettledHeartbeatIsOneReadAndOneRenewal(t *testing.T) {
	l := joined(t)
	l.now += 3000
	l.passes(Reading)
	l.sees(Observation{}, Action{Phase: Renewing, Span: Span{Until: 1_033_000}, Alive: 1_003_000})
	l.passes(Issuing)
	l.sees(Observation{}, Action{Phase: Resting, Length: 3000, Watch: true})
}

func TestANewcomerThatSeesNoLifeListensAndThenScatters(t *testing.T) {
	l := start(t)
	l.sees(Observation{Outcome: Absent}, Action{Phase: Listening, Length: 4000})
	l.passes(Reading)
	l.sees(Observation{Outcome: Absent}, Action{Phase: Creating})
	l.passes(Reading, Timing, Looking)
	l.sees(Observation{Outcome: Absent}, Action{Phase: Claiming, Span: Span{born, 1_030_000}, Now: born, Alive: born, Scatter: true})
}

func TestAFailureVoidsTheListening(t *testing.T) {
	l := start(t)
	l.sees(Observation{Outcome: Absent}, Action{Phase: Listening, Length: 4000})
	l.passes(Reading)
	l.sees(Observation{Outcome: Failed}, Action{Phase: Resting, Length: 250, Reason: StoreFailed})
	l.passes(Reading)
	l.sees(Observation{Outcome: Absent}, Action{Phase: Listening, Length: 4000})
}

func TestAFenceSetDuringAClaimIsStillObeyed(t *testing.T) {
	l := start(t)
	l.passes(Timing, Looking, Claiming, Confirming)
	l.fence = born + 1
	l.sees(Observation{}, Action{Phase: Stopping, Reason: Fenced})
}

func TestARestartMayBeTwoSecondsBehindItsRecord(t *testing.T) {
	start(t).sees(Observation{Recorded: born + 2001}, Action{Phase: Ended, Reason: ClockBehind})
	l := start(t)
	l.sees(Observation{Recorded: born + 2000}, Action{Phase: Timing})
	l.passes(Looking)
	l.sees(Observation{}, Action{Phase: Claiming, Span: Span{born + 2001, 1_030_000}, Now: born, Alive: born})
}

func TestASurvivorFencesByItsOwnSkewAndIssuesOn(t *testing.T) {
	l := joined(t)
	l.now += 3000
	l.passes(Reading, Renewing)
	l.sees(Observation{Outcome: Repaired, Span: Span{born, 1_033_000}}, Action{Phase: Timing, Loss: &Span{born, 1_008_000}})
	l.sees(Observation{}, Action{Phase: Fencing, Span: Span{Until: 1_608_000}})
	l.fence = 1_608_000
	l.sees(Observation{}, Action{Phase: Reporting, Span: Span{From: born}, Now: 1_003_000})
	l.passes(Reading, Timing)
	l.sees(Observation{}, Action{Phase: Renewing, Span: Span{Until: 1_033_001}, Alive: 1_003_000})
	l.passes(Issuing, Resting)
	if l.state.Losses != 1 {
		t.Errorf("%d losses", l.state.Losses)
	}
}

func TestOnlyASuccessorThatCameEarlyProvesALoss(t *testing.T) {
	for from, loss := range map[int64]*Span{1_030_000: nil, 1_029_999: {born, 1_030_000}} {
		l := joined(t)
		l.now += 40_000
		l.passes(Reading, Timing, Renewing)
		l.sees(Observation{Outcome: Taken, Span: Span{from, 1_060_000}}, Action{Phase: Stopping, Reason: WorkerLost, Loss: loss})
	}
}

func TestAFenceStopsOnlyANodeWithinTheSkewOfItsEnd(t *testing.T) {
	for silence, want := range map[int64]Phase{24_999: Renewing, 25_000: Stopping} {
		l := joined(t)
		l.now, l.fence = born+silence, 2_000_000
		l.passes(Reading, Timing, want)
	}
}

func TestALapsedNodeWritesAtOnceButListensBeforeItIssues(t *testing.T) {
	l := joined(t)
	l.now += 40_000
	l.passes(Reading, Timing)
	l.sees(Observation{}, Action{Phase: Renewing, Span: Span{Until: 1_080_000}}) // with no mark of life
	l.passes(Looking)
	l.sees(Observation{Outcome: Absent}, Action{Phase: Listening, Length: 4000})
	l.passes(Reading, Timing, Renewing, Confirming, Issuing)
}

func TestAClosingNodeSetsTheFenceThatItOwes(t *testing.T) {
	l := joined(t)
	l.passes(Reading, Renewing)
	l.state, _ = Step(l.state, Observation{Outcome: Repaired, Now: l.now, Span: Span{born, 1_030_000}})
	l.sees(Observation{Outcome: CloseAsked}, Action{Phase: Stopping})
	l.sees(Observation{UnusedFrom: born + 7}, Action{Phase: Fencing, Span: Span{Until: 1_605_000}})
	l.passes(Reporting)
	l.sees(Observation{}, Action{Phase: Releasing, Span: Span{From: born + 7}})
	l.passes(Ended)
}

func TestASilentClusterIsJoinedNoEarlierThanTheStoresTime(t *testing.T) {
	l := start(t)
	l.passes(Timing, Looking)
	l.sees(Observation{Outcome: Absent}, Action{Phase: Listening, Length: 4000})
	l.passes(Reading, Timing)
	l.sees(Observation{StoreTime: born + 3000}, Action{Phase: Looking, Span: Span{born - 1000, born + 4000}})
	l.sees(Observation{Outcome: Absent}, Action{Phase: Claiming, Span: Span{born + 3000, 1_030_000}, Now: born, Alive: born, Scatter: true})
}

var offer = Past{Span: Span{born - 9000, born + 20_000}, RenewedAt: born - 1000, Offered: true, Line: born + 15, Wall: born}

func TestAnHeirIssuesWithoutItsStoreButKeepsTheReservationIfItIsRefused(t *testing.T) {
	l := startWith(t, offer)
	l.sees(Observation{Outcome: Failed}, Action{Phase: Issuing, Span: offer.Span, Reason: StoreFailed})
	l.passes(Reading, Timing, Renewing)

	l = startWith(t, offer)
	l.sees(Observation{Outcome: Refused}, Action{Phase: Ended, Reason: StoreRefused})
	l.sees(Observation{Outcome: CloseAsked}, Action{Phase: Stopping})
	l.sees(Observation{}, Action{Phase: Releasing, Span: Span{From: born + 16}, Keep: true})
}

func TestEvidenceReportsALossAndSetsNoFence(t *testing.T) {
	evidence := offer
	evidence.Offered = false
	l := startWith(t, evidence)
	l.passes(Timing, Mending)
	l.sees(Observation{Outcome: Repaired}, Action{Phase: Reporting, Span: Span{From: born - 1000}, Now: born, Loss: &Span{}})
	l.passes(Reading, Timing, Looking)
	l.sees(Observation{}, Action{Phase: Claiming, Span: Span{born, 1_030_000}, Now: born, Alive: born, Prefer: true})
}

func TestANodeThatIsLockedOutOfAForgetfulStoreStopsUnlessItIsFenced(t *testing.T) {
	for fence, want := range map[int64]Action{0: {Phase: Stopping, Reason: LockedOut}, 2_000_000: {Phase: Resting, Length: 3000, Reason: StoreRefused}} {
		l := joined(t)
		l.passes(Reading, Renewing)
		l.sees(Observation{Outcome: Disowned}, Action{Phase: Resting, Length: 1000, Reason: StoreRefused})
		l.fence = fence
		l.passes(Reading, Timing)
		l.sees(Observation{Outcome: Refused}, Action{Phase: Renewing, Span: Span{Until: 1_030_001}, Alive: born})
		l.sees(Observation{Outcome: Disowned}, want)
	}
}

// moving has found worker ID 0 outside the range, and has claimed 5.
func moving(t *testing.T) *life {
	l := joined(t)
	l.now, l.workers = born+3000, Range{4, 7}
	l.passes(Reading, Timing, Renewing, Issuing)
	l.sees(Observation{}, Action{Phase: Claiming, Span: Span{1_003_000, 1_033_000}, Now: 1_003_000})
	l.sees(Observation{Worker: 5, Span: Span{1_003_000, 1_033_000}}, Action{Phase: Reading})
	return l
}

func TestANodeOutsideTheRangeMovesWithoutStopping(t *testing.T) {
	l := moving(t)
	l.passes(Timing, Renewing)
	l.sees(Observation{Span: Span{born, 1_033_000}}, Action{Phase: Issuing, Span: Span{1_003_000, 1_033_000}, Move: true, Records: true})
	l.passes(Resting, Reading, Renewing, Issuing, Resting)
}

func TestAFenceOrAnotherResizeCallsOffAMove(t *testing.T) {
	for _, change := range []func(*life){func(l *life) { l.fence = 1_003_001 }, func(l *life) { l.workers = Range{6, 7} }} {
		l := moving(t)
		change(l)
		l.passes(Timing, Renewing)
		l.sees(Observation{Span: Span{born, 1_033_000}}, Action{Phase: Issuing, Span: Span{born, 1_033_000}})
	}
}

func TestANodeThatCannotMoveIssuesOn(t *testing.T) {
	l := joined(t)
	l.now, l.workers = born+3000, Range{4, 7}
	l.passes(Reading, Timing, Renewing, Issuing, Claiming)
	l.sees(Observation{Outcome: Refused}, Action{Phase: Resting, Length: 3000, Watch: true, Reason: CannotMove})
	l.passes(Reading, Timing, Renewing, Issuing, Claiming)
}

func TestANewOrLapsedSpanIsNotUsedOutsideTheRange(t *testing.T) {
	newcomer := start(t)
	newcomer.passes(Timing, Looking, Claiming, Confirming)
	lapsed := joined(t)
	lapsed.now += 40_000
	lapsed.passes(Reading)
	for _, l := range []*life{newcomer, lapsed} {
		l.workers = Range{4, 7}
		if l == lapsed {
			l.passes(Timing)
		}
		l.sees(Observation{}, Action{Phase: Stopping, Reason: OutOfRange})
	}
}

func TestASpanThatBeganOutsideTheRangeAfterTheResizeIsStopped(t *testing.T) {
	for resizedAt, want := range map[int64]Phase{born - 5000: Renewing, born - 5001: Stopping} {
		l := joined(t)
		l.now, l.workers, l.resizedAt = born+3000, Range{4, 7}, resizedAt
		l.passes(Reading, Timing, want)
	}
}
