package cluster

import (
	"context"
	"encoding/json"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/journal"
	"github.com/sfnode/sfnode/lease"
)

// Memory is a node's entry in its journal.
type Memory struct {
	Settings Settings        `json:"settings"`
	ACL      json.RawMessage `json:"acl,omitempty"`
	// Record is that of Worker, as the store acknowledged it at RenewedAt.
	Worker    int          `json:"worker"`
	Record    lease.Record `json:"record"`
	RenewedAt int64        `json:"renewedAt"`
	// The node's IDs lie before Floor, or no later than Time plus what has passed since Moment.
	Floor  int64          `json:"floor"`
	Time   int64          `json:"time"`
	Moment journal.Moment `json:"moment"`
}

// Journal is a node's place in a state directory, with the boot's clock. Package journal describes the methods.
type Journal interface {
	Post(Memory, journal.Purpose)
	Flush()
	Withdraw() error
	Close()
	Now() journal.Moment
	Since(journal.Moment) time.Duration
}

type localJournal struct{ *journal.Journal[Memory] }

func (localJournal) Now() journal.Moment                     { return journal.Now() }
func (localJournal) Since(then journal.Moment) time.Duration { return journal.Since(then) }

// NoJournal keeps nothing.
func NoJournal() Journal { return localJournal{} }

// Subject names the cluster in a state directory. It fails for a store with no
// address, whose journal could be taken for that of another store.
func (c *Cluster) Subject() (subject journal.Subject, ok bool) {
	subject = journal.Subject{Kind: "node", Store: c.home, Cluster: c.Name}
	if remote := find[addressed](c.store); remote != nil {
		subject.Store = remote.Address()
	}
	return subject, subject.Store != ""
}

// OpenJournal takes a place in dir. With a foreign clock, which the boot's cannot vouch for, it only keeps evidence.
func (c *Cluster) OpenJournal(dir string, foreignClock bool, log hclog.Logger) (Journal, journal.Found[Memory], journal.Purpose) {
	if store := find[journaled](c.store); store != nil {
		kept, found := store.OpenJournal()
		return kept, found, journal.HandOver
	}
	subject, ok := c.Subject()
	if !ok || c.IsLocal() && dir == "" { // a test's temporary store must leave nothing in the user's home
		return NoJournal(), journal.Found[Memory]{}, journal.Evidence
	}
	kept, found := journal.Open[Memory](dir, subject, log)
	found.Heir = found.Heir && !foreignClock
	return localJournal{kept}, found, journal.Purpose(!foreignClock)
}

// LastMemory returns the newest entry that a node has left in dir, if its settings are as expected.
func (c *Cluster) LastMemory(dir string, expected Expectation) *Memory {
	if subject, ok := c.Subject(); ok {
		for memory := range journal.Entries[Memory](dir, subject) {
			if c.compare(memory.Settings, expected) == nil {
				return &memory
			}
			break
		}
	}
	return nil
}

// Recollect takes remembered settings for the cluster's, unless the caller expects others.
func (c *Cluster) Recollect(remembered Settings, expected Expectation) (fits bool) {
	if fits = c.compare(remembered, expected) == nil; fits {
		c.Settings = remembered
	}
	return fits
}

// Resume returns the reservation that memory describes, as it passes to applicant.
func (c *Cluster) Resume(memory Memory, applicant Applicant) *Reservation {
	record := memory.Record
	record.Address, record.Placement = applicant.Address, applicant.placement()
	return &Reservation{Worker: memory.Worker, Lease: lease.Resume(c.store, c.workerKey(memory.Worker), record)}
}

// Mend puts back memory's worker record, if a write proves that the store
// has lost it. It then returns memory with the record as it is stored now.
func (c *Cluster) Mend(ctx context.Context, memory Memory) (mended *Memory, err error) {
	held := lease.Resume(c.store, c.workerKey(memory.Worker), memory.Record)
	if repaired, err := held.Mend(ctx); !repaired {
		return nil, err
	}
	memory.Record = held.Record()
	return &memory, nil
}

// ACL returns who may change the cluster, as of the last read of its record, or nil.
func (c *Cluster) ACL() json.RawMessage {
	if store := find[guarded](c.store); store != nil {
		return store.ACL(c.key)
	}
	return nil
}

// RestoreACL undoes what a loss of data has done to the ACL of the cluster, and of the node's worker record.
func (c *Cluster) RestoreACL(ctx context.Context, worker int, acl json.RawMessage) error {
	if store := find[guarded](c.store); store != nil && acl != nil {
		return store.RestoreACL(ctx, c.key, c.workerKey(worker), acl)
	}
	return nil
}

// ReportLoss tells the counters in the store that it lacks a write made at lostWriteMilli.
func (c *Cluster) ReportLoss(ctx context.Context, lostWriteMilli, nowMilli int64) error {
	if store := find[reporter](c.store); store != nil {
		return store.ReportLoss(ctx, c.key, lostWriteMilli, nowMilli)
	}
	return nil
}
