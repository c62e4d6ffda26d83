package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/backend"
	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/sequencezk"
)

// census is the counters and their witness.
type census struct {
	source  *segment.Source
	witness *counterstore.Witness // nil if there is none
	// ledgers is read before the counters, which then can be lower only after a loss.
	ledgers map[string]counterstore.Page
	// next has each counter's value in each store, by name.
	next  map[string][]int64
	infos []segment.Info
}

func (e *exam) takeCensus(ctx context.Context, c *census) (err error) {
	if c.ledgers, err = c.witness.List(ctx); err != nil {
		return err
	}
	for i, store := range e.stores.Segments.Stores {
		records, err := store.List(ctx)
		if err != nil {
			return err
		}
		for _, record := range records {
			if c.next[record.Name] == nil {
				c.next[record.Name] = make([]int64, len(e.stores.Segments.Stores))
			}
			shape, _, _ := counter.Decode(record.Shape) // opening the counter shows the damage
			c.next[record.Name][i] = max(record.Next, shape.Start)
		}
	}
	c.infos, err = c.source.List(ctx)
	return err
}

func (e *exam) checkCounters(ctx context.Context) (result findings) {
	c, config := census{source: e.stores.Segments.Source, next: map[string][]int64{}}, e.config.Backend
	if config.HasLedgers() {
		c.witness = counterstore.NewWitness(e.stores.Leases, config.Cluster, hclog.NewNullLogger())
	}
	if err := e.takeCensus(ctx, &c); err != nil {
		return unanswered(err, "check the counters' table or keys, and the user's rights")
	}
	witnessed := 0
	for _, info := range c.infos {
		if _, known := c.ledgers[info.Name]; known {
			witnessed++
		}
		result = append(result, c.judge(ctx, info).about(info.Name)...)
		delete(c.ledgers, info.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(c.ledgers)) {
		if c.next[name] == nil {
			result = append(result, c.judge(ctx, segment.Info{Name: name}).about(name)...)
		}
	}
	return append(firstFindings(result), e.summarize(len(c.infos), witnessed, len(result) == 0)...)
}

// firstFindings keeps a restored store of thousands of counters readable.
func firstFindings(result findings) findings {
	const maxLines = 20
	if len(result) <= maxLines {
		return result
	}
	rest := result[maxLines:]
	return append(result[:maxLines:maxLines],
		found(newReport(rest).Status, fmt.Sprintf("%d more counters have a finding", len(rest)), "correct those above, and run the command again")...)
}

func (e *exam) summarize(counters, witnessed int, clean bool) findings {
	switch config := e.config.Backend; {
	case len(config.SegmentURLs) > 0 && !config.HasLedgers():
		return found(Warning, "the counters have no witness, so a restore of their store can repeat IDs", "give --zk or --store, and leave out --no-witness")
	case !clean:
		return nil
	case !config.HasWitness():
		return passed("%d found, and none is rewound or damaged; they are in the cluster's store, so there is no witness to compare with", counters)
	case witnessed < counters:
		return found(Unknown, fmt.Sprintf("the witness has no record of %d of %d counters, and the others agree with it", counters-witnessed, counters),
			"a daemon records them within seconds of its start; run the command again then")
	}
	return passed("%d found, and none is below its witness", counters)
}

// judge returns nil for a counter that a daemon would serve.
func (c census) judge(ctx context.Context, info segment.Info) findings {
	ledger, remedy := c.ledgers[info.Name], counterstore.Remedy("segment")
	switch {
	case ledger.Damage != nil:
		return unanswered(ledger.Damage, `see "A damaged witness record" in docs/how-to/counters.md`)
	case c.next[info.Name] == nil && info.Rewound > 0:
		return found(Failure, fmt.Sprintf("it is gone, though it had reached %d", info.Rewound), remedy)
	case c.next[info.Name] == nil:
		return found(Failure, fmt.Sprintf("it is gone, though its witness saw it reach %d", ledger.Next()),
			"check --segment-store; if the store has lost it, run `sfnode segment create NAME --start N` with N well above every ID in use; "+
				"if it is no longer needed, delete "+c.witness.Locate(info.Name))
	case info.Rewound > 0:
		return rewound("segment", info.Rewound)
	}
	// Opening needs a write to interleave a counter, or to confirm a loss.
	if _, err := c.source.Counter(ctx, info.Name); err != nil && !errors.Is(err, backend.ErrWouldWrite) && !errors.Is(err, segment.ErrRewound) {
		return unanswered(err, `see "Repairs" in docs/how-to/counters.md`)
	}
	for i, next := range c.next[info.Name] {
		reached := ledger.Of(counter.Shape{Stores: int64(info.Stores), Index: int64(i)}).Next
		if info.Stores == 1 {
			next = info.Next
		}
		if next < reached {
			return found(Failure, fmt.Sprintf("it is at %d, but its witness saw it reach %d: its store has lost writes", next, reached),
				"a daemon with this witness raises it at its next use; if Leaf or another program uses it too, "+remedy)
		}
	}
	return nil
}

func rewound(kind string, reached int64) findings {
	return found(Failure, fmt.Sprintf("it went backwards after it had reached %d", reached), counterstore.Remedy(kind))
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
			result = append(result, rewound("sequence", sequence.Rewound).about(sequence.Name)...)
		case sequence.Remaining == 0:
			result = append(result, found(Failure, "it has no ID left", moveOn).about(sequence.Name)...)
		case sequence.Remaining < sequencezk.MaxID/10:
			result = append(result, found(Warning, fmt.Sprintf("it has %d IDs left", sequence.Remaining), moveOn).about(sequence.Name)...)
		}
	}
	if result == nil {
		return passed("%d found, and none is rewound or near its end", len(sequences))
	}
	return firstFindings(result)
}
