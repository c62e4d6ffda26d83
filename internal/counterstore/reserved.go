package counterstore

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sfnode/sfnode/internal/counter"
)

// The store's record and the graves are counters, so that every store can keep them.
const (
	RecordName  = "sfnode:store"
	gravePrefix = "sfnode:lost:"
	// digestMark stands before the digest of a name that is too long for its grave.
	digestMark   = gravePrefix + "#"
	maxGraveName = 128
)

// Reserved reports whether name is the record's or a grave's, in any letter case.
func Reserved(name string) bool {
	name = strings.ToLower(name)
	return name == RecordName || strings.HasPrefix(name, gravePrefix)
}

func graveName(name string) string {
	if grave := gravePrefix + name; utf8.RuneCountInString(grave) <= maxGraveName && !strings.HasPrefix(grave, digestMark) {
		return grave
	}
	return fmt.Sprintf("%s%x", digestMark, sha256.Sum256([]byte(name)))
}

// readGrave returns the value and the step that a counter had when it vanished, or the zero Record.
func readGrave(ctx context.Context, store Store, name string) (Record, error) {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	grave, err := store.Read(ctx, graveName(name))
	if errors.Is(err, ErrNotFound) {
		return Record{}, nil
	}
	return grave, err
}

// bury may leave the grave too high if two nodes race, which costs only a gap.
func bury(ctx context.Context, store Store, name string, reached, step int64) error {
	err := store.Create(ctx, graveName(name), reached, min(max(step, 1), 1_000_000))
	if !errors.Is(err, ErrExists) {
		return err
	}
	grave, err := readGrave(ctx, store, name)
	if err == nil && grave.Next < reached {
		_, err = store.Advance(ctx, graveName(name), reached-grave.Next)
	}
	return err
}

// stamp moves the pulse on. It reports a record that was absent even with an error.
func stamp(ctx context.Context, store Store) (stored Record, absent bool, err error) {
	if stored, err = store.Advance(ctx, RecordName, 1); !errors.Is(err, ErrNotFound) {
		return stored, false, err
	}
	if err = store.Create(ctx, RecordName, counter.FirstPulse(time.Now().UnixMilli()), 1); err == nil || errors.Is(err, ErrExists) {
		stored, err = store.Advance(ctx, RecordName, 1)
	}
	return stored, true, err
}

// editRecord applies change, and returns the record after a stamp that follows it.
func editRecord(ctx context.Context, store Store, change func(counter.Record) counter.Record) (Record, error) {
	stored, _, err := stamp(ctx, store)
	for err == nil {
		record, damage := counter.DecodeRecord(stored.Shape)
		changed := change(record)
		if damage != nil || changed == record {
			return stored, damage
		}
		wanted := changed.Encode()
		if stored, err = store.Reshape(ctx, RecordName, stored.Shape, wanted); err == nil && stored.Shape == wanted {
			return store.Advance(ctx, RecordName, 1)
		}
	}
	return Record{}, err
}

// ReportLoss records that store lacks a write made at lostWriteMilli, unless a loss since then is recorded.
func ReportLoss(ctx context.Context, store Store, lostWriteMilli, nowMilli int64) error {
	_, err := editRecord(ctx, store, func(r counter.Record) counter.Record { return r.Lose(lostWriteMilli, nowMilli, false) })
	if err != nil {
		return fmt.Errorf("tell the counters in %s of the loss: %w", store, err)
	}
	return nil
}
