// Package service is the daemon behind its protocols. It issues every kind of
// ID, accounts for them, and knows nothing of HTTP or Redis.
package service

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/leaf"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/logwriter"
	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/segment"
)

// MaxCount is the most IDs that one request may ask for.
const MaxCount = 100_000

// MaxExactDouble is the end of the whole numbers that JavaScript holds exactly.
const MaxExactDouble = 1 << 53

// Mode is a kind of ID.
type Mode uint8

// The modes.
const (
	ModeSnowflake Mode = iota
	ModeSegment
	ModeSequence
	ModeUUID
	ModeNumber
	modeCount
)

func (m Mode) String() string {
	return [modeCount]string{"snowflake", "segment", "sequence", "uuid", "number"}[m]
}

// Request says who wants which IDs.
type Request struct {
	Mode Mode
	// Name is the segment counter, the sequence or the number. Only a number has a Key.
	Name, Key string
	Client    *Client
	// Remote is the caller's network address.
	Remote string
}

// Config holds what a Service issues from. A nil source turns its mode off.
type Config struct {
	Snowflake *Snowflake
	Segments  Counters
	Sequences Counters
	// Numbers has the declared ones by name.
	Numbers map[string]*segment.Numbers
	// Leaf, if set, is where Leaf's nodes may register. It needs Snowflake.
	Leaf *leaf.Ensemble
	// BesideLeaf says that Leaf may be serving the same counters.
	BesideLeaf bool
	// LeafKeys lets a key of Leaf's route that names no counter lose its last dotted part.
	LeafKeys bool
	// Audit, if set, gets a line for each request that was given IDs.
	Audit   *logwriter.Writer
	Version string
	Log     hclog.Logger
}

// Service is safe for concurrent use.
type Service struct {
	config  Config
	metrics *metrics
	clients clients
	audit   *auditLog
	// large is by mode, so that a store that is down holds up only its own kind of ID.
	large    [modeCount]largeBatches
	catalogs [modeCount]*catalog
	report   *background[cluster.Report]
	leaf     *background[leaf.Standing]
	leafKeys leafKeys
	start    start
	started  time.Time
}

// New does no I/O. Counters are not ready before [Service.Watch] runs.
func New(config Config) *Service {
	s := &Service{config: config, started: time.Now()}
	for mode := range modeCount {
		s.large[mode] = newLargeBatches()
	}
	if s.config.Log == nil {
		s.config.Log = hclog.NewNullLogger()
	}
	s.catalogs[ModeSegment], s.catalogs[ModeSequence] = newCatalog(ModeSegment, config.Segments), newCatalog(ModeSequence, config.Sequences)
	s.report = newBackground(config.Snowflake.report, func(report cluster.Report) time.Duration {
		return time.Duration(len(report.Workers)) * restPerMember
	})
	s.leaf = newBackground(s.readLeaf, func(leaf.Standing) time.Duration { return 0 })
	s.metrics = newMetrics(s)
	s.clients.issued = s.metrics.issued
	if config.Audit != nil {
		s.audit = &auditLog{out: config.Audit, log: s.config.Log}
	}
	return s
}

// One issues one ID.
func (s *Service) One(ctx context.Context, request Request) (int64, error) {
	began := time.Since(s.started) // reads the monotonic clock alone
	id, err := s.next(ctx, request)
	if err = s.start.serve(err); err != nil {
		return 0, s.notIssued(ctx, request.Mode, err)
	}
	s.issued(request, 1, began)
	if s.audit != nil {
		s.audit.record(request, 1, Batch{{first: id, count: 1}})
	}
	return id, nil
}

// Many issues 1 to MaxCount IDs.
func (s *Service) Many(ctx context.Context, request Request, count int) (Batch, error) {
	began := time.Since(s.started)
	batch, err := s.large[request.Mode].gather(ctx, count, func(ctx context.Context, ids []int64) error {
		return s.fill(ctx, request, ids)
	})
	if err = s.start.serve(err); err != nil {
		return nil, s.notIssued(ctx, request.Mode, err)
	}
	s.issued(request, count, began)
	if s.audit != nil {
		s.audit.record(request, count, batch)
	}
	return batch, nil
}

// UUIDs passes count UUIDs from generate to emit, until that returns false.
func (s *Service) UUIDs(request Request, count int, generate func() (uuid.UUID, error), emit func(uuid.UUID) bool) error {
	began := time.Since(s.started)
	made := 0
	for wanted := true; wanted && made < count; made++ {
		id, err := generate()
		if err = s.start.serve(err); err != nil {
			return s.Failed(request.Mode, err)
		}
		wanted = emit(id)
	}
	s.issued(request, made, began)
	if s.audit != nil {
		s.audit.record(request, made, nil)
	}
	return nil
}

func (s *Service) next(ctx context.Context, request Request) (int64, error) {
	if request.Mode == ModeSnowflake {
		return s.config.Snowflake.next()
	}
	counters, err := s.catalog(request.Mode)
	if err != nil {
		return 0, err
	}
	return counters.next(ctx, request.Name)
}

func (s *Service) fill(ctx context.Context, request Request, ids []int64) error {
	if request.Mode == ModeSnowflake {
		return s.config.Snowflake.fill(ctx, ids)
	}
	counters, err := s.catalog(request.Mode)
	if err != nil {
		return err
	}
	return counters.fill(ctx, request.Name, ids)
}

func (s *Service) catalog(mode Mode) (*catalog, error) {
	if s.catalogs[mode] == nil {
		return nil, disabled(mode)
	}
	return s.catalogs[mode], nil
}

func (s *Service) issued(request Request, count int, began time.Duration) {
	request.Client.issued(request.Mode).Add(float64(count))
	s.metrics.latency[request.Mode].Observe((time.Since(s.started) - began).Seconds())
}

// notIssued counts a caller who hung up apart from the errors, which feed an alert.
func (s *Service) notIssued(ctx context.Context, mode Mode, err error) error {
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		s.metrics.abandoned.WithLabelValues(mode.String()).Inc()
		return err
	}
	return s.Failed(mode, err)
}

// Failed counts err and returns it. Protocols call it for a request that they turn down themselves.
func (s *Service) Failed(mode Mode, err error) error {
	s.metrics.errors.WithLabelValues(mode.String(), Cause(err)).Inc()
	return err
}

// Unauthorized counts a request that lacked the token.
func (s *Service) Unauthorized() { s.metrics.unauthorized.Inc() }

// ParseCount reads how many IDs a caller wants.
func ParseCount(text string) (int, error) {
	count, err := strconv.ParseUint(text, 10, 31)
	if err != nil || count < 1 || count > MaxCount {
		return 0, fmt.Errorf("%w: count is %.20q; want a whole number from 1 to %d", ErrBadRequest, text, MaxCount)
	}
	return int(count), nil
}
