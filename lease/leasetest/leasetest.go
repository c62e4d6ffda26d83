// Package leasetest is the suite that every lease.Store must pass.
package leasetest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sfnode/sfnode/lease"
)

// Run tests a store, and the extras that it offers. Each call of open returns a
// new client of one and the same store, closed when the test ends. The suite
// writes only under cluster names of its own.
func Run(t *testing.T, open func(t *testing.T) lease.Store) {
	t.Helper()
	type check struct {
		name string
		run  func(suite)
	}
	checks := []check{
		{"SwapIsConditional", suite.swapIsConditional},
		{"EqualValueMakesNewVersion", suite.equalValueMakesNewVersion},
		{"OneOfManyWritersWins", suite.oneOfManyWritersWins},
		{"AWriteOrdersLaterReads", suite.aWriteOrdersLaterReads},
		{"DeleteIsConditional", suite.deleteIsConditional},
		{"KeysAreExact", suite.keysAreExact},
		{"LargestKeyAndValue", suite.largestKeyAndValue},
		{"EndedContextIsNoConflict", suite.endedContextIsNoConflict},
	}
	store := open(t)
	if _, offered := store.(lease.Clock); offered {
		checks = append(checks, check{"Clock", suite.clock})
	}
	if _, offered := store.(lease.Roster); offered {
		checks = append(checks, check{"Roster", suite.roster})
	}
	if _, offered := store.(lease.Sequencer); offered {
		checks = append(checks, check{"Sequencer", suite.sequencer})
	}
	for _, test := range checks {
		t.Run(test.name, func(t *testing.T) {
			s := suite{T: t, open: open, store: open(t), cluster: "suite-" + rand.Text()}
			s.put(s.cluster, `{}`)
			test.run(s)
		})
	}
}

type suite struct {
	*testing.T
	open    func(*testing.T) lease.Store
	store   lease.Store
	cluster string
}

func (s suite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s suite) mustConflict(what string, err error) {
	s.Helper()
	if !errors.Is(err, lease.ErrConflict) {
		s.Fatalf("%s: got %v, want ErrConflict", what, err)
	}
}

// expect reads key through the client that last wrote, where no read may be stale.
func (s suite) expect(key, value string) lease.Version {
	s.Helper()
	entry, err := s.store.Get(s.Context(), key)
	s.must(err)
	if string(entry.Value) != value || (entry.Version == 0) != (value == "") {
		s.Fatalf("Get(%.80q) = %.80q at version %d, want %.80q", key, entry.Value, entry.Version, value)
	}
	return entry.Version
}

func (s suite) put(key, value string) lease.Version {
	s.Helper()
	s.must(s.store.Swap(s.Context(), key, 0, []byte(value)))
	return s.expect(key, value)
}

func (s suite) swapIsConditional() {
	key := s.cluster + "/workers/7"
	s.expect(key, "")
	s.mustConflict("update of an absent key", s.store.Swap(s.Context(), key, 1, []byte(`0`)))
	first := s.put(key, `1`)
	s.mustConflict("second create", s.store.Swap(s.Context(), key, 0, []byte(`0`)))
	s.mustConflict("second create of a cluster", s.store.Swap(s.Context(), s.cluster, 0, []byte(`0`)))
	s.must(s.store.Swap(s.Context(), key, first, []byte(`2`)))
	s.mustConflict("update at an old version", s.store.Swap(s.Context(), key, first, []byte(`0`)))
	s.expect(key, `2`)
}

func (s suite) equalValueMakesNewVersion() {
	key := s.cluster + "/workers/7"
	seen := []lease.Version{s.put(key, `1`)}
	for range 3 {
		s.must(s.store.Swap(s.Context(), key, seen[len(seen)-1], []byte(`1`)))
		version := s.expect(key, `1`)
		if slices.Contains(seen, version) {
			s.Fatalf("version %d came back after %v", version, seen)
		}
		seen = append(seen, version)
	}
}

func (s suite) oneOfManyWritersWins() {
	clients := make([]lease.Store, 8)
	for i := range clients {
		clients[i] = s.open(s.T)
	}
	for round := range 5 {
		key := fmt.Sprintf("%s/workers/%d", s.cluster, round)
		var version lease.Version
		for range 2 { // a create, then an update
			var wins, winner atomic.Int32
			var writers sync.WaitGroup
			for i, client := range clients {
				writers.Go(func() {
					err := client.Swap(s.Context(), key, version, fmt.Append(nil, i))
					if err == nil {
						wins.Add(1)
						winner.Store(int32(i))
					} else if !errors.Is(err, lease.ErrConflict) {
						s.Error(err)
					}
				})
			}
			writers.Wait()
			if wins.Load() != 1 {
				s.Fatalf("%d writers won at version %d, want 1", wins.Load(), version)
			}
			s.store = clients[winner.Load()]
			version = s.expect(key, fmt.Sprint(winner.Load()))
		}
	}
}

// aWriteOrdersLaterReads is how a newcomer is sure to see a fence: it claims, and then reads the cluster.
func (s suite) aWriteOrdersLaterReads() {
	fencer, claim := s, s.cluster+"/workers/7"
	s.store = s.open(s.T)
	version := s.put(claim, `0`)
	for round := range 10 {
		fence, before := fmt.Sprintf(`{"round":%d}`, round), `{}`
		if round > 0 {
			before = fmt.Sprintf(`{"round":%d}`, round-1)
		}
		s.must(fencer.store.Swap(s.Context(), s.cluster, fencer.expect(s.cluster, before), []byte(fence)))
		if round%2 == 0 {
			s.must(s.store.Swap(s.Context(), claim, version, []byte(`0`)))
		} else {
			s.mustConflict("second create", s.store.Swap(s.Context(), claim, 0, []byte(`1`)))
		}
		s.expect(s.cluster, fence)
		version = s.expect(claim, `0`)
	}
}

