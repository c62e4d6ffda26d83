package simulation

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// mutant is a bug, put in by replacing text that occurs once in a source file.
type mutant struct {
	name, breaks     string
	file, old, wrong string
}

const (
	step  = "internal/protocol/step.go"
	spans = "internal/protocol/spans.go"
)

var mutants = []mutant{
	{
		"Rule1/WritesAtAVersionItDidNotJudge", "G1", "lease/lease.go",
		"err = l.store.Swap(",
		"entry, _ = l.store.Get(ctx, l.key); err = l.store.Swap(",
	},
	{
		"Rule1/ExtendsUnderAnotherToken", "G1", "lease/lease.go",
		"if l.succeededBy(stored) {",
		"if false {",
	},
	{
		"Rule2/BelievesAnUnansweredWrite", "G1", "lease/lease.go",
		"if err == nil {",
		"if !errors.Is(err, ErrConflict) {",
	},
	{
		"Rule3/IgnoresThePreviousUntil", "G1", "lease/lease.go",
		"max(stored.Until, stored.From+1, wanted.From)",
		"max(stored.From+1, wanted.From)",
	},
	{
		"Rule3/UsesATickThatBeganBeforeFrom", "G1", "snowflake/generator.go",
		"layout.firstTickFrom(fromMilli)",
		"layout.firstTickFrom(fromMilli-layout.Unit.Milliseconds()+1)",
	},
	{
		"Rule4/ReleasesItsLastTick", "G1", "lease/lease.go",
		"max(l.own.From, unusedFromMilli)",
		"max(l.own.From, unusedFromMilli-1)",
	},
	{
		"Rule4/IssuesAfterRelease", "G1", "snowflake/generator.go",
		"if next < 0 {",
		"if next < 0 { g.nextSlot.Store(next &^ stopped); continue }; if false {",
	},
	{
		"Rule4/ReleasesTwice", "disjoint spans", "lease/lease.go",
		`return l.own.Token == ""`,
		"return false",
	},
	{
		"Rule5/RejoinsBehindItsLastID", "G2", step,
		"m.Floor = max(m.Floor, m.seen.UnusedFrom)",
		"if m.Closing { m.Floor = max(m.Floor, m.seen.UnusedFrom) }",
	},
	{
		"Fence/IsNeverSet", "G6", step,
		"m.FenceOwed = true",
		"",
	},
	{
		"Fence/IsTooShort", "G6", spans,
		"c.OutageBudget + c.skew()",
		"c.OutageBudget / 2",
	},
	{
		"Fence/IsIgnoredByNewcomers", "G6", "node/perform.go",
		"seen.NotBefore, seen.Tick = settings.NotBefore,",
		"seen.NotBefore, seen.Tick = 0,",
	},
	{
		"Fence/IsNotWaitedFor", "G6", step,
		"Length: m.Patience()}",
		"Length: 1}",
	},
	{
		"Fence/AnOldMarkPassesForLife", "G6", spans,
		"From: m.latest() - m.freshFor()",
		"From: 1",
	},
	{
		"Fence/ARepairPassesForLife", "G6", "lease/lease.go",
		"if renewed.Repairs == l.own.Repairs {",
		"if true {",
	},
	{
		"Fence/AWatchWakesNoOne", "G6", step,
		"Watch: m.Watched",
		"Watch: false",
	},
	{
		"Fence/StopsRunningNodes", "G4", spans,
		"m.NotBefore > m.UsableUntil && m.lapsed()",
		"m.NotBefore > m.UsableUntil",
	},
	{
		"Fence/IsSetOnAStaleRead", "no false loss", step,
		"if m.seen.Outcome == Done && m.Member() {",
		"if m.Member() {",
	},
	{
		"Fence/IsSetOnATakeover", "no false loss", step,
		"m.seen.From < m.Reserved.Until",
		"m.seen.From <= m.Reserved.Until+m.Heartbeat()",
	},
	{
		"Lapse/RenewsThroughAFence", "G6", spans,
		"m.NotBefore > m.UsableUntil && m.lapsed()",
		"m.NotBefore > m.UsableUntil && m.UsableUntil == m.Reserved.From",
	},
	{
		"Lapse/RenewsBeforeTheFence", "G6", step,
		"case m.Roster && !m.sure():",
		"case false:",
	},
	{
		"Resize/UsesALapsedSpanOutside", "G8", spans,
		"case m.outside() && (m.lapsed() || m.Reserved.From > m.ResizedAt+m.skew()):",
		"case false:",
	},
	{
		"Resize/NeverMoves", "G8", step,
		"return m.claimToMove()",
		"",
	},
	{
		"Resize/MovesBehindItsLastID", "G2", "node/move.go",
		"max(d.action.From, former.unusedFromMilli)",
		"d.action.From",
	},
	{
		"Resize/IsUndoneByALoss", "G6", "internal/cluster/follow.go",
		"case known.supersedes(stored):",
		"case false:",
	},
	{
		"IgnoresItsNameRecord", "G3", "node/perform.go",
		"seen.Recorded = d.previous.Timestamp",
		"",
	},
	{
		"YieldsToAStaleRead", "G4", "lease/lease.go",
		"stored.From >= l.own.From",
		"stored.Until > l.own.From",
	},
	{
		"NeverRejoins", "G4", step,
		"m.Reserved, m.UsableUntil, m.RenewedAt = Span{}, 0, 0",
		"if m.Joined { return Action{Phase: Ended} }; m.Reserved, m.UsableUntil, m.RenewedAt = Span{}, 0, 0",
	},
	{
		"LeavesIDsBesideAnError", "G5", "node/node.go",
		"clear(ids)\n\t\treturn ErrClosed",
		"return ErrClosed",
	},
	{
		"IgnoresItsPin", "WithWorkerID", "internal/cluster/acquire.go",
		"if applicant.Pinned != nil {",
		"if false {",
	},
	{
		"IssuesThroughARollback", "WithRefuseRollback", "node/rollback.go",
		"now.Before(reached)",
		"false",
	},
}

