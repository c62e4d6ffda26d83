package simulation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/journal"
	"github.com/sfnode/sfnode/lease"
)

var (
	errNetwork = errors.New("the connection was lost")
	// errDead is final, so that what is left of a crashed node winds down at once.
	errDead = fmt.Errorf("%w: the process is dead", lease.ErrRefused)
)

// client is one process's connection to the fake store, and the network between them.
type client struct{ *process }

type basics interface {
	lease.Store
	OpenJournal() (cluster.Journal, journal.Found[cluster.Memory])
	ReportLoss(ctx context.Context, cluster string, lostWriteMilli, nowMilli int64) error
}

// home marks a state directory, on which no node listens.
type home struct{}

func (home) Home() string { return "here" }

// store returns a client that offers only the scenario's extras.
func (p *process) store() lease.Store {
	c := client{p}
	switch p.extras {
	case noExtras:
		return struct{ basics }{c}
	case local:
		return struct {
			basics
			lease.Clock
			home
		}{c, c, home{}}
	case clockAndRoster:
		return struct {
			basics
			lease.Clock
			lease.Roster
		}{c, c, c}
	default:
		return c
	}
}

type requestKind int

const (
	// inSession is a read or a roster request, which cannot overtake a later one.
	inSession requestKind = iota
	recordWrite
)

