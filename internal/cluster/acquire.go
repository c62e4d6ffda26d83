package cluster

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"strconv"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/lease"
)

const (
	// sequenceTries is how many numbered seats a node takes before it picks a free worker ID itself.
	sequenceTries = 3
	// recordsPerGuess sets how many single reads are worth trying before all records are read.
	recordsPerGuess = 16
	// maxSkip bounds what scattering costs the store.
	maxSkip = 1024
)

// The values of [lease.Record.Placement].
const (
	placedAnywhere = "any"
	placedByPin    = "pinned"
)

var (
	// ErrFull reports that every worker ID is held or still reserved.
	ErrFull error = failure.Temporary("no worker ID is free")
	// ErrWorkerTaken reports that a pinned worker ID is another node's.
	ErrWorkerTaken error = failure.Temporary("the pinned worker ID is taken")
)

// Applicant is a node in search of a worker ID.
type Applicant struct {
	lease.Member
	// Wanted is the record to claim, but for the member's fields.
	Wanted lease.Record
	// NowMilli is the time at which a worker ID must be free.
	NowMilli int64
	// Scatter moves the sequence on by a random amount first.
	Scatter bool
	// Previous is the name's record. Without a Sequencer, its worker ID is tried first.
	Previous NameRecord
	// Preferred, if set, is the worker ID to try first.
	Preferred *int
	// Pinned, if set, is the only worker ID that will do.
	Pinned *int
}

// draw is a random number, since the token is random.
func (a Applicant) draw() int64 { return int64(crc32.ChecksumIEEE([]byte(a.Token))) }

func (a Applicant) placement() string {
	if a.Pinned == nil {
		return placedAnywhere
	}
	return placedByPin
}

// Reservation is a claimed worker ID.
type Reservation struct {
	Worker int
	Lease  *lease.Lease
}

// Acquire finds a free worker ID and claims it. After an error the applicant
// may still have a seat: call Leave before trying again.
func (c *Cluster) Acquire(ctx context.Context, applicant Applicant) (*Reservation, error) {
	if applicant.Pinned != nil {
		return c.acquirePinned(ctx, applicant, *applicant.Pinned)
	}
	if worker := applicant.Preferred; worker != nil && c.Settings.Workers.Contains(*worker) {
		if reservation, err := c.claim(ctx, applicant, *worker); !isTaken(err) {
			return reservation, err
		}
	}
	if find[lease.Sequencer](c.store) != nil {
		if reservation, err := c.acquireBySequence(ctx, applicant); reservation != nil || err != nil {
			return reservation, err
		}
	}
	return c.acquireAnyFree(ctx, applicant)
}

func (c *Cluster) acquirePinned(ctx context.Context, applicant Applicant, worker int) (*Reservation, error) {
	if !c.Settings.Workers.Contains(worker) {
		return nil, fmt.Errorf("%w: worker ID %d lies outside %v, the range of cluster %q", lease.ErrRefused, worker, c.Settings.Workers, c.Name)
	}
	reservation, err := c.claim(ctx, applicant, worker)
	if taken, is := errors.AsType[*lease.TakenError](err); is {
		// %.0w keeps taken for errors.As, without its words, which would repeat the sentinel's.
		return nil, fmt.Errorf("%w: it is reserved by %q at %q until %s (%s); pin another, or stop that node and wait until then%.0w",
			ErrWorkerTaken, taken.Record.Name, taken.Record.Address, FormatMilli(taken.Record.Until), c.store.Locate(c.workerKey(worker)), taken)
	}
	return reservation, err
}

// acquireBySequence returns neither a reservation nor an error when it only met collisions.
func (c *Cluster) acquireBySequence(ctx context.Context, applicant Applicant) (*Reservation, error) {
	workers := c.Settings.Workers
	if store := find[skipper](c.store); store != nil && applicant.Scatter {
		if err := store.Skip(ctx, c.key, applicant.Member, int(applicant.draw()%int64(min(workers.Size(), maxSkip)))); err != nil {
			return nil, fmt.Errorf("move on the members' sequence of %s: %w", c.Location(), err)
		}
	}
	for range sequenceTries {
		number, err := find[lease.Sequencer](c.store).Enroll(ctx, c.key, applicant.Member)
		if err != nil {
			return nil, fmt.Errorf("create a member of %s: %w", c.Location(), err)
		}
		if number < 0 {
			return nil, c.Leave(ctx, applicant.Token)
		}
		seated, err := c.seatedOthers(ctx, applicant.Token)
		if err != nil {
			return nil, err
		}
		if worker := workers.at(number); !seated[worker] {
			if reservation, err := c.claim(ctx, applicant, worker); !isTaken(err) {
				return reservation, err
			}
		}
		// In a crowded cluster the next number would most likely collide too.
		if err := c.Leave(ctx, applicant.Token); err != nil || len(seated) > workers.Size()/2 {
			return nil, err
		}
	}
	return nil, nil
}

