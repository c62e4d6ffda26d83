package counterstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/failure"
)

const (
	// waitPause is how long a lane leaves the store alone while another node lifts its counter.
	waitPause = 20 * time.Millisecond
	// takeTimeout covers the listening and the several calls of one range, on a slow store.
	takeTimeout = 4 * CallTimeout
)

// Cell is one counter in its store. Its lane makes one call at a time, which ends within [CallTimeout].
type Cell interface {
	Read(ctx context.Context) (counter.Stored, error)
	// Advance also returns the value that it found. It answers [ErrExhausted] if amount does not fit, or [ErrOvertaken].
	Advance(ctx context.Context, amount int64) (found int64, stored counter.Stored, err error)
	// Post replaces the notice that the last call showed, unless that has changed.
	Post(ctx context.Context, notice counter.Notice) (counter.Stored, error)
	// Step is the step that the last call showed, or 0.
	Step() int64
	// Most is how many values fit in one advance.
	Most() int64
	// String names the counter and its store.
	String() string
}

// Lane runs a counter.Lane. It is safe for concurrent use.
type Lane struct {
	guard     *Guard
	name, tag string
	shape     counter.Shape
	cell      Cell

	// turn lets in one round at a time, which alone may use machine and cell.
	turn    chan struct{}
	machine counter.Lane
	queue   queue

	// The guard's lock covers the rest. notify is nil while the lane is closed.
	notify         func()
	openings, used int64
	state          State
}

// State is a lane as its last round left it.
type State struct {
	counter.Memory
	// Start is the declared one, or 0.
	Start int64
	// Drop is the value below which the node must not serve what it holds.
	Drop int64
	// Step is the stored step, or 0 before the store has answered.
	Step            int64
	Ranges, Repairs int64
	Retired         bool
	// Err is how the last take ended, or why the last look found the counter stopped.
	Err error
}

// newLane needs the lock.
func (g *Guard) newLane(name string, shape counter.Shape) *Lane {
	l := &Lane{guard: g, name: name, tag: counter.Tag(name), shape: shape, cell: g.Cell(name, shape), turn: make(chan struct{}, 1)}
	if l.machine.Shape = shape; g.lanes[name] != nil {
		l.machine.Memory = g.lanes[name].state.Memory
	}
	l.state.Memory, g.lanes[name] = l.machine.Memory, l
	return l
}

// Open returns the lane of a counter, with all that the node remembers of it. A declared
// counter has start as in counter.Request, and that of a period has since and day as in
// counter.Memory. Until the lane is closed, notify is called whenever its Drop may have risen.
func (g *Guard) Open(name string, shape counter.Shape, start, since, day int64, notify func()) *Lane {
	g.mu.Lock()
	defer g.mu.Unlock()
	l := g.lanes[name]
	if l == nil || l.shape != shape {
		l = g.newLane(name, shape)
	}
	g.uses++
	l.openings++
	l.state.Start = max(l.state.Start, start)
	l.notify, l.used, l.state.Since, l.state.Day = notify, g.uses, max(l.state.Since, since), max(l.state.Day, day)
	return l
}

// Close ends one opening. The last leaves only the lane's memory, for as long as there is room.
func (l *Lane) Close() {
	g := l.guard
	g.mu.Lock()
	defer g.mu.Unlock()
	if l.openings--; l.openings > 0 {
		return
	}
	if l.notify = nil; l.state.Seen == 0 && g.lanes[l.name] == l {
		delete(g.lanes, l.name)
	} else if len(g.lanes) > maxRemembered {
		wake(g.toWrite)
	}
}

// State does no I/O.
func (l *Lane) State() State {
	l.guard.mu.Lock()
	defer l.guard.mu.Unlock()
	return l.state
}

// Take returns values [from, to) that hold about want IDs. Near the end it
// settles for fewer, but not for fewer than least. After an error nothing is owned.
func (l *Lane) Take(ctx context.Context, want, least int64, strict bool) (from, to int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, takeTimeout)
	defer cancel()
	action, err := l.run(ctx, counter.Request{Want: want, Least: least, Strict: strict}, false, true)
	return action.From, action.To, err
}

