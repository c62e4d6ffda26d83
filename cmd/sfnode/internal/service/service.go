// Package service is the daemon behind its protocols. It issues every kind of
// ID, accounts for them, and knows nothing of HTTP or Redis.
package service

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/go-hclog"
)

// MaxCount is the most IDs that one request may ask for.
const MaxCount = 100_000

// Mode is a kind of ID.
type Mode uint8

// The modes.
const (
	ModeSnowflake Mode = iota
	ModeSegment
	ModeSequence
	ModeUUID
	modeCount
)

func (m Mode) String() string {
	return [modeCount]string{"snowflake", "segment", "sequence", "uuid"}[m]
}

// Request says who wants which IDs.
type Request struct {
	Mode Mode
	// Name is the segment counter or the sequence.
	Name   string
	Client *Client
	// Remote is the caller's network address.
	Remote string
}

// Config holds what a Service issues from. A nil source turns its mode off.
type Config struct {
	Snowflake *Snowflake
	Segments  SegmentCounters
	Sequences Counters
	// Audit, if set, gets a line for each request that was given IDs.
	Audit   io.Writer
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
	large   [modeCount]largeBatches
	surveys surveys
	started time.Time
}

// New does no I/O.
func New(config Config) *Service {
	s := &Service{config: config, started: time.Now()}
	for mode := range modeCount {
		s.large[mode] = newLargeBatches()
	}
	s.metrics = newMetrics(s)
	s.clients.issued = s.metrics.issued
	if config.Audit != nil {
		s.audit = &auditLog{out: config.Audit, log: config.Log, failures: s.metrics.auditFailures}
	}
	return s
}

// One issues one ID.
func (s *Service) One(ctx context.Context, request Request) (int64, error) {
	began := time.Since(s.started) // reads the monotonic clock alone
	id, err := s.next(ctx, request)
	if err != nil {
		return 0, s.Failed(request.Mode, err)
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
	if err != nil {
		return nil, s.Failed(request.Mode, err)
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
		if err != nil {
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

// Ready returns why Snowflake IDs cannot be issued now or, with those turned
// off, why no segment ID can.
func (s *Service) Ready(ctx context.Context) error {
	if s.config.Snowflake != nil {
		return s.config.Snowflake.ready()
	}
	if s.config.Segments == nil {
		return disabled(ModeSegment)
	}
	// The buffers come first: a probe would give up while a silent store was asked.
	for _, counter := range s.config.Segments.InUse() {
		if counter.Buffered > 0 {
			return nil
		}
	}
	return s.reachSegments(ctx)
}

func (s *Service) next(ctx context.Context, request Request) (int64, error) {
	if request.Mode == ModeSnowflake {
		return s.config.Snowflake.next()
	}
	counters, err := s.counters(request.Mode)
	if err != nil {
		return 0, err
	}
	return counters.Next(ctx, request.Name)
}

func (s *Service) fill(ctx context.Context, request Request, ids []int64) error {
	if request.Mode == ModeSnowflake {
		return s.config.Snowflake.fill(ctx, ids)
	}
	counters, err := s.counters(request.Mode)
	if err != nil {
		return err
	}
	return counters.Fill(ctx, request.Name, ids)
}

func (s *Service) counters(mode Mode) (Counters, error) {
	switch {
	case mode == ModeSegment && s.config.Segments != nil:
		return s.config.Segments, nil
	case mode == ModeSequence && s.config.Sequences != nil:
		return s.config.Sequences, nil
	}
	return nil, disabled(mode)
}

func (s *Service) issued(request Request, count int, began time.Duration) {
	request.Client.issued(request.Mode).Add(float64(count))
	s.metrics.latency[request.Mode].Observe((time.Since(s.started) - began).Seconds())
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
