package lease_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sfnode/sfnode/lease"
)

func (s *flakyStore) owners() []lease.Owner {
	var stored lease.Record
	s.must(json.Unmarshal(s.entry().Value, &stored))
	return stored.Owners()
}

func (s *flakyStore) expectOwners(want ...lease.Owner) {
	s.t.Helper()
	if got := s.owners(); !slices.Equal(got, want) {
		s.t.Fatalf("the owners are %+v, want %+v", got, want)
	}
}

func owner(token string, from, until int64) lease.Owner {
	return lease.Owner{Name: "node " + token, From: from, Until: until}
}

func TestTheHistoryHasEachOwnerThatCouldHaveIssued(t *testing.T) {
	s := newStore(t)
	s.claim("crashed", 1000, 5000)
	s.must(s.claim("closed", 6000, 9000).Release(t.Context(), 7000))
	s.must(s.claim("idle", 7500, 9000).Release(t.Context(), 0))
	_, err := s.extend(s.claim("live", 8000, 9000), 12000)
	s.must(err)
	s.expectOwners(owner("live", 8000, 12000), owner("closed", 6000, 7000), owner("crashed", 1000, 5000))
}

func TestAClaimWhoseReplyWasLostIsListedOnce(t *testing.T) {
	s := newStore(t)
	s.claim("a", 1000, 5000)
	s.loseReply = true
	if _, err := s.tryClaim("b", 5000, 9000); err == nil {
		t.Fatal("the reply was not lost")
	}
	s.claim("b", 5500, 9500)
	s.expectOwners(owner("b", 5500, 9500), owner("a", 1000, 5000))
}

func TestAStaleReadDoesNotEnterTheHistory(t *testing.T) {
	s := newStore(t)
	first := s.claim("a", 1000, 5000)
	stale := s.entry()
	s.must(first.Release(t.Context(), 2000))
	s.claim("b", 3000, 6000)
	s.staleRead = &stale
	s.claim("c", 6000, 9000)
	s.expectOwners(owner("c", 6000, 9000), owner("b", 3000, 6000), owner("a", 1000, 2000))
}

func TestARepairPutsTheHistoryBack(t *testing.T) {
	s := newStore(t)
	s.claim("a", 1000, 5000)
	held := s.claim("b", 5000, 9000)
	s.must(s.Delete(t.Context(), key, s.entry().Version))
	_, err := s.extend(held, 10000)
	s.must(err)
	s.expectOwners(owner("b", 5000, 10000), owner("a", 1000, 5000))
}

func TestTheHistoryIsBounded(t *testing.T) {
	for _, test := range []struct {
		padding          string
		owners, maxBytes int
	}{
		{"api-", 11, 2048},
		{strings.Repeat("n", 253), 3, 2048},
		{strings.Repeat("<", 253), 1, 4096}, // six bytes each in JSON
	} {
		s := newStore(t)
		var want []lease.Owner
		for i := range int64(20) {
			name, from := fmt.Sprint(test.padding, i), 1767225600000+i*1000
			_, err := lease.Claim(t.Context(), s, key, lease.Record{Token: fmt.Sprint("t", i), Name: name, Address: name, From: from, Until: from + 1000}, from)
			s.must(err)
			want = slices.Insert(want, 0, lease.Owner{Name: name, Address: name, From: from, Until: from + 1000})
		}
		s.expectOwners(want[:test.owners]...)
		if size := len(s.entry().Value); size > test.maxBytes {
			t.Errorf("the record has %d bytes, want at most %d", size, test.maxBytes)
		}
	}
}

func TestADamagedHistoryBarsNoClaimAndNamesNobody(t *testing.T) {
	for _, earlier := range []string{
		`null`, `7`, `"x"`, `{}`, `[1]`, `[null]`,
		`[{"name":"x","until":900}]`, `[{"name":"x","from":"1","until":900}]`, `[{"from":1,"until":900}]`,
	} {
		s := newStore(t)
		s.must(s.Swap(t.Context(), key, 0, []byte(`{"token":"","name":"node a","from":1000,"until":2000,"earlier":`+earlier+`}`)))
		s.claim("b", 3000, 4000)
		s.expectOwners(owner("b", 3000, 4000), owner("a", 1000, 2000))
	}
}
