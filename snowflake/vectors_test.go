package snowflake_test

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/sfnode/sfnode/snowflake"
)

// The Java client's tests read the same file, so the two decoders agree.
func TestSharedVectors(t *testing.T) {
	text, err := os.ReadFile("testdata/vectors.tsv")
	if err != nil {
		t.Fatal(err)
	}
	covered := map[string]bool{}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		columns := strings.SplitN(line, "\t", 3)
		if len(columns) != 3 {
			t.Fatalf("too few columns in %q", line)
		}
		id, err := strconv.ParseUint(columns[1], 10, 64)
		if err != nil {
			t.Fatal(err)
		}
		if got := decodeVector(columns[0], id); got != columns[2] {
			t.Errorf("layout %s, ID %d: got %q, want %q", columns[0], id, got, columns[2])
		}
		covered[columns[0]] = true
	}
	for _, preset := range append(snowflake.Presets(), snowflake.DecodeOnlyPresets()...) {
		if !covered[preset] {
			t.Errorf("preset %s has no vector, so nothing holds the Java client to it", preset)
		}
	}
}

// decodeVector returns the columns that follow the ID.
func decodeVector(spec string, id uint64) string {
	layout, err := snowflake.ParseLayout(spec)
	var parts snowflake.Parts
	if err == nil {
		parts, err = layout.Decode(snowflake.ID(id))
	}
	switch {
	case errors.Is(err, snowflake.ErrInvalidLayout):
		return "invalid-layout"
	case errors.Is(err, snowflake.ErrInvalidID):
		return "invalid-id"
	case err != nil:
		return err.Error()
	}
	datacenter, machine := layout.SplitWorker(parts.Worker)
	return fmt.Sprintf("%d\t%d\t%d\t%d\t%d", parts.Time.UnixMilli(), parts.Worker, datacenter, machine, parts.Sequence)
}