// Look returns why the counter gives no range, if that is known without listening.
func (l *Lane) Look(ctx context.Context) error {
	if err := l.guard.Heard(ctx); err != nil {
		return fmt.Errorf("%s: %w", l.cell, err)
	}
	_, err := l.run(ctx, counter.Request{}, true, false)
	if !IsUnknown(err) {
		return err
	}
	switch reached, unread := l.guard.Names.Reached(ctx, l.name, 1); {
	case reached > 0:
		_, err = l.run(ctx, counter.Request{Recorded: reached}, true, false)
	case unread != nil && l.State().Start > 0: // or else a name that was in use could be made anew
		err = fmt.Errorf("%s: %w", l.cell, unread)
	}
	return err
}

// look reports whether it came to an end.
func (l *Lane) look(ctx context.Context, withGrave bool) bool {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	action, err := l.run(ctx, counter.Request{}, withGrave, false)
	return action.Phase != counter.Waiting && !failure.IsOutage(err) && !errors.Is(err, ErrNoWitness)
}

// run repeats rounds until one has a result. Unless patient, Waiting is one.
func (l *Lane) run(ctx context.Context, request counter.Request, withGrave, patient bool) (action counter.Action, err error) {
	for again := true; again; {
		select {
		case l.turn <- struct{}{}:
			action, err = l.round(ctx, request, withGrave)
			l.publish(action)
			<-l.turn
		case <-ctx.Done():
		}
		switch again = false; {
		case err != nil, action.Phase == counter.Serving, action.Phase == counter.Resting:
		case ctx.Err() != nil:
			err = ctx.Err()
		case action.Phase == counter.Proving:
			_, err = l.guard.Refresh(ctx)
			again = err == nil
		case action.Phase == counter.Repeating:
			again = true
		case patient:
			failure.Sleep(ctx, waitPause)
			err = l.guard.Listen(ctx)
			again = err == nil
		}
	}
	if err != nil {
		action, err = counter.Action{}, fmt.Errorf("%s: %w", l.cell, err)
	}
	if !errors.Is(err, context.Canceled) { // which says nothing about the store
		l.conclude(err, request.Want > 0)
	}
	return action, err
}

func (l *Lane) observe() counter.Observation {
	return counter.Observation{Standing: l.guard.ForCounters(l.guard.Standing()), Uptime: l.guard.uptime()}
}

// round needs the turn.
func (l *Lane) round(ctx context.Context, request counter.Request, withGrave bool) (action counter.Action, err error) {
	g, state := l.guard, l.State()
	l.machine.Since, l.machine.Day = state.Since, state.Day
	request.Start, request.Token = state.Start, rand.Text()[:6]
	var ledger Page
	if g.Witness != nil {
		ledger, err = g.Witness.consult(ctx, l.name)
		if request.Witness, request.Witnessed = outcomeOf(err), ledger.Of(l.shape).Next; request.Witness == counter.Failed {
			return action, err
		}
	}
	if withGrave || !l.machine.Fit {
		grave, err := readGrave(ctx, g.Store, l.name)
		if failure.IsOutage(err) {
			return action, err
		}
		request.Grave = grave.Next
	}
	var stored counter.Stored
	for l.machine, action = l.machine.Begin(request, l.observe()); ; {
		var found int64
		switch action.Phase {
		case counter.Reading:
			stored, err = l.cell.Read(ctx)
		case counter.Lifting:
			l.noteRepair(stored.Next, stored.Next+action.Amount)
			fallthrough
		case counter.Advancing:
			found, stored, err = l.cell.Advance(ctx, action.Amount)
		case counter.Posting:
			stored, err = l.cell.Post(ctx, action.Notice)
		case counter.Burying:
			err = bury(ctx, g.Store, l.name, action.Amount, max(l.cell.Step(), state.Step))
		case counter.Stamping:
			err = g.stamp(ctx)
		case counter.Claiming, counter.Asking, counter.Telling:
			ledger, err = g.Witness.testify(ctx, l.name, l.shape, ledger, action.Testimony)
		case counter.Refusing:
			return action, l.refusal(action, stored, err)
		case counter.Failing:
			return action, err
		default:
			return action, nil
		}
		if action.Announce && err == nil {
			_ = g.Announce(ctx, l.name) // or else the others learn of it at their next range
		}
		seen := l.observe()
		seen.Outcome, seen.Stored, seen.Found, seen.Witnessed = outcomeOf(err), stored, found, ledger.Of(l.shape).Next
		l.machine, action = l.machine.Step(seen)
	}
}

