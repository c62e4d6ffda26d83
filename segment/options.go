package segment

import (
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/lease"
)

const (
	// MaxFill is the most IDs that one call of [Counter.Fill] returns.
	MaxFill = 100_000
	// maxWait is how long a call waits for a store if its context has no deadline.
	maxWait = 5 * time.Second

	kind           = "segment"
	maxCreatedStep = 1_000_000
	defaultMaxStep = 10_000_000

	// listTimeout bounds one reading of all counters in the background.
	listTimeout = 5 * time.Minute
	// hedgeDelay is how long one store of several may keep a caller from the others.
	hedgeDelay = 250 * time.Millisecond
)

// Option is a setting for [New].
type Option func(*settings)

type settings struct {
	strict      bool
	strictNames map[string]bool
	journal     counterstore.JournalConfig
	maxStep     int64
	logger      hclog.Logger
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

// WithStrictCounters is [WithStrict] for the named counters alone.
func WithStrictCounters(names ...string) Option {
	return func(s *settings) {
		for _, name := range names {
			s.strictNames[name] = true
		}
	}
}

// WithStateDir keeps the journal in directory, and not in $XDG_STATE_HOME/sfnode or
// ~/.local/state/sfnode. By the journal, the next process notices a store that came back older.
func WithStateDir(directory string) Option {
	return func(s *settings) { s.journal.StateDir = directory }
}

// WithoutJournal keeps no journal, and reads none.
func WithoutJournal() Option { return func(s *settings) { s.journal.Off = true } }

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

// WithLossRecord replaces [WithWitness] for counters that have no second store, so
// store may be their own. It records only the names that are created. A name that it knows
// answers [ErrRewound] where it is absent, and [Source.Create] refuses a lower start for it.
func WithLossRecord(store lease.Store, cluster string) Option {
	return func(s *settings) {
		s.wantsWitness, s.lossesOnly, s.witnessStore, s.cluster = true, true, store, cluster
	}
}
