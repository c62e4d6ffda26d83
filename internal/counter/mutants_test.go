package counter

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// mutants each break one rule, by replacing text that occurs once in a source file.
var mutants = []struct{ name, file, old, wrong, story, sign string }{
	{"IgnoresTheRecord", "record.go", "return !r.Settled && n.After", "return false && n.After", "PowerCut", "issued twice"},
	{"SkipsTheStamp", "lane.go", "return Action{Phase: Stamping}", "return l.stamped(seen)", "NewNodeComesFirst|RestoreUnder", "issued twice"},
	{"TrustsAnOldWrite", "lane.go", "seen.Uptime < l.trustedUntil", "true", "OldNodeComesFirst", "issued twice"},
	{"KeepsARangeFromBeforeTheLoss", "lane.go", "l.LostAt > l.round.lostAt || ", "", "OldNodeComesFirst", "issued twice"},
	{"ListensOnlyAtItsStart", "watch.go", "Back: !w.Heard || seen.Uptime-w.HeardAt > Lapse", "Back: w.HeardAt == 0", "OldNodeComesFirst", "issued twice"},
	{"StaysSettled", "record.go", "r.Settled = false\n", "", "PowerCut", "issued twice"},
	{"DoesNotListen", "watch.go", "w.SureAt = seen.Uptime + Listen", "w.SureAt = 0", "NewNodeComesFirst", "issued twice"},
	{"BelievesAStalePulse", "watch.go", "w.Doubt = true\n", "w.Owed = true\n", "NoLoss", "false loss"},
	{"BelievesAStaleCounter", "lane.go", "case l.phase == Reading:\n", "case false:\n", "NoLoss", "false loss"},
	{"ForgetsTheJournal", "watch.go", "return Watch{Record: Record{LostAt: lostAt}, Pulse: pulse}", "return Watch{}", "PowerCut", "issued twice"},
	{"KeepsItsMemoryToItself", "recover.go", "if l.Lost <= max(stored.Rewound, stored.Floor) {", "if true {", "RaiseByNothing", "issued twice|does not serve"},
	{"AcceptsALowRaise", "lane.go", " || stored.Floor < l.Lost) {", ") {", "RaiseTooLow", "is not marked"},
	{"LeavesNoGrave", "lane.go", "l.Lost > l.round.Grave {", "false {", "Vanished", "issued twice"},
	{"KeepsItsBufferAfterARaise", "record.go", "tags = append(tags, r.Changed[first:first+tagLength])", "", "NoLoss", "had barred it"},
	{"ServesWithoutTheWitness", "lane.go", "if l.round.Witness != Done {", "if true {", "WitnessAloneRemembers", "issued twice"},
	{"TrustsAWitnessThatForgot", "recover.go", "case seen.Witnessed < l.Granted:", "case false:", "WitnessLosesDataToo", "issued twice"},
	{"ForgetsItsRangeAtARestart", "lane.go", "max(m.Granted, other.Granted)", "0", "OutageTakesBoth", "issued twice"},
	{"MendsTheWitnessThatItAsks", "recover.go", "Phase: Asking", "Phase: Asking, Testimony: Testimony{Granted: l.Granted}", "OutageTakesBoth", "issued twice"},
	{"SealsTheWitnessThatItAsks", "recover.go", "Phase: Asking", "Phase: Asking, Testimony: Testimony{Seal: l.unclaimed}", "WitnessMissed", "issued twice"},
	{"ForgetsTheMargin", "lane.go", "case margin > 0:", "case false:", "CreatorPauses", "issued twice"},
	{"TakesAnOldMargin", "record.go", "n.Floor == 0 || n.After < r.LostAt", "n.Floor == 0", "CreatorPauses", "issued twice"},
	{"EveryNodeLifts", "recover.go", "case stored.Lifter == l.round.Token:", "case true:", "RepairJumpsOnce", "more than once"},
}

// TestMutantsAreCaught demands that the simulation fails on each mutant, for the right reason.
func TestMutantsAreCaught(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the package once for each mutant")
	}
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			original := must(filepath.Abs(m.file))
			source := strings.ReplaceAll(string(must(os.ReadFile(original))), "\r\n", "\n")
			if count := strings.Count(source, m.old); count != 1 {
				t.Fatalf("the mutation applies in %d places", count)
			}
			mutated, overlay := filepath.Join(t.TempDir(), m.file), filepath.Join(t.TempDir(), "overlay.json")
			must(0, os.WriteFile(mutated, []byte(strings.Replace(source, m.old, m.wrong, 1)), 0o600))
			must(0, os.WriteFile(overlay, must(json.Marshal(struct{ Replace map[string]string }{map[string]string{original: mutated}})), 0o600))

			run := exec.CommandContext(t.Context(), "go", "test", "-trimpath", "-overlay", overlay, "-vet=off", "-count=1", "-failfast",
				"-run", "TestHistories/"+m.story, ".", "-histories=300")
			run.Env = append(os.Environ(), "CGO_ENABLED=0") // with -trimpath, to share a release's build cache
			if output, err := run.CombinedOutput(); err == nil || !regexp.MustCompile(`-seed \d+: .*(`+m.sign+`)`).Match(output) {
				t.Fatalf("want a failure that says %q, got error %v and:\n%s", m.sign, err, output)
			}
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
