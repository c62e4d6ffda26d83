package journal_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/journal"
)

// Java's JournalTest opens the same file.
func TestANodesEntryOfFormat1OpensWhole(t *testing.T) {
	subject := journal.Subject{Kind: "node", Store: "zk1:2181,zk2:2181/ids", Cluster: "订单 <a>"}
	stored := slices.Collect(journal.Entries[json.RawMessage]("testdata", subject))
	found := slices.Collect(journal.Entries[cluster.Memory]("testdata", subject))
	if len(stored) != 1 || len(found) != 1 {
		t.Fatalf("found %s as %+v; want one entry", stored, found)
	}
	if again, err := json.Marshal(found[0]); err != nil || !slices.Equal(again, stored[0]) {
		t.Errorf("%s is written again as %s: %v", stored[0], again, err)
	}
}
