package lease_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/sfnode/sfnode/internal/memstore"
	"github.com/sfnode/sfnode/lease"
)

const key = "orders/workers/7"

var errLost = errors.New("the reply was lost")

// flakyStore has faults that each strike once.
type flakyStore struct {
	*memstore.Store
	t          *testing.T
	loseReply  bool
	staleRead  *lease.Entry
	beforeSwap func()
}

func newStore(t *testing.T) *flakyStore { return &flakyStore{Store: memstore.New(), t: t} }

func (s *flakyStore) Get(ctx context.Context, key string) (lease.Entry, error) {
	if stale := s.staleRead; stale != nil {
		s.staleRead = nil
		return *stale, nil
	}
	return s.Store.Get(ctx, key)
}

func (s *flakyStore) Swap(ctx context.Context, key string, version lease.Version, value []byte) error {
	if interrupt := s.beforeSwap; interrupt != nil {
		s.beforeSwap = nil
		interrupt()
	}
	err := s.Store.Swap(ctx, key, version, value)
	if s.loseReply {
		s.loseReply = false
		return errLost
	}
	return err
}

func (s *flakyStore) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *flakyStore) entry() lease.Entry {
	entry, err := s.Store.Get(s.t.Context(), key)
	s.must(err)
	return entry
}

func (s *flakyStore) tryClaim(token string, now, until int64) (*lease.Lease, error) {
	return lease.Claim(s.t.Context(), s, key, lease.Record{Token: token, Name: "node " + token, From: now, Until: until}, now)
}

func (s *flakyStore) claim(token string, now, until int64) *lease.Lease {
	s.t.Helper()
	held, err := s.tryClaim(token, now, until)
	s.must(err)
	return held
}

func (s *flakyStore) extend(held *lease.Lease, until int64) (restored bool, err error) {
	return held.Renew(s.t.Context(), until, 0)
}

func (s *flakyStore) expect(token string, from, until int64) {
	s.t.Helper()
	var got lease.Record
	s.must(json.Unmarshal(s.entry().Value, &got))
	if got.Token != token || got.From != from || got.Until != until {
		s.t.Fatalf("stored %+v, want token %q from %d until %d", got, token, from, until)
	}
}

func (s *flakyStore) expectTakenBy(token string, err error) {
	s.t.Helper()
	if taken, is := errors.AsType[*lease.TakenError](err); !is || taken.Record.Token != token {
		s.t.Fatalf("got %v, want a TakenError that names %s", err, token)
	}
}

func TestAWorkerIDIsTakenUntilItsReservationEnds(t *testing.T) {
	s := newStore(t)
	s.claim("a", 1000, 5000)
	_, err := s.tryClaim("b", 4999, 9000)
	s.expectTakenBy("a", err)
	s.claim("b", 5000, 9000)
	s.expect("b", 5000, 9000)
}

func TestAClaimThatLosesARaceIsRefused(t *testing.T) {
	s := newStore(t)
	s.beforeSwap = func() { s.claim("a", 1000, 5000) }
	_, err := s.tryClaim("b", 1000, 6000)
	s.expectTakenBy("a", err)
	s.expect("a", 1000, 5000)
}

func TestAClaimNeedsAToken(t *testing.T) {
	if _, err := newStore(t).tryClaim("", 1000, 5000); !errors.Is(err, lease.ErrRefused) {
		t.Errorf("got %v, want ErrRefused", err)
	}
}

func TestTheNextOwnerStartsAfterTheLastIDThoughItsClockIsBehind(t *testing.T) {
	s := newStore(t)
	s.must(s.claim("a", 1000, 60_000).Release(t.Context(), 9000))
	s.expect("", 1000, 9000)
	_, err := s.tryClaim("b", 6999, 30_000)
	s.expectTakenBy("", err)
	s.claim("b", 7000, 30_000)
	s.expect("b", 9000, 30_000)
}

