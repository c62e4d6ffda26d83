package backend

import (
	"context"
	"fmt"
	"slices"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/segment"
	"github.com/sfnode/sfnode/sequencezk"
	"github.com/sfnode/sfnode/store/file"
	zkstore "github.com/sfnode/sfnode/store/zk"
)

// countersAreOutside reports whether a loss in the cluster's store would spare the counters.
func (c Config) countersAreOutside() bool {
	return slices.ContainsFunc(c.SegmentURLs, func(url string) bool { return url != c.StoreURL })
}

// HasLedgers reports whether the cluster's store remembers counters. A state directory knows nothing of other hosts' ranges.
func (c Config) HasLedgers() bool { return !c.NoWitness && !c.IsLocal() }

// HasWitness reports whether the cluster's store records the ranges of the counters.
func (c Config) HasWitness() bool { return c.countersAreOutside() && c.HasLedgers() }

func (c Config) segmentOptions() (options []segment.Option) {
	if c.SegmentStrict {
		options = append(options, segment.WithStrict())
	}
	if c.SegmentMaxStep != 0 {
		options = append(options, segment.WithMaxStep(c.SegmentMaxStep))
	}
	if c.NoJournal {
		options = append(options, segment.WithoutJournal())
	}
	return append(options, segment.WithStrictCounters(c.StrictCounters...), segment.WithStateDir(c.DataDir))
}

// openSegments opens the counters at urls or, with none, those in the cluster's store.
func (b *Backend) openSegments(urls []string, witnessed bool) (*service.Segments, error) {
	stores, err := b.openSegmentStores(urls)
	if err != nil {
		return nil, err
	}
	options, witness := append(b.config.segmentOptions(), segment.WithLogger(b.log)), b.Leases
	if b.parts.Inspect != nil {
		witness = readOnlyLeases{witness}
		for i, store := range stores {
			stores[i] = readOnlyCounters{store}
		}
	}
	if b.config.HasLedgers() {
		with := segment.WithLossRecord
		if witnessed {
			with = segment.WithWitness
		}
		options = append(options, with(witness, b.config.Cluster))
	}
	source, err := segment.New(stores, options...)
	if err != nil {
		return nil, err
	}
	b.closers = append(b.closers, source.Close)
	return &service.Segments{Source: source, Stores: stores}, nil
}

func (b *Backend) openSegmentStores(urls []string) (stores []segment.Store, err error) {
	switch {
	case len(urls) > 0:
		for _, url := range urls {
			opened, err := b.openURL("--segment-store", url)
			if err != nil {
				return nil, err
			}
			stores = append(stores, opened.Counters)
		}
		return stores, nil
	case b.config.StoreURL != "":
		return []segment.Store{b.byURL[b.config.StoreURL].Counters}, nil
	case b.Absent:
		return []segment.Store{absentCounters{}}, nil
	case b.config.IsLocal():
		directory, err := b.config.directory()
		if err != nil {
			return nil, err
		}
		counters, err := file.OpenCounters(directory, b.config.Cluster)
		return []segment.Store{counters}, err
	default:
		counters, err := zkstore.CountersOn(b.Session, b.config.Cluster)
		return []segment.Store{counters}, err
	}
}

func (b *Backend) openSequences() error {
	options := []sequencezk.Option{sequencezk.WithStateDir(b.config.DataDir), sequencezk.WithRaiseProgress(b.config.RaiseProgress)}
	if b.config.NoJournal || b.parts.Inspect != nil { // the client would write its journal, and report a loss that it shows
		options = append(options, sequencezk.WithoutJournal())
	}
	client := sequencezk.On(b.Session, options...)
	b.Sequences, b.closers = service.NewSequences(client, b.config.Cluster), append(b.closers, client.Close)
	return nil
}

// CreateSegment also refuses a start below a counter of that name in the
// cluster's own store, which no witness has seen.
func (b *Backend) CreateSegment(ctx context.Context, name string, start, step int64) error {
	if b.config.HasWitness() && segment.CheckName(name) == nil {
		own, err := b.openSegmentStores(nil)
		if err != nil {
			return err
		}
		record, err := own[0].Read(ctx, name)
		if failure.IsOutage(err) {
			return fmt.Errorf("cannot ask the cluster which IDs were issued under this name; --no-witness skips that: %w", err)
		}
		if err == nil && start < record.Next {
			return fmt.Errorf("%w: counter %q in %s has issued IDs below %d; use `sfnode segment move`, or give a start well above that and above every ID in use",
				segment.ErrInvalid, name, own[0], record.Next)
		}
	}
	return b.Segments.Source.Create(ctx, name, start, step)
}
