package service

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/sfnode/sfnode/internal/counterstore"
)

// Counters is a family of named counters: the segment counters, or the sequences.
type Counters interface {
	// Open looks name up in the store.
	Open(ctx context.Context, name string) (Issuer, error)
	// List reads every counter from the store, which may take minutes.
	List(ctx context.Context) ([]Counter, error)
	// InUse returns the counters that have state in this daemon, with no I/O.
	InUse() []Counter
	// Polls has the last poll of each store, which the counters make by themselves.
	Polls() []Poll
}

// Poll is how a store last answered. Its Err names the store, once.
type Poll struct {
	Address string
	counterstore.Glance
}

func pollOf(address string, glance counterstore.Glance) Poll {
	if glance.Err != nil && !strings.Contains(glance.Err.Error(), address) {
		glance.Err = fmt.Errorf("%s: %w", address, glance.Err)
	}
	return Poll{Address: address, Glance: glance}
}

// firstFailure returns nil if every store answers.
func firstFailure(polls []Poll) (err error) {
	for _, poll := range polls {
		err = cmp.Or(err, poll.Err)
	}
	return err
}

// Issuer gives the IDs of one counter.
type Issuer interface {
	Next(ctx context.Context) (int64, error)
	Fill(ctx context.Context, ids []int64) error
}

// Counter is a segment counter or a sequence, as operators see it.
type Counter struct {
	Name string
	// Next is the lowest value that the store has not handed out.
	Next int64
	// Remaining is how many IDs are left before the counter is exhausted.
	Remaining int64
	// Rewound is 0 unless the counter waits for a raise. It is then the most that is remembered of it.
	Rewound int64
	// Err is why the last fetch failed, or why the stored value cannot be read.
	Err error
	// InUse marks a counter that this daemon has open. The fields below it are then set.
	InUse    bool
	Buffered int64
	// Step is how many IDs are fetched at a time.
	Step int64
	// Repairs counts the times that this daemon raised the counter after a loss of data.
	Repairs int64
}

// markError is the error of a listed counter that waits for a raise, and otherwise nil.
func markError(kind string, rewound int64) error {
	if rewound == 0 {
		return nil
	}
	return counterstore.Rewound(kind, rewound)
}
