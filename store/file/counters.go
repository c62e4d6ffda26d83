package file

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/internal/counterstore"
	"github.com/sfnode/sfnode/internal/pathname"
	"github.com/sfnode/sfnode/internal/statefile"
	"github.com/sfnode/sfnode/segment"
)

// Counters is one cluster's segment counters, in counters.json of a state
// directory. Any number of goroutines and processes may share them. It holds
// nothing open between calls, so it has no Close.
type Counters struct {
	counterstore.Updater
	counters *statefile.File[json.RawMessage]
	// prefix is followed in a key by the counter's name as it is.
	prefix string
	// openedAt dates the loss of a copy, which a reader sees before any writer has stored it.
	openedAt int64
}

var _ segment.Store = (*Counters)(nil)

// OpenCounters uses directory, creating it if need be. A [Store] may share it.
func OpenCounters(directory, clusterName string) (*Counters, error) {
	if err := cluster.CheckName("cluster name", clusterName); err != nil {
		return nil, err
	}
	return openCounters(directory, pathname.Escape(clusterName))
}

func openCounters(directory, clusterKey string) (*Counters, error) {
	counters, err := statefile.Open[json.RawMessage](directory, "counters")
	if err != nil {
		return nil, err
	}
	c := &Counters{counters: counters, prefix: clusterKey + "/", openedAt: time.Now().UnixMilli()}
	c.Updater = c.update
	return c, nil
}

// String names the file and the cluster's keys within it.
func (c *Counters) String() string { return fmt.Sprintf("%s[%s]", c.counters.Path(), c.prefix) }

// Address says where the counters are.
func (c *Counters) Address() string { return c.String() }

// Create makes a counter, and returns once that is on disk.
func (c *Counters) Create(ctx context.Context, name string, start, step int64) error {
	return c.edit(ctx, func(counters map[string]json.RawMessage) error {
		if _, exists := counters[c.prefix+name]; exists {
			return segment.ErrExists
		}
		counters[c.prefix+name] = counterstore.Encode(segment.Record{Next: start, Step: step})
		return nil
	})
}

// Read returns a counter.
func (c *Counters) Read(ctx context.Context, name string) (segment.Record, error) {
	counters, err := c.read(ctx)
	if err != nil {
		return segment.Record{}, err
	}
	stored, exists := counters[c.prefix+name]
	if !exists {
		return segment.Record{}, segment.ErrNotFound
	}
	return counterstore.Decode(name, stored)
}

// Remove is for the counter of an old period.
func (c *Counters) Remove(ctx context.Context, name string) error {
	return c.edit(ctx, func(counters map[string]json.RawMessage) error {
		delete(counters, c.prefix+name)
		return nil
	})
}

// List returns the cluster's counters.
func (c *Counters) List(ctx context.Context) ([]segment.Record, error) {
	counters, err := c.read(ctx)
	var records []segment.Record
	for key, stored := range counters {
		if name, inside := strings.CutPrefix(key, c.prefix); inside {
			record, _ := counterstore.Decode(name, stored) // the record holds the damage
			records = append(records, record)
		}
	}
	return records, err
}

func (c *Counters) read(ctx context.Context) (map[string]json.RawMessage, error) {
	counters, err := c.counters.Read(ctx)
	if err == nil {
		c.noticeCopy(counters)
	}
	return counters, err
}

func (c *Counters) edit(ctx context.Context, change func(map[string]json.RawMessage) error) error {
	return c.counters.Update(ctx, func(counters map[string]json.RawMessage) error {
		c.noticeCopy(counters)
		return change(counters)
	})
}

func (c *Counters) update(ctx context.Context, name string, apply counterstore.Change) (segment.Record, error) {
	var record segment.Record
	err := c.edit(ctx, func(counters map[string]json.RawMessage) (err error) {
		stored, exists := counters[c.prefix+name]
		if !exists {
			return segment.ErrNotFound
		}
		if record, err = counterstore.Decode(name, stored); err != nil {
			return err
		}
		if err := apply(&record); err != nil {
			return err
		}
		counters[c.prefix+name] = counterstore.Encode(record)
		return nil
	})
	if err != nil {
		return segment.Record{}, err
	}
	return record, nil
}
