package segment

import (
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sfnode/sfnode/internal/counterstore"
)

const (
	// MaxNameLength is the longest name of a counter, in characters.
	MaxNameLength = 128
	// DefaultStep is the step of a counter that was given none.
	DefaultStep = counterstore.DefaultStep
)

// Record is a counter as one store holds it:
//
//   - Name is spelled as it is stored.
//   - Next is the lowest value not handed out yet: Leaf's max_id.
//   - Step is the least that a node takes at a time, or [DefaultStep] if the store has none.
//   - Shape is at most 255 printable ASCII characters, which the store keeps exactly. It starts empty.
//   - Damage is set only by [Store.List], for a counter that cannot be read. Name is then the only other field.
type Record = counterstore.Record

// Store keeps counters, and never forgets a write that it acknowledged. It is
// safe for concurrent use, and every call returns soon after its context ends.
// Every implementation passes the suite in package segmenttest.
//
// Names have passed [CheckName]. A store may take two spellings for one counter,
// as MySQL's collations do, provided that both reach the same Next and the same
// Shape, and that [Record.Name] is the stored spelling.
//
// Only Create makes a counter: Read, Advance and Reshape answer [ErrNotFound]
// for an absent one. People and other programs may add and advance counters too,
// so a store caches nothing, and reports odd values (a Next or Step of 0 or
// below) as they are. Reads see every write acknowledged before they began.
//
// A write that fails with anything but ErrNotFound, [ErrExists] or
// [ErrExhausted] may have happened, or may yet happen. Errors may be wrapped,
// and hold no secret. Only a server that takes writes may answer Advance with ErrNotFound.
//
// A Source keeps a journal only for a store that has the method
//
//	Address() string
//
// which says where the counters are, with no secret, and in the same words in every process.
type Store interface {
	// Create makes a counter whose Next is start and which has no Shape, or
	// answers ErrExists and changes nothing. Start is at least 1, and step is
	// from 1 to 1,000,000.
	Create(ctx context.Context, name string, start, step int64) error
	// Read returns the counter.
	Read(ctx context.Context, name string) (Record, error)
	// Advance atomically adds amount, which is at least 1 and may exceed 32 bits,
	// to Next. It returns the counter as that very write left it, once the write
	// is durable: the caller alone then owns [Next-amount, Next). Step is never
	// written. If Next would pass the largest int64, it answers ErrExhausted and
	// changes nothing. Contention is the store's to wait out or retry.
	Advance(ctx context.Context, name string, amount int64) (Record, error)
	// Reshape atomically sets Shape to the non-empty shape if it equals old, and
	// changes nothing otherwise. Either way it returns the counter as it then is.
	//
	// It is ordered with every Advance: one that is not counted in the Next
	// returned here reports the new Shape. In SQL, both lock the counter's row
	// first, and read the side table in a later statement of that transaction.
	Reshape(ctx context.Context, name, old, shape string) (Record, error)
	// List returns every counter, in any order. A damaged one hides no other.
	List(ctx context.Context) ([]Record, error)
	// String says where an operator finds the store, without any secret.
	String() string
}

// Remover is an extra that a [Store] may offer. Without it the old periods of [Numbers] stay.
// They go sooner if the store is a lease.Clock too.
type Remover interface {
	// Remove leaves no trace of a counter or its Shape. One that is absent is no error.
	Remove(ctx context.Context, name string) error
}

// StepSetter is an extra that a [Store] may offer, for [Source.SetStep].
type StepSetter interface {
	// SetStep changes Step and nothing else, or answers [ErrNotFound].
	SetStep(ctx context.Context, name string, step int64) error
}

// checkOwnName also refuses the names of the counters that sfnode keeps for itself.
func checkOwnName(name string) error {
	if counterstore.Reserved(name) {
		return fmt.Errorf("%w: counter name %q is reserved", ErrInvalid, name)
	}
	return CheckName(name)
}

// CheckName accepts 1 to [MaxNameLength] characters of UTF-8, with no control
// character and no white space at either end. Otherwise it returns [ErrInvalid].
func CheckName(name string) error {
	switch length := utf8.RuneCountInString(name); {
	case length == 0 || length > MaxNameLength:
		return fmt.Errorf("%w: a counter's name has 1 to %d characters, not %d", ErrInvalid, MaxNameLength, length)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("%w: counter name %q is not UTF-8, or has a control character", ErrInvalid, name)
	case strings.TrimSpace(name) != name:
		return fmt.Errorf("%w: counter name %q starts or ends with white space", ErrInvalid, name)
	}
	return nil
}
