package etcd

import (
	"context"
	"errors"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/segment"
)

// counterDirectory is no cluster's: a leading dot in a cluster's name is escaped.
const counterDirectory = ".counters"

// Counters keeps each segment counter in a key, as JSON. It is safe for concurrent use.
type Counters struct {
	counterstore.Updater
	keys *Store
}

var _ segment.Store = (*Counters)(nil)

// NewCounters does no I/O. The caller closes client.
func NewCounters(client *clientv3.Client, options ...Option) (*Counters, error) {
	keys, err := NewStore(client, options...)
	if err != nil {
		return nil, err
	}
	return keys.counters(), nil
}

func (s *Store) counters() *Counters {
	c := &Counters{keys: s}
	c.Updater = counterstore.InTurn(c.update)
	return c
}

// String names the servers and the keys.
func (c *Counters) String() string { return c.keys.Locate(counterKey("")) }

// Address tells this store from others in a journal.
func (c *Counters) Address() string { return c.keys.Address() }

// Create makes the counter's key.
func (c *Counters) Create(ctx context.Context, name string, start, step int64) error {
	err := c.write(ctx, segment.Record{Name: name, Next: start, Step: step}, 0)
	if errors.Is(err, lease.ErrConflict) {
		return segment.ErrExists
	}
	return err
}

// Read returns the counter.
func (c *Counters) Read(ctx context.Context, name string) (segment.Record, error) {
	record, _, err := c.read(ctx, name)
	return record, err
}

// Remove is for the counter of an old period.
func (c *Counters) Remove(ctx context.Context, name string) error {
	_, err := c.keys.do(ctx, clientv3.OpDelete(c.keys.prefix+counterKey(name)))
	return err
}

// List returns every counter.
func (c *Counters) List(ctx context.Context) ([]segment.Record, error) {
	entries, err := c.keys.List(ctx, counterDirectory)
	var records []segment.Record
	for name, entry := range entries {
		record, _ := counterstore.Decode(name, entry.Value) // the record holds the damage
		records = append(records, record)
	}
	return records, err
}

// update is a compare-and-swap, which it repeats until it wins or ctx ends.
func (c *Counters) update(ctx context.Context, name string, apply counterstore.Change) (segment.Record, error) {
	for {
		stored, version, err := c.read(ctx, name)
		changed := stored
		if err == nil {
			err = apply(&changed)
		}
		if err == nil && changed != stored {
			err = c.write(ctx, changed, version)
		}
		if err == nil {
			return changed, nil
		}
		// An Advance that did happen leaves a gap, as it would if the caller tried again.
		if !errors.Is(err, lease.ErrConflict) && !errors.Is(err, errUnsure) {
			return segment.Record{}, err
		}
	}
}

func (c *Counters) read(ctx context.Context, name string) (segment.Record, lease.Version, error) {
	entry, err := c.keys.Get(ctx, counterKey(name))
	if err != nil {
		return segment.Record{}, 0, err
	}
	if entry.Version == 0 {
		return segment.Record{}, 0, segment.ErrNotFound
	}
	record, err := counterstore.Decode(name, entry.Value)
	return record, entry.Version, err
}

func (c *Counters) write(ctx context.Context, record segment.Record, version lease.Version) error {
	return c.keys.Swap(ctx, counterKey(record.Name), version, counterstore.Encode(record))
}

func counterKey(name string) string { return counterDirectory + "/" + name }

// ReportLoss tells the counters under the same prefix that the store lacks a write made at lostWriteMilli.
func (s *Store) ReportLoss(ctx context.Context, _ string, lostWriteMilli, nowMilli int64) error {
	return counterstore.ReportLoss(ctx, s.counters(), lostWriteMilli, nowMilli)
}