func TestALostReplyGrantsNothingAndIsFoundAgain(t *testing.T) {
	s := newStore(t)
	s.loseReply = true
	if held, err := s.tryClaim("a", 1000, 5000); held != nil || !errors.Is(err, errLost) {
		t.Fatalf("got %v, %v", held, err)
	}
	held := s.claim("a", 1000, 4000)
	s.expect("a", 1000, 5000)

	s.loseReply = true
	if _, err := s.extend(held, 8000); !errors.Is(err, errLost) || held.Record().Until != 5000 {
		t.Fatalf("got %v, and a bound of %d", err, held.Record().Until)
	}
	_, err := s.extend(held, 6000)
	s.must(err)
	s.expect("a", 1000, 8000)
}

func TestAFormerOwnerNeverWrites(t *testing.T) {
	s := newStore(t)
	former := s.claim("a", 1000, 5000)
	beforeTakeover := s.entry()
	s.claim("b", 5000, 9000)
	for _, read := range []*lease.Entry{nil, &beforeTakeover} {
		s.staleRead = read
		_, err := s.extend(former, 20_000)
		s.expectTakenBy("b", err)
		s.staleRead = read
		s.must(former.Release(t.Context(), 2000))
		s.expect("b", 5000, 9000)
	}
}

func TestAStaleReadIsNeitherALossNorATakeover(t *testing.T) {
	s := newStore(t)
	first := s.claim("a", 1000, 60_000)
	beforeRelease := s.entry()
	s.must(first.Release(t.Context(), 2000))
	held := s.claim("b", 3000, 9000)
	for _, read := range []lease.Entry{{}, beforeRelease} {
		s.staleRead = &read
		if restored, err := s.extend(held, 10_000); restored || err != nil {
			t.Fatalf("got %v, %v", restored, err)
		}
		s.expect("b", 3000, 10_000)
	}
}

func TestReleaseNeverGoesBelowTheStart(t *testing.T) {
	s := newStore(t)
	s.must(s.claim("a", 1000, 5000).Release(t.Context(), 0))
	s.expect("", 1000, 1000)
}

func TestADamagedRecordIsNeverFree(t *testing.T) {
	for _, value := range []string{``, `null`, `{}`, `[]`, `{"until":null}`, `{"until":-5}`, `{"until":"5"}`, `{"until":5`} {
		s := newStore(t)
		s.must(s.Swap(t.Context(), key, 0, []byte(value)))
		if _, err := s.tryClaim("a", 1000, 5000); !errors.Is(err, lease.ErrRefused) || !strings.Contains(err.Error(), key) {
			t.Errorf("%q: got %v, want ErrRefused with the key", value, err)
		}
	}
}

func TestALossIsReportedThoughRepliesToItsRepairAreLost(t *testing.T) {
	s := newStore(t)
	held := s.claim("a", 1000, 5000)
	s.Store = memstore.New()
	for _, until := range []int64{6000, 7000} {
		s.loseReply = true
		if restored, err := s.extend(held, until); restored || !errors.Is(err, errLost) {
			t.Fatalf("got %v, %v", restored, err)
		}
	}
	for _, want := range []bool{true, false} {
		if restored, err := s.extend(held, 8000); restored != want || err != nil {
			t.Fatalf("got %v, %v; want restored %v", restored, err, want)
		}
	}
	s.expect("a", 1000, 8000)
}

func TestAStaleReadAndALostReplyTogetherAreNoLoss(t *testing.T) {
	s := newStore(t)
	held := s.claim("a", 1000, 5000)
	s.staleRead = &lease.Entry{}
	s.beforeSwap = func() { s.beforeSwap = func() { s.loseReply = true } }
	if _, err := s.extend(held, 6000); !errors.Is(err, errLost) {
		t.Fatalf("got %v", err)
	}
	s.expect("a", 1000, 6000)
	if restored, err := s.extend(held, 7000); restored || err != nil {
		t.Fatalf("got %v, %v", restored, err)
	}
}