// caughtBy says where to start the search for the mutants that few histories
// catch. It only saves time: after a change of the code the search goes on from there.
var caughtBy = map[string]int{
	"Rule1/ExtendsUnderAnotherToken": 2041, "Rule2/BelievesAnUnansweredWrite": 444, "Rule3/IgnoresThePreviousUntil": 291,
	"Rule4/ReleasesTwice": 8784, "Rule5/RejoinsBehindItsLastID": 4422, "Fence/ARepairPassesForLife": 4047,
	"Lapse/RenewsThroughAFence": 224, "Lapse/RenewsBeforeTheFence": 1477, "Resize/MovesBehindItsLastID": 321,
}

// TestMutantsAreCaught builds the simulation over each mutant, and demands that
// it reports the guarantee which that mutant breaks.
func TestMutantsAreCaught(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the simulation once for each mutant")
	}
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			run := exec.CommandContext(t.Context(), "go", "test", "-trimpath", "-overlay", m.overlay(t), "-vet=off", "-count=1", "-cpu=1",
				"-run=^TestHistories$", ".", "-histories=10000", "-from="+strconv.Itoa(max(1, caughtBy[m.name])), "-guarantee="+m.breaks, "-lossy="+strconv.FormatBool(m.breaks == "G6"))
			run.Env = append(os.Environ(), "CGO_ENABLED=0") // with -trimpath, to share a release's build cache
			output, err := run.CombinedOutput()
			verdict := regexp.MustCompile(`(?s)(` + m.breaks + ` violated [^\n]*).*(seed \d+) failed`).FindSubmatch(output)
			if err == nil || verdict == nil {
				t.Fatalf("want a violation of %s, got error %v and:\n%s", m.breaks, err, output)
			}
			t.Logf("%s, %s: %s", m.name, verdict[2], verdict[1])
		})
	}
}

// overlay writes the mutated source, and returns the file that tells go to use it.
func (m mutant) overlay(t *testing.T) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	original, err := filepath.Abs(filepath.Join("..", "..", m.file))
	must(err)
	content, err := os.ReadFile(original)
	must(err)
	source := strings.ReplaceAll(string(content), "\r\n", "\n")
	if found := strings.Count(source, m.old); found != 1 {
		t.Fatalf("the mutation no longer applies: %s has %q %d times, want once; fit the mutant to the code", m.file, m.old, found)
	}
	directory := t.TempDir()
	mutated, overlay := filepath.Join(directory, "mutated.go"), filepath.Join(directory, "overlay.json")
	must(os.WriteFile(mutated, []byte(strings.Replace(source, m.old, m.wrong, 1)), 0o600))
	content, err = json.Marshal(struct{ Replace map[string]string }{map[string]string{original: mutated}})
	must(err)
	must(os.WriteFile(overlay, content, 0o600))
	return overlay
}
