package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/sfnode/sfnode/lease"
)

// Unknown is why the issuer of an ID cannot be named.
type Unknown string

const (
	// BeforeHistory is a time before the oldest span that the worker record lists.
	BeforeHistory Unknown = "older_than_history"
	// InNoSpan is any other time that no listed owner held.
	InNoSpan Unknown = "no_known_span"
	// InSeveralSpans is a time that two listed owners held, which takes an edited record.
	InSeveralSpans Unknown = "overlapping_spans"
)

// Issuer is the node that held an ID's worker ID at the ID's time.
type Issuer struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	From    string `json:"from"`
	Until   string `json:"until"`
}

// Origin is an ID's issuer, or else why that is unknown.
type Origin struct {
	Node    *Issuer `json:"node,omitempty"`
	Unknown Unknown `json:"unknown,omitempty"`
	// Reason is Unknown in words.
	Reason string `json:"reason,omitempty"`
}

// History is the known owners of one worker ID, newest first.
type History struct {
	worker int
	owners []lease.Owner
}

// History reads one record. The worker ID may lie outside the range, which a resize can have narrowed.
func (c *Cluster) History(ctx context.Context, worker int) (History, error) {
	record, _, err := read[lease.Record](ctx, c.store, c.workerKey(worker))
	return History{worker: worker, owners: record.Owners()}, err
}

// Origin looks up the time of an ID that was issued before the history was read.
func (h History) Origin(unixMilli int64) Origin {
	holders := slices.DeleteFunc(slices.Clone(h.owners), func(owner lease.Owner) bool {
		return unixMilli < owner.From || unixMilli >= owner.Until
	})
	switch {
	case len(holders) == 1:
		owner := holders[0]
		return Origin{Node: &Issuer{Name: owner.Name, Address: owner.Address, From: FormatMilli(owner.From), Until: FormatMilli(owner.Until)}}
	case len(holders) > 1:
		return h.unknown(InSeveralSpans, "lists more than one owner for that time")
	case len(h.owners) == 0:
		return h.unknown(InNoSpan, "has no known owner in this cluster")
	}
	if oldest := h.owners[len(h.owners)-1]; unixMilli < oldest.From {
		return Origin{Unknown: BeforeHistory, Reason: fmt.Sprintf("the ID is older than the history of worker ID %d, which begins at %s", h.worker, FormatMilli(oldest.From))}
	}
	return h.unknown(InNoSpan, "had no known owner at that time")
}

func (h History) unknown(kind Unknown, finding string) Origin {
	return Origin{Unknown: kind, Reason: fmt.Sprintf("worker ID %d %s; the ID may be from another cluster, or the store may have lost data", h.worker, finding)}
}
