// Package lease keeps two owners of a worker ID from using the same time, and
// has the contract of the store that their reservations are kept in.
//
// Each worker ID has a persistent [Record]. Its owner moves the record's Until
// forward with a conditional write before it stamps any ID with a time below
// it, and the next owner starts at that Until. Nothing rests on sessions,
// timeouts or clocks. The package starts no goroutine and reads no clock.
//
// Programs use it through package node. To add a store, implement [Store] and
// pass the suite in package leasetest.
//
// A store that wraps another, to trace its calls for example, hides that store's
// extras: [Clock], [Roster] and [Sequencer]. To pass them on, give it the method
//
//	Unwrap() lease.Store
package lease

import (
	"context"
	"errors"
	"time"

	"github.com/sfnode/sfnode/internal/failure"
)

var (
	// ErrConflict is a store's answer to a write whose version is out of date.
	ErrConflict = errors.New("the record was changed by another writer")
	// ErrRefused marks a failure that a retry cannot cure, such as wrong
	// credentials or damaged data.
	ErrRefused error = failure.Refused
)

// Version identifies one state of a key. Zero means that the key is absent.
// Other values mean nothing outside their store.
type Version int64

// Entry is a key's value at one version.
type Entry struct {
	Value   []byte
	Version Version
}

// Store keeps small values under keys, and must not forget a write that it
// acknowledged. It is safe for concurrent use, and every call returns soon
// after its context ends.
//
// A key is CLUSTER or CLUSTER/DIRECTORY/NAME: at most 1,600 ASCII characters,
// in which letter case matters. CLUSTER is written before the keys below it.
// A value is JSON of at most 4 KiB.
//
// A write that fails with anything but [ErrConflict] may have happened, or may
// yet happen. A read may be stale, but it keeps this order: once a client's Swap
// has succeeded or met a conflict, its reads of any key show every write that was
// acknowledged, to any client, before that Swap began. No write succeeds through a server
// whose data has another history. Its client returns another error than ErrConflict, and leaves that server.
type Store interface {
	// Get returns the zero Entry for an absent key.
	Get(ctx context.Context, key string) (Entry, error)
	// Swap writes value if key is still at version, giving it a version that it
	// has not had since it was created.
	Swap(ctx context.Context, key string, version Version, value []byte) error
	// Delete removes key if it is still at version.
	Delete(ctx context.Context, key string, version Version) error
	// List returns the entries under CLUSTER/DIRECTORY, by NAME.
	List(ctx context.Context, directory string) (map[string]Entry, error)
	// Locate says where an operator finds key, without any secret.
	Locate(key string) string
}

// Clock is an extra that a [Store] may offer: a second opinion on the time,
// which keeps a host with a wrong clock from storing it.
type Clock interface {
	// Now returns the time at the servers that keep cluster.
	Now(ctx context.Context, cluster string) (time.Time, error)
}

// Roster is an extra that a [Store] may offer: a list of the live nodes, from
// which they drop out when they die. Uniqueness never rests on it.
type Roster interface {
	// Hold keeps the member's seat or, if that is gone or about to go, replaces
	// it with one at worker. It is called at every heartbeat, unless the store
	// tells the node when its session ends.
	Hold(ctx context.Context, cluster string, member Member, worker int) error
	// Leave removes every seat of token.
	Leave(ctx context.Context, cluster, token string) error
	// Seats lists the live seats.
	Seats(ctx context.Context, cluster string) ([]Seat, error)
}

// Sequencer is a [Roster] that numbers its seats, which spreads joining nodes
// over the worker IDs.
type Sequencer interface {
	Roster
	// Enroll gives the member a numbered seat, which Hold then keeps. The number
	// is negative once the numbers have run out.
	Enroll(ctx context.Context, cluster string, member Member) (number int64, err error)
}

// Member is a node as a [Roster] knows it.
type Member struct {
	// Token is random, and is made of ASCII letters and digits.
	Token   string `json:"-"`
	Name    string `json:"name"`
	Address string `json:"address,omitempty"`
}

// Seat is a live member's hold on a worker ID.
type Seat struct {
	Token string
	// Number is the worker ID or, if Numbered, what [Sequencer.Enroll] returned.
	Number   int64
	Numbered bool
}
