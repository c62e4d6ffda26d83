package segment

import (
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/lease"
)

const (
	// MaxFill is the most IDs that one call of [Counter.Fill] returns.
	MaxFill = 100_000
	// maxWait is how long a call waits for a store if its context has no deadline.
	maxWait = 5 * time.Second

	maxStores      = 16
	maxCreatedStep = 1_000_000
	defaultMaxStep = 10_000_000

	// storeTimeout bounds one attempt to reach a store.
	storeTimeout = 5 * time.Second
	// hedgeDelay is how long one store of several may keep a caller from the others.
	hedgeDelay = 250 * time.Millisecond
)

// Option is a setting for [New].
type Option func(*settings)

type settings struct {
	strict  bool
	maxStep int64
	logger  hclog.Logger
	// witnessStore and cluster are the arguments of WithWitness, if wantsWitness.
	wantsWitness bool
	witnessStore lease.Store
	cluster      string
	lossesOnly   bool
}

// WithStrict buffers nothing: each Next or Fill waits for a write that begins
// after it, so that IDs increase across all strict nodes. Calls that wait together
// share that write. It takes one store only, as several have no common order.
func WithStrict() Option { return func(s *settings) { s.strict = true } }

// WithMaxStep keeps demand from raising the step above limit, 10,000,000 by
// default. A lower limit means smaller gaps and less cover for an outage. The
// stored step wins where it is larger, so a limit of 1 fixes the step.
func WithMaxStep(limit int64) Option { return func(s *settings) { s.maxStep = limit } }

// WithLogger reports when a store fails and recovers. The default is silence.
func WithLogger(logger hclog.Logger) Option { return func(s *settings) { s.logger = logger } }

// WithWitness has store, which must not be the counters' own, record every range
// before it is served. If either store then loses writes, no ID repeats: a node
// raises the counter, logs an error and goes on. Give every node the same store
// and cluster name. While the witness is down, nodes serve without it.
func WithWitness(store lease.Store, cluster string) Option {
	return func(s *settings) {
		s.wantsWitness, s.lossesOnly, s.witnessStore, s.cluster = true, false, store, cluster
	}
}

// WithLossRecord is for counters that have no second store, and replaces [WithWitness].
// It records no range, only how far a counter had come when it vanished, so store
// may be the counters' own. New nodes then answer [ErrRewound] too, and
// [Source.Create] refuses a start below that value.
func WithLossRecord(store lease.Store, cluster string) Option {
	return func(s *settings) {
		s.wantsWitness, s.lossesOnly, s.witnessStore, s.cluster = true, true, store, cluster
	}
}
