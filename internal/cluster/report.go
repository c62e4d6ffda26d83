package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/sfnode/sfnode/lease"
)

// State is why a worker ID is not free.
type State string

const (
	// Live is held by a node that the store lists as a member.
	Live State = "live"
	// Reserved has time reserved, but no listed member. Its node is dead or cut
	// off, or the store lists no members.
	Reserved State = "reserved"
)

// Worker is a worker ID that is not free.
type Worker struct {
	ID            int    `json:"id"`
	State         State  `json:"state"`
	Name          string `json:"name"`
	Address       string `json:"address"`
	ReservedUntil string `json:"reserved_until"`
	LeftMilli     int64  `json:"reservation_left_ms"`
}

// Report is a cluster as operators see it. It is not read atomically.
type Report struct {
	Cluster     string `json:"cluster"`
	Layout      string `json:"layout"`
	Range       Range  `json:"range"`
	FencedUntil string `json:"fenced_until,omitempty"`
	Live        int    `json:"live"`
	Reserved    int    `json:"reserved"`
	Free        int    `json:"free"`
	// Workers is in order of ID. It includes those outside Range that still have an owner, which the counts leave out.
	Workers []Worker `json:"workers"`
	// Records counts the worker records that were read, of free worker IDs too.
	Records int `json:"-"`
}

// Report reads every worker record and seat.
func (c *Cluster) Report(ctx context.Context, nowMilli int64) (Report, error) {
	seats, err := c.seats(ctx)
	if err != nil {
		return Report{}, err
	}
	records, err := c.workerRecords(ctx)
	if err != nil {
		return Report{}, err
	}
	seated := c.seatedAt(seats, records)
	report := Report{Cluster: c.Name, Layout: c.Settings.Layout.String(), Range: c.Settings.Workers, Workers: []Worker{}, Records: len(records)}
	if c.Settings.NotBefore > nowMilli {
		report.FencedUntil = FormatMilli(c.Settings.NotBefore)
	}
	taken := maps.Clone(seated)
	for id, record := range records {
		if !record.FreeAt(nowMilli) {
			taken[id] = true
		}
	}
	for _, id := range slices.Sorted(maps.Keys(taken)) {
		record, inside := records[id], report.Range.Contains(id)
		if !inside && record.Token == "" {
			continue
		}
		worker := Worker{ID: id, State: Reserved, Name: record.Name, Address: record.Address, LeftMilli: max(record.Until-nowMilli, 0)}
		if record.Until > 0 {
			worker.ReservedUntil = FormatMilli(record.Until)
		}
		if seated[id] {
			worker.State = Live
		}
		report.Workers = append(report.Workers, worker)
		if inside && seated[id] {
			report.Live++
		} else if inside {
			report.Reserved++
		}
	}
	report.Free = report.Range.Size() - report.Live - report.Reserved
	return report, nil
}

// seatedAt goes by a numbered seat's token where it can, since the number may be from before a resize.
func (c *Cluster) seatedAt(seats []lease.Seat, records map[int]lease.Record) map[int]bool {
	claimed := make(map[string]int, len(records))
	for worker, record := range records {
		claimed[record.Token] = worker
	}
	seated := make(map[int]bool, len(seats))
	for _, seat := range seats {
		worker, found := claimed[seat.Token]
		if !found || !seat.Numbered {
			worker = c.Settings.Workers.workerOf(seat)
		}
		seated[worker] = true
	}
	return seated
}

func (c *Cluster) workerRecords(ctx context.Context) (map[int]lease.Record, error) {
	entries, err := c.store.List(ctx, c.key+"/workers")
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", c.store.Locate(c.key+"/workers"), err)
	}
	records := make(map[int]lease.Record, len(entries))
	for name, entry := range entries {
		worker, err := strconv.Atoi(name)
		if err != nil {
			continue // not ours
		}
		if records[worker], err = decode[lease.Record](c.store, c.workerKey(worker), entry); err != nil {
			return nil, err
		}
	}
	return records, nil
}
