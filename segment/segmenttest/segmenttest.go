// Package segmenttest is the suite that every segment.Store must pass.
package segmenttest

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/segment"
)

// Run tests a store. Each call of open returns a new client of one and the same
// store, closed when the test ends. The suite writes only names of its own.
func Run(t *testing.T, open func(t *testing.T) segment.Store) {
	t.Helper()
	for _, test := range []struct {
		name string
		run  func(suite)
	}{
		{"AbsentStaysAbsent", suite.absentStaysAbsent},
		{"CreateNeverOverwrites", suite.createNeverOverwrites},
		{"AdvanceAddsExactly", suite.advanceAddsExactly},
		{"OverflowChangesNothing", suite.overflowChangesNothing},
		{"ReshapeIsConditional", suite.reshapeIsConditional},
		{"SetStepChangesOnlyTheStep", suite.setStepChangesOnlyTheStep},
		{"RemoveLeavesNoTrace", suite.removeLeavesNoTrace},
		{"ClockTellsTheTime", suite.clockTellsTheTime},
		{"NamesStayText", suite.namesStayText},
		{"SpellingsAreOneCounterOrTwo", suite.spellingsAreOneCounterOrTwo},
		{"EndedContextIsNoAnswer", suite.endedContextIsNoAnswer},
		{"OneOfManyCreatorsWins", suite.oneOfManyCreatorsWins},
		{"OneOfManyShapesWins", suite.oneOfManyShapesWins},
		{"RangesNeverOverlap", suite.rangesNeverOverlap},
		{"ReshapeIsOrderedWithAdvance", suite.reshapeIsOrderedWithAdvance},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.run(suite{T: t, open: open, store: open(t), name: "suite-" + rand.Text()})
		})
	}
}

type suite struct {
	*testing.T
	open  func(*testing.T) segment.Store
	store segment.Store
	name  string
}

func (s suite) removeLeavesNoTrace() {
	remover, removes := s.store.(segment.Remover)
	if !removes {
		return
	}
	kept := s.create(s.name+"-kept", 7, 1)
	s.create(s.name, 5, 1)
	_, err := s.store.Reshape(s.Context(), s.name, "", "shape")
	s.must(errors.Join(err, remover.Remove(s.Context(), s.name), remover.Remove(s.Context(), s.name)))
	_, err = s.store.Read(s.Context(), s.name)
	s.mustFail("Read after Remove", err, segment.ErrNotFound)
	for _, want := range []segment.Record{kept, s.create(s.name, 1, 2)} {
		got, err := s.store.Read(s.Context(), want.Name)
		s.equal("Read", got, err, want)
	}
}

func (s suite) clockTellsTheTime() {
	if clock, offered := s.store.(lease.Clock); offered {
		s.create(s.name, 1, 1)
		now, err := clock.Now(s.Context(), "")
		if s.must(err); time.Since(now).Abs() > time.Minute {
			s.Errorf("Now = %v at %v", now, time.Now())
		}
	}
}

func (s suite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s suite) mustFail(what string, err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("%s: got %v, want %q", what, err, want)
	}
}

func (s suite) create(name string, start, step int64) segment.Record {
	s.Helper()
	s.must(s.store.Create(s.Context(), name, start, step))
	return segment.Record{Name: name, Next: start, Step: step}
}

func (s suite) equal(what string, got segment.Record, err error, want segment.Record) {
	s.Helper()
	if err != nil || got != want {
		s.Fatalf("%s = %+v, %v; want %+v", what, got, err, want)
	}
}

// expect looks for want through both Read and List.
func (s suite) expect(want segment.Record) {
	s.Helper()
	got, err := s.store.Read(s.Context(), want.Name)
	s.equal("Read", got, err, want)
	if listed := s.listed(want.Name); len(listed) != 1 || listed[0] != want {
		s.Fatalf("List has %+v, want %+v once", listed, want)
	}
}

func (s suite) listed(name string) []segment.Record {
	s.Helper()
	records, err := s.store.List(s.Context())
	s.must(err)
	return slices.DeleteFunc(records, func(record segment.Record) bool { return record.Name != name })
}

func (s suite) absentStaysAbsent() {
	_, err := s.store.Advance(s.Context(), s.name, 1)
	s.mustFail("Advance", err, segment.ErrNotFound)
	_, err = s.store.Reshape(s.Context(), s.name, "", "shape")
	s.mustFail("Reshape", err, segment.ErrNotFound)
	_, err = s.store.Read(s.Context(), s.name)
	s.mustFail("Read", err, segment.ErrNotFound)
	if listed := s.listed(s.name); len(listed) != 0 {
		s.Fatalf("List has %+v, which was never created", listed)
	}
	want := segment.Record{Name: s.name, Next: 1, Step: 10}
	s.must(s.open(s.T).Create(s.Context(), s.name, 1, 10))
	s.expect(want)
	if s.store.String() == "" {
		s.Fatal("String is empty")
	}
}

func (s suite) createNeverOverwrites() {
	want := s.create(s.name, 500, 1_000_000)
	s.mustFail("a second Create", s.store.Create(s.Context(), s.name, 1, 7), segment.ErrExists)
	s.expect(want)
}

