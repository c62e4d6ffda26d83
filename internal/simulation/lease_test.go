package simulation

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/sfnode/sfnode/lease"
)

// Close releases again when a later step of it fails. Random histories seldom
// fit a successor's whole life between the two tries, so this one is scripted.
func TestReleasedLeaseNeverWritesAgain(t *testing.T) {
	w := newWorld(scenario{extras: noExtras, rarity: 100, roundTrip: time.Microsecond}, rand.New(rand.NewPCG(1, 0)))
	store, key := w.newProcess(&host{}).store(), workersPrefix+"0"
	claimAndRelease := func(token string, from int64) *lease.Lease {
		held, err := lease.Claim(t.Context(), store, key, lease.Record{Token: token, From: from, Until: from + 500}, from)
		if err == nil {
			err = held.Release(t.Context(), from+100)
		}
		if err != nil {
			t.Fatal(err)
		}
		return held
	}
	first := claimAndRelease("A", 1000)
	claimAndRelease("B", 2000)
	successors := w.server.read(key, 0)

	if err := first.Release(t.Context(), 1100); err != nil {
		t.Errorf("second Release = %v, want nil", err)
	}
	if _, err := first.Renew(t.Context(), 3000, 0); !errors.Is(err, lease.ErrRefused) {
		t.Errorf("Renew after Release = %v, want ErrRefused", err)
	}
	if stored := w.server.read(key, 0); stored.Version != successors.Version {
		t.Errorf("disjoint spans violated when the successor's record %s became %s", successors.Value, stored.Value)
	}
}
