package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/sfnode/sfnode/lease"
)

const (
	maxNameBytes = 255
	// maxConflicts is generous because many nodes may share one name record.
	maxConflicts = 32
)

// CheckName accepts any text of 1 to 255 bytes.
func CheckName(what, name string) error {
	if name == "" || len(name) > maxNameBytes {
		return fmt.Errorf("the %s has %d bytes; want 1 to %d", what, len(name), maxNameBytes)
	}
	if !utf8.ValidString(name) {
		return fmt.Errorf("the %s %q is not UTF-8", what, name)
	}
	return nil
}

func decode[Record any](store lease.Store, key string, entry lease.Entry) (Record, error) {
	var record Record
	if entry.Version == 0 {
		return record, nil
	}
	if err := json.Unmarshal(entry.Value, &record); err != nil {
		return record, fmt.Errorf("%w: cannot use %s: %w", lease.ErrRefused, store.Locate(key), err)
	}
	return record, nil
}

func read[Record any](ctx context.Context, store lease.Store, key string) (record Record, exists bool, err error) {
	err = update(ctx, store, key, func(stored *Record, found bool) (bool, error) {
		record, exists = *stored, found
		return false, nil
	})
	return record, exists, err
}

func write[Record any](ctx context.Context, store lease.Store, key string, version lease.Version, record Record) error {
	value, err := json.Marshal(record)
	if err == nil {
		err = store.Swap(ctx, key, version, value)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", store.Locate(key), err)
	}
	return nil
}

// update shows the record at key to change and, if asked to, writes it back at the version read.
func update[Record any](ctx context.Context, store lease.Store, key string, change func(stored *Record, exists bool) (changed bool, err error)) error {
	for attempt := 1; ; attempt++ {
		entry, err := store.Get(ctx, key)
		if err != nil {
			return fmt.Errorf("read %s: %w", store.Locate(key), err)
		}
		record, err := decode[Record](store, key, entry)
		if err != nil {
			return err
		}
		if changed, err := change(&record, entry.Version != 0); err != nil || !changed {
			return err
		}
		if err := write(ctx, store, key, entry.Version, record); !errors.Is(err, lease.ErrConflict) || attempt == maxConflicts {
			return err
		}
	}
}