func (s suite) advanceAddsExactly() {
	want := s.create(s.name, 1, 2000)
	// The last sums are ones that a float64 cannot hold.
	for _, amount := range []int64{2000, 1, 1 << 33, 1<<60 + 1, 1, 1} {
		want.Next += amount
		got, err := s.store.Advance(s.Context(), s.name, amount)
		s.equal("Advance", got, err, want)
	}
	s.expect(want)
}

func (s suite) overflowChangesNothing() {
	want := s.create(s.name, math.MaxInt64-10, 5)
	for _, amount := range []int64{11, 12, math.MaxInt64} {
		_, err := s.store.Advance(s.Context(), s.name, amount)
		s.mustFail("Advance past the end", err, segment.ErrExhausted)
		s.expect(want)
	}
	want.Next = math.MaxInt64
	got, err := s.store.Advance(s.Context(), s.name, 10)
	s.equal("Advance to the end", got, err, want)
	_, err = s.store.Advance(s.Context(), s.name, 1)
	s.mustFail("Advance from the end", err, segment.ErrExhausted)
	s.expect(want)
}

func (s suite) reshapeIsConditional() {
	want := s.create(s.name, 1<<60+1, 10)
	first, longest := `{"set":"a'\\%"}`, strings.Repeat("x", 255)
	for _, step := range []struct{ old, shape, want string }{
		{"other", first, ""},
		{"", first, first},
		{"", "late", first},
		{first, first, first},
		{strings.ToUpper(first), "folded", first},
		{first, longest, longest},
	} {
		want.Shape = step.want
		got, err := s.store.Reshape(s.Context(), s.name, step.old, step.shape)
		s.equal("Reshape from "+step.old, got, err, want)
		s.expect(want)
	}
	s.mustFail("Create", s.store.Create(s.Context(), s.name, 1, 7), segment.ErrExists)
	want.Next += 3
	got, err := s.store.Advance(s.Context(), s.name, 3)
	s.equal("Advance", got, err, want)
}

func (s suite) namesStayText() {
	longest := strings.Repeat("号", segment.MaxNameLength-len(s.name))
	var wanted []segment.Record
	for i, suffix := range []string{"", "/a", "%2Fa", "/../b", ":shape", ":step", "*", "_", "%", `'; -- "\`, "{a} b", longest} {
		want := s.create(s.name+suffix, int64(100*i+1), int64(i+1))
		want.Next++
		got, err := s.store.Advance(s.Context(), want.Name, 1)
		s.equal("Advance", got, err, want)
		want.Shape = strings.Repeat("s", i+1)
		got, err = s.store.Reshape(s.Context(), want.Name, "", want.Shape)
		s.equal("Reshape", got, err, want)
		wanted = append(wanted, want)
	}
	for _, want := range wanted {
		s.expect(want)
	}
}

func (s suite) spellingsAreOneCounterOrTwo() {
	want, other := s.create(s.name+"a", 1, 10), s.name+"A"
	if err := s.store.Create(s.Context(), other, 1, 10); err != nil {
		s.mustFail("Create in another case", err, segment.ErrExists)
	} else {
		defer s.expect(want)
		want.Name = other
	}
	want.Shape = "shape"
	got, err := s.store.Reshape(s.Context(), other, "", want.Shape)
	s.equal("Reshape", got, err, want)
	want.Next += 5
	got, err = s.store.Advance(s.Context(), other, 5)
	s.equal("Advance", got, err, want)
	got, err = s.store.Read(s.Context(), other)
	s.equal("Read", got, err, want)
	s.expect(want)
}

func (s suite) endedContextIsNoAnswer() {
	s.create(s.name, 1, 10)
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	_, readErr := s.store.Read(ctx, s.name)
	_, advanceErr := s.store.Advance(ctx, s.name, 1)
	_, reshapeErr := s.store.Reshape(ctx, s.name, "", "shape")
	_, listErr := s.store.List(ctx)
	for call, err := range map[string]error{
		"Create": s.store.Create(ctx, s.name+"2", 1, 10), "Read": readErr, "Advance": advanceErr, "Reshape": reshapeErr, "List": listErr,
	} {
		if err == nil || slices.ContainsFunc([]error{segment.ErrNotFound, segment.ErrExists, segment.ErrExhausted, segment.ErrRefused},
			func(answer error) bool { return errors.Is(err, answer) }) {
			s.Errorf("%s with an ended context: got %v, want an error that leaves the outcome unknown", call, err)
		}
	}
}

func (s suite) setStepChangesOnlyTheStep() {
	setter, able := s.store.(segment.StepSetter)
	if !able {
		s.Skip("the store is no segment.StepSetter")
	}
	s.mustFail("SetStep", setter.SetStep(s.Context(), s.name, 5), segment.ErrNotFound)
	s.create(s.name, 70, 10)
	want, err := s.store.Reshape(s.Context(), s.name, "", "shape")
	s.must(err)
	for _, want.Step = range []int64{1_000_000, 1, 1} {
		s.must(setter.SetStep(s.Context(), s.name, want.Step))
		s.expect(want)
	}
}
