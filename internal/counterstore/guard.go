package counterstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/failure"
)

// CallTimeout bounds one attempt to reach a store.
const CallTimeout = 5 * time.Second

// Config is what a [Guard] needs.
type Config struct {
	// Kind is "segment" or "sequence", as in the commands.
	Kind string
	// Store holds the record and the graves.
	Store Store
	// Cell returns a counter.
	Cell func(name string, shape counter.Shape) Cell
	// Witness may be nil. So may Names, which has ledgers only of the names that were created.
	Witness, Names *Witness
	// Unsettled tells that the record is shared with counters which no raise of all can reach.
	Unsettled bool
	Journal   JournalConfig
	Logger    hclog.Logger
}

// Guard keeps the counters of one store from going back. It is safe for concurrent use.
type Guard struct {
	Config
	began      time.Time
	lifetime   context.Context
	end        context.CancelFunc
	goroutines sync.WaitGroup
	// Each of these wakes one goroutine.
	toPoll, toLook, toWrite chan struct{}
	looking                 sync.Mutex
	listed                  atomic.Int64

	mu    sync.Mutex
	watch counter.Watch
	// Polls are numbered. These are the last that began, ended and stamped.
	begun, ended, stamped int64
	// A caller waits for the next poll if hurried, and for the next stamp if awaited.
	hurried, awaited, unstamped, warned bool
	// err is how the last poll ended. polled is closed when the next one has.
	err    error
	polled chan struct{}
	lanes  map[string]*Lane
	// last has the node's last range, and uses counts the ranges and the openings.
	last *Lane
	uses int64
	// due is the lanes to look at, and whether to read their graves.
	due map[*Lane]bool
}

// NewGuard reads the journal, and starts to listen.
func NewGuard(config Config) *Guard {
	g := &Guard{
		Config: config, began: time.Now(), err: failure.NoAnswerYet,
		polled: make(chan struct{}), lanes: map[string]*Lane{}, due: map[*Lane]bool{},
		toPoll: make(chan struct{}, 1), toLook: make(chan struct{}, 1), toWrite: make(chan struct{}, 1),
	}
	g.lifetime, g.end = context.WithCancel(context.Background())
	journal := g.openJournal()
	g.goroutines.Go(func() { g.keepJournal(journal) })
	g.goroutines.Go(g.keepPolling)
	g.goroutines.Go(g.keepLooking)
	return g
}

// Close writes the journal, and returns once the goroutines have ended.
func (g *Guard) Close() {
	g.mu.Lock()
	g.end()
	g.mu.Unlock()
	g.goroutines.Wait()
}

// spawn runs work in a goroutine that Close waits for, unless Close came first.
func (g *Guard) spawn(work func()) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	open := g.lifetime.Err() == nil
	if open {
		g.goroutines.Go(work)
	}
	return open
}

func (g *Guard) uptime() int64 { return time.Since(g.began).Milliseconds() }

func wake(sleeper chan<- struct{}) {
	select {
	case sleeper <- struct{}{}:
	default:
	}
}

func (g *Guard) keepPolling() {
	for g.lifetime.Err() == nil {
		g.mu.Lock()
		watch := g.watch
		call, due := watch.Next(g.uptime(), g.unstamped, g.awaited)
		pause := time.Duration(due-g.uptime()) * time.Millisecond
		if g.hurried || pause <= 0 {
			g.begun, g.hurried, pause = g.begun+1, false, 0
			g.unstamped, g.awaited = g.unstamped && call == counter.Read, g.awaited && call == counter.Read
		}
		g.mu.Unlock()
		if pause == 0 && !g.takeIn(g.poll(call, watch)) {
			failure.Sleep(g.lifetime, counter.RetryEvery*time.Millisecond)
		} else if pause > 0 {
			select {
			case <-time.After(pause):
			case <-g.toPoll:
			case <-g.lifetime.Done():
			}
		}
	}
}

func (g *Guard) poll(call counter.Call, watch counter.Watch) (counter.Poll, error) {
	ctx, cancel := context.WithTimeout(g.lifetime, CallTimeout)
	defer cancel()
	var stored Record
	var absent bool
	var err error
	switch call {
	case counter.Read:
		stored, err = g.Store.Read(ctx, RecordName)
		absent = errors.Is(err, ErrNotFound)
	case counter.Stamp:
		stored, absent, err = stamp(ctx, g.Store)
	case counter.Report:
		stored, err = editRecord(ctx, g.Store, func(r counter.Record) counter.Record { return watch.Reported(r, time.Now().UnixMilli()) })
	}
	record, damage := counter.DecodeRecord(stored.Shape)
	poll := counter.Poll{Call: call, Outcome: counter.Done, Record: record, Pulse: stored.Next, Uptime: g.uptime()}
	switch {
	case damage != nil:
		poll.Outcome, err = counter.Failed, fmt.Errorf("the store's record %q: %w", RecordName, damage)
	case absent && (call == counter.Read || watch.Pulse > 0):
		err = nil
	case failure.IsAnswer(err):
		poll.Outcome = counter.Refused
	case err != nil:
		poll.Outcome = counter.Failed
	case call == counter.Read:
		poll.Found = stored.Next
	default:
		poll.Found = stored.Next - 1
	}
	return poll, err
}

