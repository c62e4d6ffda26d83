package simulation

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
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
	step    = "internal/protocol/step.go"
	spans   = "internal/protocol/spans.go"
	loss    = "internal/protocol/loss.go"
	records = "internal/protocol/records.go"
	memory  = "node/memory.go"
	strays  = "internal/simulation/stray_test.go"
)

var mutants = []mutant{
	{
		"Rule1/WritesAtAVersionItDidNotJudge", "G1", "lease/lease.go",
		"err = l.store.Swap(",
		"entry, _ = l.store.Get(ctx, l.key); err = l.store.Swap(",
	},
	{
		"Rule1/ExtendsUnderAnotherToken", "G1", records,
		"if stored.Token != own.Token && stored.From >= own.From {",
		"if false {",
	},
	{
		"Rule2/BelievesAnUnansweredWrite", "G1", "lease/lease.go",
		"if err == nil {",
		"if !errors.Is(err, ErrConflict) {",
	},
	{
		"Rule3/IgnoresThePreviousUntil", "G1", records,
		"max(stored.Until, stored.From+1, wanted.From)",
		"max(stored.From+1, wanted.From)",
	},
	{
		"Rule3/UsesATickThatBeganBeforeFrom", "G1", "snowflake/generator.go",
		"layout.firstTickFrom(fromMilli)",
		"layout.firstTickFrom(fromMilli-layout.Unit.Milliseconds()+1)",
	},
	{
		"Rule4/ReleasesItsLastTick", "G1", records,
		"max(own.From, unusedFrom)",
		"max(own.From, unusedFrom-1)",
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
		"Fence/IsNeverSet", "G6", loss,
		"m.FenceOwed, m.LostWrite = true,",
		"m.FenceOwed, m.LostWrite = false,",
	},
	{
		"Fence/IsTooShort", "G6", spans,
		"c.OutageBudget + c.Skew()",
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
		"Fence/ARepairPassesForLife", "G6", records,
		"if renewed.Repairs == own.Repairs {",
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
		"Fence/IsSetOnAStaleRead", "no false loss", loss,
		"if m.seen.Outcome == Done && m.Member() {",
		"if m.Member() {",
	},
	{
		"Fence/IsSetOnATakeover", "no false loss", step,
		"m.seen.From < m.Reserved.Until",
		"m.seen.From <= m.Reserved.Until+m.Heartbeat()",
	},
	{
		"Fence/IsNotReadAgainAfterAClaim", "G6", step,
		"m.AskedAt+m.Round.Step, 0, false\n\treturn Action{Phase: Confirming}",
		"m.AskedAt+m.Round.Step, 0, false\n\treturn m.issue()",
	},
	{
		"Fence/IsWaitedForAsIfAllWereNear", "G6", spans,
		"return wokenReaction",
		"return reaction",
	},
	{
		"Seal/IsNotChecked", "G6", strays,
		"sent.stray.seal != p.server.seal",
		"false",
	},
	{
		"Seal/IsNotReplaced", "G6", strays,
		"w.sealCount++",
		"w.sealCount = 1",
	},
	{
		"HandOver/FromACopyOrAfterAReboot", "disjoint spans", memory,
		"&& found.Heir &&",
		"&&",
	},
	{
		"HandOver/StartsBehindTheLastHolder", "disjoint spans", step,
		"max(past.Floor, past.Line+1, past.From)",
		"max(past.Floor, past.From)",
	},
	{
		"HandOver/StandsDuringARelease", "hand-over", "node/perform.go",
		"if err := d.withdraw(ctx); err != nil {",
		"if err := ctx.Err(); err != nil {",
	},
	{
		"HandOver/IgnoresABrokenDisk", "hand-over", memory,
		"d.journal.Withdraw); err != nil {",
		"d.journal.Withdraw); false {",
	},
	{
		"HandOver/StandsDuringAClockStep", "hand-over", "node/perform.go",
		" && d.withdraw(ctx) == nil",
		"",
	},
	{
		"HandOver/IsDatedAfterAPause", "hand-over", memory,
		"entry.Time = d.lineMilli() + 1",
		"entry.Time = d.lineMilli() + 1; entry.Moment = d.journal.Now()",
	},
	{
		"Evidence/IsIgnored", "journal", step,
		"case m.Unchecked:",
		"case false:",
	},
	{
		"Evidence/ShortensAReservation", "journal", records,
		"max(known.Until, stored.Until), 0,",
		"known.Until, 0,",
	},
	{
		"Evidence/IsNotReported", "journal", loss,
		"m.Unchecked, m.Mended, m.LostWrite = false, true, m.RenewedAt",
		"m.Unchecked, m.Mended = false, true; if true { return m.seek() }",
	},
	{
		"Evidence/SetsAFence", "no false loss", loss,
		"m.Unchecked, m.Mended, m.LostWrite = false, true,",
		"m.Unchecked, m.FenceOwed, m.LostWrite = false, true,",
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
		"case m.outside() && (m.lapsed() || m.Reserved.From > m.Pool.ResizedAt+m.Skew()):",
		"case false:",
	},
	{
		"Resize/KeepsAStrayClaim", "G8", spans,
		" || m.Reserved.From > m.Pool.ResizedAt+m.Skew()",
		"",
	},
	{
		"Resize/NeverMoves", "G8", step,
		"return m.claimToMove()",
		`return m.rest("")`,
	},
	{
		"Resize/MovesBehindItsLastID", "G2", "node/move.go",
		"max(d.action.From, former.unusedFromMilli)",
		"d.action.From",
	},
	{
		"Resize/IsUndoneByALoss", "G6", records,
		"case stored.ResizedAt < known.ResizedAt:",
		"case false:",
	},
	{
		"IgnoresItsNameRecord", "G3", "node/perform.go",
		"seen.Recorded = d.previous.Timestamp",
		"",
	},
	{
		"IgnoresItsLastSignOfLife", "G3", "internal/cluster/names.go",
		"if held.Name == name {",
		"if false {",
	},
	{
		"YieldsToAStaleRead", "G4", records,
		"stored.From >= own.From",
		"stored.Until > own.From",
	},
	{
		"NeverRejoins", "G4", step,
		"if !m.Closing {",
		"if !m.Closing && m.Joined { return Action{Phase: Ended} } else if !m.Closing {",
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

// caughtBy has a seed that catches each mutant that few histories do. The search starts there, which only
// saves time: after a change of the code it goes on.
var caughtBy = map[string]uint64{
	"Fence/ARepairPassesForLife":          1990,
	"Fence/AWatchWakesNoOne":              1534,
	"Fence/AnOldMarkPassesForLife":        558,
	"Fence/IsNotWaitedFor":                121,
	"Fence/IsSetOnATakeover":              64,
	"Fence/IsWaitedForAsIfAllWereNear":    23684,
	"Fence/StopsRunningNodes":             39,
	"HandOver/FromACopyOrAfterAReboot":    604,
	"HandOver/IsDatedAfterAPause":         175,
	"HandOver/StandsDuringAClockStep":     182,
	"HandOver/StartsBehindTheLastHolder":  95,
	"IgnoresItsLastSignOfLife":            78,
	"Lapse/RenewsBeforeTheFence":          11321,
	"Lapse/RenewsThroughAFence":           79,
	"Resize/IsUndoneByALoss":              303,
	"Resize/KeepsAStrayClaim":             509,
	"Resize/MovesBehindItsLastID":         83,
	"Resize/NeverMoves":                   403,
	"Resize/UsesALapsedSpanOutside":       170,
	"Rule1/ExtendsUnderAnotherToken":      1687,
	"Rule1/WritesAtAVersionItDidNotJudge": 95,
	"Rule2/BelievesAnUnansweredWrite":     507,
	"Rule3/IgnoresThePreviousUntil":       232,
	"Rule4/ReleasesItsLastTick":           308,
	"Rule5/RejoinsBehindItsLastID":        813,
	"Seal/IsNotChecked":                   576,
	"Seal/IsNotReplaced":                  576,
	"YieldsToAStaleRead":                  258,
}

func (m mutant) lossy() bool {
	return m.breaks == "G6" || strings.HasPrefix(m.name, "Evidence/") || m.name == "Resize/KeepsAStrayClaim"
}

// TestMutantsAreCaught runs the simulation over each mutant, and demands that
// it reports the guarantee which that mutant breaks, in a history that the real code passes.
func TestMutantsAreCaught(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the simulation again")
	}
	binary := filepath.Join(t.TempDir(), "mutants.exe")
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-o", binary, "-trimpath", "-overlay", overlay(t), "-vet=off", ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // with -trimpath, to share a release's build cache
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			run := exec.CommandContext(t.Context(), binary, "-test.cpu=1", "-test.failfast", "-test.run=^Test(ReleasedLease.*|Histories)$", "-histories=60000",
				fmt.Sprint("-from=", max(1, caughtBy[m.name])), "-guarantee="+m.breaks, "-lossy="+strconv.FormatBool(m.lossy()))
			run.Env = append(os.Environ(), "SFNODE_MUTANT="+m.name)
			output, err := run.CombinedOutput()
			verdict := regexp.MustCompile(`(?s)(` + m.breaks + ` violated [^\n]*)(?:.*seed (\d+) failed)?`).FindSubmatch(output)
			if err == nil || verdict == nil {
				t.Fatalf("want a violation of %s, got error %v and:\n%s", m.breaks, err, output)
			}
			t.Logf("%s, seed %s: %s", m.name, verdict[2], verdict[1])
			control := exec.CommandContext(t.Context(), binary, "-test.run=^TestHistories$", "-seed="+cmp.Or(string(verdict[2]), "1"), "-lossy="+strconv.FormatBool(m.lossy()))
			if output, err := control.CombinedOutput(); err != nil {
				t.Fatalf("the real code fails too: %v\n%s", err, output)
			}
		})
	}
}