// request carries apply to the server and its answer back.
func (c client) request(ctx context.Context, kind requestKind, apply func() error) error {
	c.awaitResume()
	if c.dead {
		return errDead
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	err := c.exchange(ctx, kind, apply)
	c.answered = err == nil || errors.Is(err, lease.ErrConflict)
	c.awaitResume()
	if c.dead {
		return errDead
	}
	return err
}

func (c client) exchange(ctx context.Context, kind requestKind, apply func() error) error {
	if c.down && !c.cutOff() {
		c.sleep(c.upTo(4 * time.Millisecond))
		return errNetwork
	}
	if c.cutOff() || c.strikes(lostRequest, c.rarity) {
		return c.fail(ctx)
	}
	if kind == recordWrite && c.strikes(lateRequest, c.rarity) {
		gaveUp, sent := false, c.now()
		c.after(c.upTo(pick(c.random, c.scale/4, 2*c.scale)), func() {
			// A request does not outlive the data that it was aimed at.
			if !c.lostDataSince(sent) && apply() == nil && gaveUp {
				c.count(lateWrite)
			}
		})
		defer func() { gaveUp = true }()
		return c.fail(ctx)
	}
	sent, sentTo := c.now(), c.session.stray
	if !c.connected && c.extras == allExtras {
		if err := c.wait(ctx, 4*c.roundTrip); err != nil { // TCP, TLS, the handshake and the credentials
			return err
		}
	}
	c.connected = true
	c.sleep(c.oneWay())
	if c.down || c.lostDataSince(sent) && c.extras == allExtras {
		return errNetwork
	}
	c.answered = true
	err := apply()
	c.sleep(c.oneWay())
	if kind == recordWrite {
		c.mayPause(pauseAtReply, 2*c.rarity)
	}
	if sentTo != nil && sentTo != c.stray { // it was stopped, which breaks the connection
		return errNetwork
	}
	if c.strikes(lostReply, c.rarity) {
		return c.fail(ctx)
	}
	if c.strikes(lateReply, 2*c.rarity) {
		if err := c.suffer(ctx, c.upTo(2*c.scale)); err != nil {
			return err
		}
	}
	return err
}

func (c client) oneWay() time.Duration { return c.roundTrip*3/8 + c.upTo(c.roundTrip/8) }

// fail mostly reports a broken connection soon, and sometimes hangs until ctx ends.
func (c client) fail(ctx context.Context) error {
	delay := c.upTo(c.scale / 4)
	if c.oneIn(16) {
		delay = time.Hour
	}
	if err := c.suffer(ctx, delay); err != nil {
		return err
	}
	return errNetwork
}

func (c client) suffer(ctx context.Context, delay time.Duration) error {
	c.troubles++
	defer func() { c.troubles-- }()
	return c.wait(ctx, delay)
}

// read may be stale, even behind the client's own writes. Only the cluster's record
// after a loss, or just after a write once it was resized, is not: every real store keeps that order.
func (c client) read(key string) (entry lease.Entry, stale bool) {
	if c.readIn = c.session; c.onStray() {
		return c.stray.states[key].Entry, true
	}
	ordered := key == clusterName && (c.lossCount > 0 || c.resizeCount > 0 && c.wroteLast)
	if len(c.server.states[key]) > 0 && !ordered && c.strikes(staleRead, c.rarity/3) {
		return c.server.read(key, 1+c.random.IntN(4)).Entry, true
	}
	return c.server.read(key, 0).Entry, false
}

// ask is request for calls that return a value.
func ask[T any](ctx context.Context, c client, answer func() T) (T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var value, none T
	if err := c.request(ctx, inSession, func() error { value = answer(); return nil }); err != nil {
		return none, err
	}
	return value, nil
}

func (c client) tell(ctx context.Context, kind requestKind, apply func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.request(ctx, kind, apply)
}

func (c client) Get(ctx context.Context, key string) (lease.Entry, error) {
	entry, err := ask(ctx, c, func() lease.Entry {
		entry, stale := c.read(key)
		c.noteRead(key, entry.Value, stale)
		return entry
	})
	if err == nil && key == clusterName {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.noteRange(parse(entry.Value))
	}
	return entry, err
}

func (c client) Swap(ctx context.Context, key string, version lease.Version, value []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	write, sent, read := c.noteSent(key, value), c.session, c.readIn
	err := c.request(ctx, recordWrite, func() error {
		if err := c.vouch(sent, read, version); err != nil {
			return err
		}
		previous := c.stored(key)
		if write.worker >= 0 && write.Token != "" && !c.mends(write) && c.server.read(key, 0).Version == version {
			c.checkEvidence()
		}
		err := c.server.write(c.now(), write, version, value)
		if err == nil {
			c.checkApplied(previous, write)
		}
		return c.passToStray(key, version, err)
	})
	if err == nil {
		c.noteAcknowledged(write)
		if c.process == c.witness && c.witnessDawdles && write.Repairs > 0 {
			c.witnessDawdles = false
			c.sleep(c.upTo(reaction / 2))
		}
	}
	return err
}

func (c client) Delete(ctx context.Context, key string, version lease.Version) error {
	return c.tell(ctx, recordWrite, func() error { return c.server.write(c.now(), write{key: key}, version, nil) })
}

func (c client) List(ctx context.Context, directory string) (map[string]lease.Entry, error) {
	return ask(ctx, c, func() map[string]lease.Entry {
		entries := map[string]lease.Entry{}
		for _, key := range slices.Sorted(maps.Keys(c.server.states)) {
			if name, below := strings.CutPrefix(key, directory+"/"); below {
				if entry, _ := c.read(key); entry.Version != 0 {
					entries[name] = entry
				}
			}
		}
		return entries
	})
}

func (client) Locate(key string) string { return key }

func (c client) Now(ctx context.Context, _ string) (time.Time, error) {
	return ask(ctx, c, func() time.Time {
		c.session.vouched = false
		now := time.Now().Add(c.server.clockOffset)
		c.storeOffsetMilli = max(c.storeOffsetMilli, now.UnixMilli()-c.host.elapsed(c.now()).Milliseconds()+1)
		return now
	})
}

func (c client) Enroll(ctx context.Context, cluster string, member lease.Member) (int64, error) {
	return ask(ctx, c, func() int64 {
		number := c.server.nextNumber
		c.server.nextNumber++
		c.server.seats = append(c.server.seats, seat{lease.Seat{Token: member.Token, Number: number, Numbered: true}, cluster, c.process})
		return number
	})
}

func (c client) Skip(ctx context.Context, _ string, _ lease.Member, count int) error {
	return c.tell(ctx, inSession, func() error {
		c.server.nextNumber += int64(count)
		return nil
	})
}

func (c client) Watch(ctx context.Context, _ string) error {
	if ctx.Err() != nil {
		return ctx.Err() // with both ready, select would choose at random
	}
	select {
	case <-c.alarm:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c client) Hold(ctx context.Context, cluster string, member lease.Member, worker int) error {
	return c.tell(ctx, inSession, func() error {
		if !slices.ContainsFunc(c.server.seats, func(held seat) bool { return held.cluster == cluster && held.Token == member.Token }) {
			c.server.seats = append(c.server.seats, seat{lease.Seat{Token: member.Token, Number: int64(worker)}, cluster, c.process})
		}
		return nil
	})
}

func (c client) Leave(ctx context.Context, cluster, token string) error {
	return c.tell(ctx, inSession, func() error {
		c.server.unseat(cluster, token)
		return nil
	})
}

func (c client) Seats(ctx context.Context, cluster string) ([]lease.Seat, error) {
	return ask(ctx, c, func() (seats []lease.Seat) {
		listed := c.server.seats
		if c.onStray() {
			listed = c.stray.seats
		}
		for _, held := range listed {
			if held.cluster == cluster {
				seats = append(seats, held.Seat)
			}
		}
		return seats
	})
}