// takeIn reports whether the store answered.
func (g *Guard) takeIn(poll counter.Poll, err error) bool {
	g.mu.Lock()
	before := g.watch
	var news counter.News
	g.watch, news = g.watch.Step(poll)
	g.ended = g.begun
	switch {
	case poll.Call == counter.Read:
	case poll.Outcome == counter.Failed:
		g.unstamped = true
	default: // a lack of rights on the record says nothing of the counters
		if err != nil && !g.warned {
			g.Logger.Warn("cannot write the store's record, so nodes cannot tell each other of a loss of data", "store", g.Store.String(), "error", err)
		}
		g.stamped, g.warned, err = g.ended, g.warned || err != nil, nil
	}
	g.err = err
	close(g.polled)
	g.polled = make(chan struct{})
	watch, stopped := g.watch, g.follow(news)
	g.mu.Unlock()

	for _, notify := range stopped {
		notify()
	}
	if watch.Pulse != before.Pulse {
		wake(g.toWrite)
	}
	if news.Loss && !watch.Record.Settled && (g.Witness == nil || watch.Record.Blind) {
		g.Logger.Error("the store has lost writes; what was not raised since then answers rewound", "store", g.Store.String(), "remedy", RaiseAll(g.Kind))
	}
	return poll.Outcome != counter.Failed
}

// RaiseAll is the command that ends a loss.
func RaiseAll(kind string) string { return "sfnode " + kind + " raise --all --by N" }

// await returns once ready holds, which it calls with the lock. It fails with the first poll that does so.
func (g *Guard) await(ctx context.Context, wanted *bool, ready func(first int64) bool) error {
	g.mu.Lock()
	first, ended := g.begun+1, g.ended
	if wanted != nil {
		*wanted = true
		wake(g.toPoll)
	}
	for !ready(first) {
		polled, err, failed := g.polled, g.err, g.ended > ended && !g.watch.Heard
		g.mu.Unlock()
		if failed {
			return err
		}
		select {
		case <-polled:
		case <-ctx.Done():
			return fmt.Errorf("listening for a loss of data: %w", ctx.Err())
		case <-g.lifetime.Done():
			return ErrClosed
		}
		g.mu.Lock()
	}
	g.mu.Unlock()
	return nil
}

func (g *Guard) sure() bool    { return g.watch.Standing(g.uptime()).Sure }
func (g *Guard) decided() bool { return !g.watch.Doubt && (!g.watch.Owed || g.watch.Barred) }

// Listen returns once the node may take a range.
func (g *Guard) Listen(ctx context.Context) error {
	return g.await(ctx, nil, func(int64) bool { return g.sure() })
}

func (g *Guard) stamp(ctx context.Context) error {
	return g.await(ctx, &g.awaited, func(first int64) bool { return g.stamped >= first && g.sure() })
}

// Heard waits for the first poll, and returns how the last one ended.
func (g *Guard) Heard(ctx context.Context) (err error) {
	waited := g.await(ctx, nil, func(int64) bool { err = g.err; return g.ended > 0 && (err != nil || g.decided()) })
	return cmp.Or(waited, err)
}

// Glance is what a guard knows of its store without asking.
type Glance struct {
	// Err is how the last poll ended.
	Err error
	// Record changes with each loss, and with each notice that is announced.
	Record counter.Record
	// Listed counts all that the last listing read, also what is deleted or reserved.
	Listed int
}

// Glance does not wait for the first poll.
func (g *Guard) Glance() Glance {
	g.mu.Lock()
	defer g.mu.Unlock()
	return Glance{Err: g.err, Record: g.watch.Record, Listed: int(g.listed.Load())}
}

// Refresh polls now, and returns the store's standing.
func (g *Guard) Refresh(ctx context.Context) (counter.Standing, error) {
	err := g.await(ctx, &g.hurried, func(first int64) bool { return g.ended >= first && g.watch.Heard && g.decided() })
	return g.Standing(), err
}

// Standing does no I/O.
func (g *Guard) Standing() counter.Standing {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.watch.Standing(g.uptime())
}

// ForCounters returns standing as it bears on the counters that exist.
func (g *Guard) ForCounters(standing counter.Standing) counter.Standing {
	standing.Settled = standing.Settled && !g.Unsettled
	return standing
}

// Announce tells all nodes to look at the counter called name. If the store
// refuses that, they learn of the change at their next range.
func (g *Guard) Announce(ctx context.Context, name string) error {
	err := g.edit(ctx, func(r counter.Record) counter.Record { return r.Change(counter.Tag(name)) })
	if failure.IsAnswer(err) {
		g.Logger.Warn("cannot tell running nodes of a change", "error", err)
		return nil
	}
	return err
}

// Settle ends the loss at lostAt, once every counter has been raised, and tells all nodes to look.
func (g *Guard) Settle(ctx context.Context, lostAt, by int64) error {
	var latest int64
	err := g.edit(ctx, func(r counter.Record) counter.Record {
		latest = r.LostAt
		return r.Settle(lostAt, by)
	})
	if err == nil && latest != lostAt {
		return fmt.Errorf("%w: another loss was reported meanwhile; run the command again", failure.Rewound)
	}
	return err
}

// Expire ends the counters of all periods up to day, which is yyyyMMdd.
func (g *Guard) Expire(ctx context.Context, day int64) error {
	return g.edit(ctx, func(r counter.Record) counter.Record { r.Expired = max(r.Expired, day); return r })
}

// edit looks first, since its stamps could hide a loss.
func (g *Guard) edit(ctx context.Context, change func(counter.Record) counter.Record) error {
	_, err := g.Refresh(ctx)
	if err == nil {
		_, err = editRecord(ctx, g.Store, change)
	}
	if err != nil {
		return fmt.Errorf("write the record of %s: %w", g.Store, err)
	}
	return nil
}
