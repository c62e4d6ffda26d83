// Package roster lists live members in a store that has a clock but no sessions.
// A seat is a record under CLUSTER/members that names the time at which it ends.
package roster

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/sfnode/sfnode/lease"
)

// seatLife outlasts two missed heartbeats.
const seatLife = 10 * time.Second

// Store is where the seats are kept. Only its own clock judges them.
type Store interface {
	lease.Store
	lease.Clock
}

// Roster is a [lease.Roster] for a store to embed.
type Roster struct{ store Store }

// In keeps the seats in store.
func In(store Store) Roster { return Roster{store} }

type seat struct {
	lease.Member
	Worker int `json:"worker"`
	// Expires is in Unix milliseconds.
	Expires int64 `json:"expires"`
}

// Hold lists the member as live for the next 10 s. A new member clears away the dead ones.
func (r Roster) Hold(ctx context.Context, cluster string, member lease.Member, worker int) error {
	now, err := r.store.Now(ctx, cluster)
	if err != nil {
		return err
	}
	value, err := json.Marshal(seat{Member: member, Worker: worker, Expires: now.Add(seatLife).UnixMilli()})
	if err != nil {
		return err
	}
	key := seatKey(cluster, member.Token)
	entry, err := r.store.Get(ctx, key)
	if err != nil {
		return err
	}
	if err := r.store.Swap(ctx, key, entry.Version, value); err != nil || entry.Version != 0 {
		return err
	}
	return r.sweep(ctx, cluster, now)
}

// Leave takes token off the list of live members.
func (r Roster) Leave(ctx context.Context, cluster, token string) error {
	key := seatKey(cluster, token)
	entry, err := r.store.Get(ctx, key)
	if err != nil || entry.Version == 0 {
		return err
	}
	return r.store.Delete(ctx, key, entry.Version)
}

// Seats lists the live members.
func (r Roster) Seats(ctx context.Context, cluster string) ([]lease.Seat, error) {
	now, err := r.store.Now(ctx, cluster)
	if err != nil {
		return nil, err
	}
	entries, err := r.store.List(ctx, directory(cluster))
	var seats []lease.Seat
	for token, entry := range entries {
		if held, live := parse(entry, now); live {
			seats = append(seats, lease.Seat{Token: token, Number: int64(held.Worker)})
		}
	}
	return seats, err
}

func (r Roster) sweep(ctx context.Context, cluster string, now time.Time) error {
	entries, err := r.store.List(ctx, directory(cluster))
	for token, entry := range entries {
		if _, live := parse(entry, now); live {
			continue
		}
		if err := r.store.Delete(ctx, seatKey(cluster, token), entry.Version); err != nil && !errors.Is(err, lease.ErrConflict) {
			return err
		}
	}
	return err
}

// parse takes a seat that ends far ahead for dead: it was written before the
// store's clock stepped back, and would bar its worker ID for the length of the step.
func parse(entry lease.Entry, now time.Time) (held seat, live bool) {
	if json.Unmarshal(entry.Value, &held) != nil {
		return seat{}, false
	}
	left := time.UnixMilli(held.Expires).Sub(now)
	return held, left > 0 && left < 6*seatLife
}

func directory(cluster string) string      { return cluster + "/members" }
func seatKey(cluster, token string) string { return directory(cluster) + "/" + token }
