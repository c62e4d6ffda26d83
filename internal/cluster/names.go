package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/sfnode/sfnode/internal/pathname"
	"github.com/sfnode/sfnode/lease"
)

const nameLifetime = 7 * 24 * time.Hour

// NameRecord is what a node leaves for its next start.
type NameRecord struct {
	// Timestamp is the node's last recorded time, in Unix milliseconds.
	Timestamp int64 `json:"timestamp"`
	Worker    int   `json:"worker"`
	// Home is where a store that can be copied, a state directory, then was.
	Home string `json:"home,omitempty"`
}

// UnmarshalJSON refuses a record with no time, which would otherwise let any clock pass.
func (r *NameRecord) UnmarshalJSON(data []byte) error {
	type fields NameRecord
	if err := json.Unmarshal(data, (*fields)(r)); err != nil {
		return err
	}
	if r.Timestamp <= 0 {
		return errors.New(`it has no valid "timestamp"`)
	}
	return nil
}

// Recall returns name's record, which is zero for a new name. A node writes it
// only now and then, so its last sign of life counts too.
func (c *Cluster) Recall(ctx context.Context, name string) (NameRecord, error) {
	record, _, err := read[NameRecord](ctx, c.store, c.nameKey(name))
	if err != nil || record.Timestamp == 0 {
		return record, err
	}
	held, _, err := read[lease.Record](ctx, c.store, c.workerKey(record.Worker))
	if held.Name == name {
		record.Timestamp = max(record.Timestamp, held.Alive)
	}
	if errors.Is(err, lease.ErrRefused) { // a damaged worker record is just no sign of life
		err = nil
	}
	return record, err
}

// LocateName says where an operator finds name's record.
func (c *Cluster) LocateName(name string) string { return c.store.Locate(c.nameKey(name)) }

// FormerHome returns where a state directory was when a node last used it, if
// that is not where it is now. It may then be a copy, whose original is in use.
func (c *Cluster) FormerHome(ctx context.Context) (string, error) {
	if c.home == "" {
		return "", nil
	}
	entries, err := c.store.List(ctx, c.key+"/nodes")
	var latest NameRecord
	for _, entry := range entries {
		if record := (NameRecord{}); json.Unmarshal(entry.Value, &record) == nil && record.Timestamp > latest.Timestamp {
			latest = record
		}
	}
	if latest.Home == c.home {
		return "", err
	}
	return latest.Home, err
}

// Remember raises name's record, and never lowers it.
func (c *Cluster) Remember(ctx context.Context, name string, record NameRecord) error {
	record.Home = c.home
	return update(ctx, c.store, c.nameKey(name), func(stored *NameRecord, _ bool) (bool, error) {
		later := record.Timestamp > stored.Timestamp
		*stored = record
		return later, nil
	})
}

// Forget deletes name's record, even a damaged one, and reports whether there was one.
func (c *Cluster) Forget(ctx context.Context, name string) (bool, error) {
	if err := CheckName("node name", name); err != nil {
		return false, err
	}
	entry, err := c.store.Get(ctx, c.nameKey(name))
	if err != nil || entry.Version == 0 {
		return false, err
	}
	return true, c.store.Delete(ctx, c.nameKey(name), entry.Version)
}

// PruneNames deletes the name records that are more than 7 days old.
func (c *Cluster) PruneNames(ctx context.Context, nowMilli int64) error {
	entries, err := c.store.List(ctx, c.key+"/nodes")
	if err != nil {
		return err
	}
	for segment, entry := range entries {
		key := c.key + "/nodes/" + segment
		record, err := decode[NameRecord](c.store, key, entry)
		if err != nil || nowMilli-record.Timestamp <= nameLifetime.Milliseconds() {
			continue
		}
		if err := c.store.Delete(ctx, key, entry.Version); err != nil && !errors.Is(err, lease.ErrConflict) {
			return err
		}
	}
	return nil
}

func (c *Cluster) nameKey(name string) string { return c.key + "/nodes/" + pathname.Escape(name) }