// acquireAnyFree walks the range once, from a random point. It reads all the
// records only after guessing has failed, since nodes that join together often guess alike.
func (c *Cluster) acquireAnyFree(ctx context.Context, applicant Applicant) (*Reservation, error) {
	workers := c.Settings.Workers
	start := c.firstGuess(applicant)
	seated, err := c.seatedOthers(ctx, applicant.Token)
	if err != nil {
		return nil, err
	}
	var records map[int]lease.Record
	guessesLeft := 1 + workers.Size()/recordsPerGuess
	for offset := range int64(workers.Size()) {
		worker := workers.at(start + offset)
		if record := records[worker]; seated[worker] || record.Token != applicant.Token && !record.FreeAt(applicant.NowMilli) {
			continue
		}
		if reservation, err := c.claim(ctx, applicant, worker); !isTaken(err) {
			return reservation, err
		}
		if guessesLeft--; guessesLeft == 0 {
			if records, err = c.workerRecords(ctx); err != nil {
				return nil, err
			}
		}
	}
	return nil, c.explainFull(ctx, applicant.NowMilli)
}

// firstGuess is an offset in the range. Without a sequence, a name gets its last
// worker ID again. In a copied state directory that is the original's, so it gets any other.
func (c *Cluster) firstGuess(applicant Applicant) int64 {
	workers, previous := c.Settings.Workers, applicant.Previous
	if find[lease.Sequencer](c.store) != nil || previous.Timestamp == 0 || !workers.Contains(previous.Worker) {
		return applicant.draw()
	}
	last := int64(previous.Worker - workers.First)
	if previous.Home == c.home {
		return last
	}
	return last + 1 + applicant.draw()%int64(max(workers.Size()-1, 1))
}

func (c *Cluster) claim(ctx context.Context, applicant Applicant, worker int) (*Reservation, error) {
	wanted := applicant.Wanted
	wanted.Token, wanted.Name, wanted.Address = applicant.Token, applicant.Name, applicant.Address
	wanted.Placement = applicant.placement()
	held, err := lease.Claim(ctx, c.store, c.workerKey(worker), wanted, applicant.NowMilli)
	if err != nil {
		return nil, err
	}
	return &Reservation{Worker: worker, Lease: held}, nil
}

// seatedOthers returns the worker IDs at which members other than token sit.
func (c *Cluster) seatedOthers(ctx context.Context, token string) (map[int]bool, error) {
	seats, err := c.seats(ctx)
	seated := make(map[int]bool, len(seats))
	for _, seat := range seats {
		if seat.Token != token {
			seated[c.Settings.Workers.workerOf(seat)] = true
		}
	}
	return seated, err
}

func (c *Cluster) explainFull(ctx context.Context, nowMilli int64) error {
	report, err := c.Report(ctx, nowMilli)
	if err != nil {
		return err
	}
	// A live node renews its reservation, so a dead node's is the better forecast.
	soonest := map[State]int64{Live: math.MaxInt64, Reserved: math.MaxInt64}
	for _, worker := range report.Workers {
		if report.Range.Contains(worker.ID) {
			soonest[worker.State] = min(soonest[worker.State], nowMilli+worker.LeftMilli)
		}
	}
	var forecast string
	switch {
	case report.Free > 0:
		forecast = "one has just freed up, so try again"
	case report.Reserved > 0:
		forecast = fmt.Sprintf("the next frees up at %s, unless its node is alive and renews it", FormatMilli(soonest[Reserved]))
	default:
		forecast = fmt.Sprintf("the next frees up when a node closes, or from %s if one dies", FormatMilli(soonest[Live]))
	}
	return fmt.Errorf("%w in cluster %q, which has %d (%v): %s; see \"The cluster is full\" in docs/how-to/operations.md",
		ErrFull, c.Name, report.Range.Size(), report.Range, forecast)
}

func (c *Cluster) workerKey(worker int) string { return c.key + "/workers/" + strconv.Itoa(worker) }

func isTaken(err error) bool {
	_, taken := errors.AsType[*lease.TakenError](err)
	return taken
}