// overlay writes sources that hold all the mutants, so that one build serves them
// all. It returns the file that tells go to use those sources.
func overlay(t *testing.T) string {
	t.Helper()
	directory, replace := t.TempDir(), map[string]string{}
	save := func(content []byte) string {
		path := filepath.Join(directory, strconv.Itoa(len(replace)))
		must(t, os.WriteFile(path, content, 0o600))
		return path
	}
	for _, m := range mutants {
		original, err := filepath.Abs(filepath.Join("..", "..", m.file))
		must(t, err)
		if replace[original] == "" {
			name, source := mutate(t, original, slices.DeleteFunc(slices.Clone(mutants), func(other mutant) bool { return other.file != m.file }))
			replace[original] = save([]byte(source))
			if choice := filepath.Join(filepath.Dir(original), "mutant.go"); replace[choice] == "" {
				replace[choice] = save(fmt.Appendf(nil, `package %s; import "os"; var chosenMutant = os.Getenv("SFNODE_MUTANT")`, name))
			}
		}
	}
	content, err := json.Marshal(struct{ Replace map[string]string }{replace})
	must(t, err)
	return save(content)
}

// mutate starts the function of each mutant with a wrong copy of its body, which runs if that mutant is chosen.
func mutate(t *testing.T, path string, chosen []mutant) (packageName, mutated string) {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	source := strings.ReplaceAll(string(content), "\r\n", "\n")
	file, err := parser.ParseFile(token.NewFileSet(), path, source, 0)
	must(t, err)
	for _, m := range chosen {
		if found := strings.Count(source, m.old); found != 1 {
			t.Fatalf("%s no longer applies: %s has %q %d times, want once; fit the mutant to the code", m.name, m.file, m.old, found)
		}
	}
	mutated = source
	for _, declaration := range slices.Backward(file.Decls) {
		function, is := declaration.(*ast.FuncDecl)
		if !is {
			continue
		}
		start := function.Body.Lbrace + 1 - file.FileStart
		body := source[start : function.Body.Rbrace-file.FileStart]
		if function.Type.Results == nil {
			body += "\nreturn"
		}
		for _, m := range chosen {
			if strings.Contains(body, m.old) {
				mutated = mutated[:start] + fmt.Sprintf("\nif chosenMutant == %q {%s\n}\n", m.name, strings.Replace(body, m.old, m.wrong, 1)) + mutated[start:]
			}
		}
	}
	return file.Name.Name, mutated
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