func (s suite) deleteIsConditional() {
	key := s.cluster + "/nodes/a"
	first := s.put(key, `1`)
	s.must(s.store.Swap(s.Context(), key, first, []byte(`2`)))
	s.mustConflict("delete at an old version", s.store.Delete(s.Context(), key, first))
	s.mustConflict("delete at version 0", s.store.Delete(s.Context(), key, 0))
	second := s.expect(key, `2`)
	s.must(s.store.Delete(s.Context(), key, second))
	s.expect(key, "")
	s.mustConflict("delete of an absent key", s.store.Delete(s.Context(), key, second))
	s.mustConflict("update of a deleted key", s.store.Swap(s.Context(), key, second, []byte(`3`)))
	s.put(key, `3`)
}

// keysAreExact catches case-blind collations, and wildcards in a prefix search.
func (s suite) keysAreExact() {
	names := []string{"A", "a", "a%20", "a_b", "axb"}
	for _, suffix := range []string{"a_", "A_", "ab", "a%25", "a_b"} {
		s.put(s.cluster+suffix, `{}`)
		s.put(s.cluster+suffix+"/nodes/only-"+suffix, `0`)
	}
	cluster := s.cluster + "a_"
	s.put(cluster+"/workers/1", `0`)
	versions := map[string]lease.Version{}
	for _, name := range names {
		versions[name] = s.put(cluster+"/nodes/"+name, `"`+name+`"`)
	}
	entries, err := s.store.List(s.Context(), cluster+"/nodes")
	s.must(err)
	if got, want := slices.Sorted(maps.Keys(entries)), slices.Concat(names, []string{"only-a_"}); !slices.Equal(got, want) {
		s.Fatalf("List = %q, want %q", got, want)
	}
	for name, version := range versions {
		if entry := entries[name]; string(entry.Value) != `"`+name+`"` || entry.Version != version {
			s.Errorf("List gives %q as %s at version %d, want version %d", name, entry.Value, entry.Version, version)
		}
	}
	if entries, err = s.store.List(s.Context(), s.cluster+"-absent/nodes"); err != nil || len(entries) != 0 {
		s.Errorf("List of an absent directory = %v, %v", entries, err)
	}
}

func (s suite) largestKeyAndValue() {
	cluster := s.cluster + strings.Repeat("%C3", 245)
	s.put(cluster, `{}`)
	key := cluster + "/nodes/"
	key += strings.Repeat("k", 1599-len(key))
	s.put(key+"1", `"`+strings.Repeat("é", 2047)+`"`)
	s.put(key+"2", `"🙂"`)
	if !strings.Contains(s.store.Locate(key), key) {
		s.Errorf("Locate(key) = %q, which does not hold the key", s.store.Locate(key))
	}
}

func (s suite) endedContextIsNoConflict() {
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	if _, err := s.store.Get(ctx, s.cluster); !errors.Is(err, context.Canceled) {
		s.Errorf("Get = %v, want context.Canceled", err)
	}
	if err := s.store.Swap(ctx, s.cluster+"/workers/1", 0, []byte(`1`)); !errors.Is(err, context.Canceled) {
		s.Errorf("Swap = %v, want context.Canceled", err)
	}
}

func (s suite) clock() {
	clock := s.store.(lease.Clock)
	before := time.Now()
	now, err := clock.Now(s.Context(), s.cluster)
	s.must(err)
	if now.Before(before.Add(-5*time.Second)) || now.After(time.Now().Add(5*time.Second)) {
		s.Errorf("Now = %v at %v", now, before)
	}
}

func (s suite) expectSeats(roster lease.Roster, want ...lease.Seat) {
	s.Helper()
	seats, err := roster.Seats(s.Context(), s.cluster)
	s.must(err)
	slices.SortFunc(seats, func(a, b lease.Seat) int { return strings.Compare(a.Token, b.Token) })
	if !slices.Equal(seats, want) {
		s.Fatalf("Seats = %v, want %v", seats, want)
	}
}

func (s suite) roster() {
	roster := s.store.(lease.Roster)
	s.expectSeats(roster)
	for range 2 {
		s.must(roster.Hold(s.Context(), s.cluster, lease.Member{Token: "A", Name: "n"}, 7))
		s.must(roster.Hold(s.Context(), s.cluster, lease.Member{Token: "AB", Name: "n"}, 0))
		s.expectSeats(roster, lease.Seat{Token: "A", Number: 7}, lease.Seat{Token: "AB"})
	}
	for range 2 {
		s.must(roster.Leave(s.Context(), s.cluster, "A"))
		s.expectSeats(roster, lease.Seat{Token: "AB"})
	}
}

func (s suite) sequencer() {
	sequencer := s.store.(lease.Sequencer)
	member := lease.Member{Token: "A", Name: "n"}
	for previous := int64(-1); previous < 2; {
		number, err := sequencer.Enroll(s.Context(), s.cluster, member)
		s.must(err)
		if number <= previous {
			s.Fatalf("Enroll = %d after %d", number, previous)
		}
		s.must(sequencer.Hold(s.Context(), s.cluster, member, 99))
		s.expectSeats(sequencer, lease.Seat{Token: "A", Number: number, Numbered: true})
		s.must(sequencer.Leave(s.Context(), s.cluster, "A"))
		s.expectSeats(sequencer)
		previous = number
	}
}
