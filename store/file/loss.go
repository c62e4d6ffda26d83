package file

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strconv"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/counterstore"
)

// ReportLoss tells the cluster's counters that the directory lacks a write made at lostWriteMilli.
func (s *Store) ReportLoss(ctx context.Context, cluster string, lostWriteMilli, nowMilli int64) error {
	counters, err := openCounters(filepath.Dir(s.records.Path()), cluster)
	if err != nil {
		return err
	}
	return counterstore.ReportLoss(ctx, counters, lostWriteMilli, nowMilli)
}

// noticeCopy records a loss if the file was last written in another directory: a copy lacks all
// that the original has issued since. Only the inode tells, as a container's host name and
// mount point change while its volume stays.
func (c *Counters) noticeCopy(counters map[string]json.RawMessage) {
	key, recordKey := "@home/"+c.prefix, c.prefix+counterstore.RecordName
	home, former := strconv.FormatUint(inode(filepath.Dir(c.counters.Path())), 10), string(counters[key])
	if counters[key] = json.RawMessage(home); former == "" || former == home {
		return
	}
	stored, err := counterstore.Decode(counterstore.RecordName, counters[recordKey])
	if err != nil {
		stored = counterstore.Record{Next: counter.FirstPulse(c.openedAt), Step: 1}
	}
	record, _ := counter.DecodeRecord(stored.Shape) // a damaged one is replaced
	stored.Shape = record.Lose(record.LostAt+1, c.openedAt, false).Encode()
	counters[recordKey] = counterstore.Encode(stored)
}
