package protocol

import (
	"bytes"
	"os"
	"testing"
)

const recordsFile = "testdata/records.jsonl"

// decision is one line of the vectors for records. Own is the wanted record of
// "claim". Time is the now of "claim", the until of "renew" and the unusedFrom of "release".
// Then is absent if the decision fails. The pools are those of "follow".
type decision struct {
	Decide     string  `json:"decide"`
	Stored     Record  `json:"stored,omitzero"`
	Own        Record  `json:"own,omitzero"`
	Time       int64   `json:"time,omitzero"`
	Alive      int64   `json:"alive,omitzero"`
	Then       Record  `json:"then,omitzero"`
	StoredPool Pool    `json:"storedPool,omitzero"`
	KnownPool  Pool    `json:"knownPool,omitzero"`
	Outcome    Outcome `json:"outcome,omitzero"`
}

// TestRecordVectors is to the decisions on records what TestVectors is to the machine.
func TestRecordVectors(t *testing.T) {
	var text []byte
	add := func(d decision) { text = append(append(text, encode(t, d)...), '\n') }
	own := Record{Token: "A", Span: Span{10_000, 20_000}, Alive: 11_000, Repairs: 1}
	released := Record{Span: Span{10_000, 12_000}, Repairs: 1}
	for _, stored := range storedRecords() {
		for _, now := range []int64{stored.Until - maxClaimWait - 1, stored.Until - maxClaimWait, stored.Until - 1, stored.Until} {
			if stored.Repairs == 0 {
				wanted := Record{Token: "A", Span: Span{now, now + 1500}, Alive: now}
				then, _ := Claim(stored, wanted, now)
				add(decision{Decide: "claim", Stored: stored, Own: wanted, Time: now, Then: then})
			}
		}
		then, _ := Renew(stored, own, 20_001, 14_000)
		add(decision{Decide: "renew", Stored: stored, Own: own, Time: 20_001, Alive: 14_000, Then: then})
		unusedFrom := 9999 + 3000*int64(stored.Repairs)
		then, _ = Release(stored, own, unusedFrom)
		add(decision{Decide: "release", Stored: stored, Own: own, Time: unusedFrom, Then: then})
		for _, known := range []Record{own, released} {
			then, _ = Mend(stored, known)
			add(decision{Decide: "mend", Stored: stored, Own: known, Then: then})
		}
	}
	known := Pool{Range{4, 7}, 500}
	for _, resizedAt := range []int64{0, 499, 500, 501} {
		for _, workers := range []Range{{4, 7}, {4, 8}, {0, 7}} {
			stored := Pool{workers, resizedAt}
			add(decision{Decide: "follow", StoredPool: stored, KnownPool: known, Outcome: Follow(stored, known)})
		}
	}
	if *update {
		if err := os.WriteFile(recordsFile, text, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if kept, err := os.ReadFile(recordsFile); err != nil || !bytes.Equal(bytes.ReplaceAll(kept, []byte("\r"), nil), text) {
		t.Errorf("a decision differs from %s (error %v); run with -update to see which", recordsFile, err)
	}
}

func storedRecords() []Record {
	records := []Record{{}}
	for _, token := range []string{"A", "B", ""} {
		for _, span := range []Span{{9999, 9999}, {9999, 25_000}, {10_000, 11_000}, {10_000, 20_000}, {10_000, 25_000}, {20_000, 30_000}} {
			for repairs := range 3 {
				records = append(records, Record{Token: token, Span: span, Alive: 10_500, Repairs: repairs})
			}
		}
	}
	return records
}
