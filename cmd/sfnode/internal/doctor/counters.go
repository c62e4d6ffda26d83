package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/ledger"
	"github.com/sfnode/sfnode/internal/pathname"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/segment"
)

const (
	raiseAdvice = "find the highest ID in use, and run `sfnode %s raise NAME --to N` with N well above it"
	// maxCounterLines keeps a restored table of thousands of counters readable.
	maxCounterLines = 20
)

// openSource has no witness, to which a Source would write in the background.
func openSource(stores []segment.Store, options ...segment.Option) (*segment.Source, error) {
	guarded := make([]segment.Store, len(stores))
	for i, store := range stores {
		guarded[i] = readOnlyCounters{store}
	}
	return segment.New(guarded, options...)
}

func (e *exam) checkCounterOptions() error {
	stores := e.stores.Counters
	if e.config.NoSegments {
		return nil
	}
	if len(stores) == 0 {
		stores = []segment.Store{nil} // in a directory that is absent; New reads none
	}
	source, err := openSource(stores, e.config.Backend.SegmentOptions()...)
	if err != nil {
		return err
	}
	return source.Close()
}

// census is the counters and their witness.
type census struct {
	stores  []segment.Store
	witness lease.Store // nil if there is none
	root    string
	// records is by key. It is read before the counters, which then can be lower only after a loss.
	records map[string]lease.Entry
	// stored has each counter's state in each store, by name.
	stored map[string][]segment.Info
}

func (e *exam) takeCensus(ctx context.Context) (census, error) {
	config := e.config.Backend
	c := census{stores: e.stores.Counters, root: ledger.Root(config.Cluster), records: map[string]lease.Entry{}, stored: map[string][]segment.Info{}}
	if !config.NoWitness && !config.IsLocal() {
		c.witness = e.stores.Leases
		entries, err := c.witness.List(ctx, ledger.Directory(c.root))
		if err != nil {
			return c, err
		}
		for part, entry := range entries {
			c.records[ledger.Directory(c.root)+"/"+part] = entry
		}
	}
	for i, store := range e.stores.Counters {
		alone, err := openSource([]segment.Store{store})
		if err != nil {
			return c, err
		}
		infos, err := alone.List(ctx)
		if err := errors.Join(err, alone.Close()); err != nil {
			return c, err
		}
		for _, info := range infos {
			if c.stored[info.Name] == nil {
				c.stored[info.Name] = make([]segment.Info, len(e.stores.Counters))
			}
			c.stored[info.Name][i] = info
		}
	}
	return c, nil
}

func (e *exam) checkCounters(ctx context.Context) (result findings) {
	if len(e.stores.Counters) == 0 {
		return passed("there are no counters")
	}
	const advice = "check the counters' table or keys, and the user's rights"
	c, err := e.takeCensus(ctx)
	if err != nil {
		return unanswered(err, advice)
	}
	source, err := openSource(e.stores.Counters)
	if err != nil {
		return unanswered(err, advice)
	}
	defer source.Close()
	witnessed := 0
	for _, name := range slices.Sorted(maps.Keys(c.stored)) {
		if key := ledger.Key(c.root, name); c.records[key].Version != 0 {
			witnessed++
		}
		result = append(result, c.judge(ctx, source, name).about(name)...)
		delete(c.records, ledger.Key(c.root, name))
	}
	for _, key := range slices.Sorted(maps.Keys(c.records)) {
		result = append(result, c.judgeUnlisted(ctx, key)...)
	}
	if len(result) > maxCounterLines {
		rest := result[maxCounterLines:]
		result = append(result[:maxCounterLines:maxCounterLines],
			found(newReport(rest).Status, fmt.Sprintf("%d more counters have a finding", len(rest)), "correct those above, and run the command again")...)
	}
	return append(result, e.summarize(len(c.stored), witnessed, len(result) == 0)...)
}

