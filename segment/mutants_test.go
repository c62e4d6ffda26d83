package segment_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// mutants are bugs, each put in by replacing text that occurs once in a source file.
var mutants = []struct{ name, file, old, wrong, caughtBy, sign string }{
	{"ServesWhatTheWitnessRefused", "lane.go", "case errors.Is(err, ledger.ErrTaken):\n\t\treturn errAgain", "case errors.Is(err, ledger.ErrTaken):\n\t\treturn nil",
		"SurvivesRewoundCounters", "issued twice"},
	{"NeverTellsTheWitnessWhatItMissed", "watch.go", "if !halted(err) {", "if false {", "OneLossAfterTheOther", "issued twice"},
	{"RepairsWithNoWitness", "rewind.go", "return 0, false", "return 0, true", "StopsUntilItIsRaised", "went backwards"},
	{"KeepsTheMarkToItself", "rewind.go", "if marked != stored.notice {", "if false {", "StopsUntilItIsRaised", "went backwards"},
	{"KeepsItsBufferAfterARaise", "rewind.go", "max(l.floor, n.Floor)", "l.floor", "StopsUntilItIsRaised", "after the rewind"},
	{"SharesAWriteWithLateCallers", "strict.go", "!w.counted || ", "", "StrictIncreases", "was issued after"},
	{"GivesRangesAfterAMove", "rewind.go", "if l.retired = n.retired(); l.retired {", "if false {", "OfAMove", "issued twice"},
}

// TestMutantsAreCaught runs a history over each mutant, and demands that it fails for the right reason.
func TestMutantsAreCaught(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the package once for each mutant")
	}
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			original, err := filepath.Abs(m.file)
			must(t, err)
			content, err := os.ReadFile(original)
			must(t, err)
			source := strings.ReplaceAll(string(content), "\r\n", "\n")
			equal(t, "places where the mutation applies", strings.Count(source, m.old), 1)
			mutated, overlay := filepath.Join(t.TempDir(), m.file), filepath.Join(t.TempDir(), "overlay.json")
			must(t, os.WriteFile(mutated, []byte(strings.Replace(source, m.old, m.wrong, 1)), 0o600))
			content, err = json.Marshal(struct{ Replace map[string]string }{map[string]string{original: mutated}})
			must(t, err)
			must(t, os.WriteFile(overlay, content, 0o600))

			run := exec.CommandContext(t.Context(), "go", "test", "-trimpath", "-overlay", overlay, "-vet=off", "-count=1", "-failfast",
				"-run", m.caughtBy, ".", "-seeds=500")
			run.Env = append(os.Environ(), "CGO_ENABLED=0") // with -trimpath, to share a release's build cache
			output, err := run.CombinedOutput()
			if err == nil || !regexp.MustCompile(`_test.go:\d+: .*`+m.sign).Match(output) {
				t.Fatalf("want a failure that says %q, got error %v and:\n%s", m.sign, err, output)
			}
		})
	}
}
