// Package service is the daemon behind its protocols. It issues every kind of
// ID, accounts for them, and knows nothing of HTTP or Redis.
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/leaf"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/logwriter"
	"github.com/sfnode/sfnode/internal/cause"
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
	audit   auditLog
	// large is by mode, so that a store that is down holds up only its own kind of ID.
	large    [modeCount]largeBatches
	catalogs [modeCount]*catalog
	report   *background[cluster.Report]
	leaf     *background[leaf.Standing]
	leafKeys leafKeys
	start    start
	started  time.Time
}

// New does no I/O. No store is read before [Service.Watch] runs.
func New(config Config) *Service {
	config.Log = cmp.Or(config.Log, hclog.NewNullLogger())
	s := &Service{config: config, started: time.Now(), audit: auditLog{out: config.Audit, log: config.Log}}
	for mode := range modeCount {
		s.large[mode] = make(largeBatches, maxLargeBatches)
	}
	s.catalogs[ModeSegment], s.catalogs[ModeSequence] = newCatalog(ModeSegment, config.Segments), newCatalog(ModeSequence, config.Sequences)
	s.report = newBackground(config.Snowflake.report, func(report cluster.Report) time.Duration {
		return time.Duration(len(report.Workers)) * restPerMember
	})
	s.leaf, s.clients.byName, s.metrics = newBackground(s.readLeaf, nil), map[string]*Client{}, newMetrics()
	s.Expose(s.collect)
	return s
}

// One issues one ID.
func (s *Service) One(ctx context.Context, request Request) (id int64, err error) {
	began := time.Since(s.started) // reads the monotonic clock alone
	issuer, err := s.issuer(ctx, request)
	if err == nil {
		id, err = issuer.Next(ctx)
		err = s.catalogs[request.Mode].noteMiss(request.Name, err)
	}
	if err := s.account(ctx, request, began, err, 1, Batch{{first: id, count: 1}}); err != nil {
		return 0, err
	}
	return id, nil
}

// Many issues 1 to MaxCount IDs.
func (s *Service) Many(ctx context.Context, request Request, count int) (Batch, error) {
	began := time.Since(s.started)
	batch, err := s.large[request.Mode].gather(ctx, count, func(ctx context.Context, ids []int64) error {
		issuer, err := s.issuer(ctx, request)
		if err != nil {
			return err
		}
		return s.catalogs[request.Mode].noteMiss(request.Name, issuer.Fill(ctx, ids))
	})
	if err := s.account(ctx, request, began, err, count, batch); err != nil {
		return nil, err
	}
	return batch, nil
}

// CountUUIDs comes before a protocol makes UUIDs, which need nothing of a Service.
func (s *Service) CountUUIDs(ctx context.Context, request Request, count int) error {
	return s.account(ctx, request, time.Since(s.started), nil, count, nil)
}

func (s *Service) issuer(ctx context.Context, request Request) (Issuer, error) {
	if request.Mode == ModeSnowflake {
		return s.config.Snowflake.node()
	}
	if counters := s.catalogs[request.Mode]; counters != nil {
		return counters.issuer(ctx, request.Name)
	}
	return nil, disabled(request.Mode)
}

// account records an attempt to issue that ended with err. Its IDs may leave only if nil is returned.
func (s *Service) account(ctx context.Context, request Request, began time.Duration, err error, count int, ids Batch, numbers ...string) error {
	if err == nil && !s.start.endAs(serving) {
		err = errGaveUp
	}
	if err != nil {
		return s.notIssued(ctx, request.Mode, err)
	}
	request.Client.issued[request.Mode]().Add(float64(count))
	s.metrics.latency[request.Mode].Observe((time.Since(s.started) - began).Seconds())
	if s.audit.out != nil {
		s.audit.record(request, count, ids, numbers...)
	}
	return nil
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
	s.metrics.errors.WithLabelValues(mode.String(), cause.Of(err)).Inc()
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