func outcomeOf(err error) counter.Outcome {
	switch {
	case err == nil:
		return counter.Done
	case errors.Is(err, ErrNoWitness):
		return counter.Down
	case errors.Is(err, ErrNotFound):
		return counter.Absent
	case errors.Is(err, ErrExhausted), errors.Is(err, errTaken), errors.Is(err, ErrOvertaken):
		return counter.Taken
	}
	return counter.Failed
}

func (l *Lane) noteRepair(found, raisedTo int64) {
	l.guard.Logger.Error("a counter's store has lost writes; raising the counter above all that it can have served",
		"counter", l.name, "store", l.guard.Store.String(), "found", found, "raised_to", raisedTo)
	l.guard.mu.Lock()
	defer l.guard.mu.Unlock()
	l.state.Repairs++
}

// publish needs the turn.
func (l *Lane) publish(last counter.Action) {
	g := l.guard
	g.mu.Lock()
	defer g.mu.Unlock()
	l.machine.Since, l.machine.Day = l.state.Since, l.state.Day
	l.state.Memory, l.state.Drop = l.machine.Memory, max(l.state.Drop, l.machine.Drop)
	l.state.Step, l.state.Retired = cmp.Or(l.cell.Step(), l.state.Step), last.Reason == counter.Deleted || last.Reason == counter.Moved
	switch last.Phase {
	case counter.Serving:
		g.uses++
		g.last, l.used, g.unstamped = l, g.uses, g.unstamped || last.Unstamped
		if l.state.Ranges++; !last.Unstamped {
			wake(g.toWrite)
		}
	case counter.Proving:
		g.watch = g.watch.Prove(l.machine.LostAt, last.Blind)
	}
}

// conclude records how an attempt ended, and logs a change. A look cannot tell
// whether a write would fail or succeed for other reasons than the counter's own state.
func (l *Lane) conclude(err error, took bool) {
	g := l.guard
	g.mu.Lock()
	previous, notify, known := l.state.Err, l.notify, l.state.Seen > 0
	changed := took || halted(err) || err == nil && halted(previous)
	if changed {
		l.state.Err = err
	}
	g.mu.Unlock()
	if notify == nil {
		return
	}
	switch {
	case !changed || !known:
	case failure.IsAnswer(err) && (!failure.IsAnswer(previous) || errors.Is(err, ErrRewound) && !errors.Is(previous, ErrRewound)):
		g.Logger.Error("cannot use a counter", "error", err)
	case err != nil && previous == nil:
		g.Logger.Warn("cannot reach a counter; trying again", "error", err)
	case err == nil && previous != nil:
		g.Logger.Info("a counter is usable again", "counter", l.cell.String())
	}
	notify()
}

func halted(err error) bool {
	return errors.Is(err, ErrRewound) || errors.Is(err, ErrNotFound) || errors.Is(err, ErrMismatch)
}

// refusal is the error of a round that ends in Refusing. cause is that of its last action.
func (l *Lane) refusal(action counter.Action, stored counter.Stored, cause error) error {
	switch action.Reason {
	case counter.Unknown:
		return cause
	case counter.Expired:
		return ErrExpired
	case counter.Deleted, counter.Moved:
		return Retirement(stored.Notice)
	case counter.Vanished:
		return Vanished(l.guard.Kind, action.Amount)
	case counter.Exhausted:
		return fmt.Errorf("%w: it has reached %d", ErrExhausted, action.Amount)
	}
	err := Rewound(l.guard.Kind, max(action.Amount, stored.Reached()))
	if w := l.guard.Witness; w != nil && stored.Rewound == 0 && w.Err() != nil {
		return fmt.Errorf("%w. Or wait, as nodes repair it when the witness is back: %w", err, ErrNoWitness)
	}
	if cause != nil {
		return fmt.Errorf("%w. Other nodes have not been told that value yet: %s", err, cause.Error())
	}
	return err
}