func (e *exam) summarize(counters, witnessed int, clean bool) findings {
	switch config := e.config.Backend; {
	case !config.HasWitness() && len(config.SegmentURLs) > 0 && (config.NoWitness || config.IsLocal()):
		return found(Warning, "the counters have no witness, so a restore of their store can repeat IDs", "give --zk or --store, and leave out --no-witness")
	case !clean:
		return nil
	case !config.HasWitness():
		return passed("%d found, and none is marked or damaged; they are in the cluster's store, so there is no witness to compare with", counters)
	case witnessed < counters:
		return found(Unknown, fmt.Sprintf("the witness has no record of %d of %d counters, and the others agree with it", counters-witnessed, counters),
			"a daemon records them within seconds of its start; run the command again then")
	}
	return passed("%d found, and none is below its witness", counters)
}

// judge returns nil for a counter that a daemon would serve.
func (c census) judge(ctx context.Context, source *segment.Source, name string) findings {
	key := ledger.Key(c.root, name)
	seen, err := ledger.Decode(c.witness, key, c.records[key])
	if err != nil {
		return unanswered(err, `see "A damaged witness record" in docs/how-to/counters.md`)
	}
	// A write that opening needs is the interleaving of a counter at its first use.
	if _, err := source.Counter(ctx, name); err != nil && !errors.Is(err, errWouldWrite) {
		return unanswered(err, `see "Repairs" in docs/how-to/counters.md`)
	}
	var highest int64
	for _, info := range c.stored[name] {
		highest = max(highest, info.Next)
	}
	for i, info := range c.stored[name] {
		next, reached := highest, seen.Next()
		if info.Stores > 1 {
			next, reached = info.Next, seen.Of(int64(i), int64(info.Stores)).Next
		}
		switch advice := fmt.Sprintf(raiseAdvice, "segment"); {
		case info.Rewound > 0:
			return found(Failure, fmt.Sprintf("it went backwards after it had reached %d", info.Rewound), advice)
		case next < reached:
			return found(Failure, fmt.Sprintf("it is at %d, but its witness saw it reach %d: its store has lost writes", next, reached),
				"a daemon with this witness raises it at its next use; if Leaf or another program uses it too, "+advice)
		}
	}
	return nil
}

// judgeUnlisted is for a counter that only the witness lists. It was deleted, moved or lost.
func (c census) judgeUnlisted(ctx context.Context, key string) findings {
	name, known := pathname.Unescape(strings.TrimPrefix(key, ledger.Directory(c.root)+"/"))
	seen, err := ledger.Decode(c.witness, key, c.records[key])
	if err != nil {
		return unanswered(err, `see "A damaged witness record" in docs/how-to/counters.md`).about(name)
	}
	if !known { // a long name is kept as a digest
		return found(Unknown, "the witness record "+c.witness.Locate(key)+" belongs to no counter in use", "if you deleted or moved no counter, one is lost")
	}
	for _, store := range c.stores {
		if _, err := store.Read(ctx, name); failure.IsOutage(err) {
			return unanswered(err, "").about(name)
		} else if !errors.Is(err, segment.ErrNotFound) {
			return nil
		}
	}
	return found(Failure, fmt.Sprintf("it is gone, though its witness saw it reach %d", seen.Next()),
		"check --segment-store; if the store has lost it, run `sfnode segment create NAME --start N` with N well above every ID in use; "+
			"if it is no longer needed, delete "+c.witness.Locate(key)).about(name)
}

func (e *exam) checkSequences(ctx context.Context) (result findings) {
	sequences, err := e.stores.Sequences.List(ctx)
	if err != nil {
		return unanswered(err, "check the znode that is named")
	}
	for _, sequence := range sequences {
		const moveOn = "move to a segment counter that starts above 2147483647"
		switch {
		case sequence.Rewound > 0:
			result = append(result, found(Failure, fmt.Sprintf("it went backwards after it had reached %d", sequence.Rewound),
				fmt.Sprintf(raiseAdvice, "sequence")).about(sequence.Name)...)
		case sequence.Remaining == 0:
			result = append(result, found(Failure, "it has no ID left", moveOn).about(sequence.Name)...)
		case sequence.Remaining < math.MaxInt32/10:
			result = append(result, found(Warning, fmt.Sprintf("it has %d IDs left", sequence.Remaining), moveOn).about(sequence.Name)...)
		}
	}
	if result == nil {
		return passed("%d found, and none is marked or near its end", len(sequences))
	}
	return result
}
