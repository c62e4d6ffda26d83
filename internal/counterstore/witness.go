package counterstore

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/pathname"
	"github.com/sfnode/sfnode/internal/zkpath"
	"github.com/sfnode/sfnode/lease"
)

const (
	// witnessTimeout is how long a silent witness may hold up a range.
	witnessTimeout = time.Second
	// WitnessTries gives a command that has just started time to connect.
	WitnessTries = 4
	// MaxKeyPart keeps a key within what a lease.Store takes.
	MaxKeyPart = 765
)

var (
	// ErrNoWitness is the witness's own failure, as opposed to the end of the caller's time.
	ErrNoWitness      = errors.New("the witness cannot be used")
	errWitnessRefuses = fmt.Errorf("%w until a person acts", ErrNoWitness)
	errTaken          = errors.New("the witness has seen part of the range served")
)

// Witness keeps a ledger for each counter, beside a cluster. It is safe for concurrent use.
type Witness struct {
	store  lease.Store
	root   string
	logger hclog.Logger

	mu sync.Mutex
	// outage is the last call's failure. While it is set, ranges pass the witness by.
	outage error
}

// WitnessRoot is not below the cluster's key, as a cluster need not exist. No cluster has it: an @ in a name is escaped.
func WitnessRoot(cluster string) string { return pathname.Escape(cluster) + zkpath.WitnessSuffix }

// NewWitness does no I/O.
func NewWitness(store lease.Store, cluster string, logger hclog.Logger) *Witness {
	return &Witness{store: store, root: WitnessRoot(cluster), logger: logger}
}

// Page is a counter's ledger at one version.
type Page struct {
	counter.Ledger
	version lease.Version
	// Damage is set only by [Witness.List].
	Damage error
}

func (w *Witness) key(name string) string {
	part := pathname.Escape(name)
	if len(part) > MaxKeyPart {
		part = fmt.Sprintf("@%x", sha256.Sum256([]byte(name)))
	}
	return w.root + "/counters/" + part
}

// Locate says where an operator finds the ledger of a counter.
func (w *Witness) Locate(name string) string { return w.store.Locate(w.key(name)) }

func (w *Witness) decode(name string, entry lease.Entry) (p Page, err error) {
	if entry.Version != 0 && (json.Unmarshal(entry.Value, &p.Ledger) != nil || p.Format != counter.LedgerFormat || len(p.Stores) == 0) {
		return Page{}, fmt.Errorf("%w: its witness record %s is damaged, or a newer release wrote it; upgrade sfnode, or delete the record", lease.ErrRefused, w.Locate(name))
	}
	p.version = entry.Version
	return p, nil
}

// read may be stale.
func (w *Witness) read(ctx context.Context, name string) (Page, error) {
	var entry lease.Entry
	if err := w.call(ctx, func(ctx context.Context) (err error) { entry, err = w.store.Get(ctx, w.key(name)); return err }); err != nil {
		return Page{}, err
	}
	return w.decode(name, entry)
}

// consult does not wait for a witness that is down.
func (w *Witness) consult(ctx context.Context, name string) (Page, error) {
	if err := w.Err(); err != nil {
		return Page{}, err
	}
	return w.read(ctx, name)
}

// Reached returns a value above all that the witness has seen served, or 0 if w is nil.
func (w *Witness) Reached(ctx context.Context, name string, tries int) (next int64, err error) {
	for try := 0; w != nil && try < tries; try++ {
		var p Page
		if p, err = w.read(ctx, name); errors.Is(err, errWitnessRefuses) {
			return 0, nil // a user with rights on the counters alone can still manage them
		} else if !errors.Is(err, ErrNoWitness) {
			return p.Next(), err
		}
	}
	return 0, err
}

// Hosts reports whether w is up, and is a ZooKeeper that has a counter of this name itself.
func (w *Witness) Hosts(ctx context.Context, name string) bool {
	part := pathname.Escape(name)
	if w == nil || w.Err() != nil || len(part) > MaxKeyPart {
		return false
	}
	var entry lease.Entry
	key := w.hosted() + "/" + part
	return w.call(ctx, func(ctx context.Context) (err error) { entry, err = w.store.Get(ctx, key); return err }) == nil && entry.Version != 0
}

func (w *Witness) hosted() string {
	return strings.TrimSuffix(w.root, zkpath.WitnessSuffix) + "/" + zkpath.Segments
}

// ListOutside is List without the counters that w, as a ZooKeeper, still serves itself.
func (w *Witness) ListOutside(ctx context.Context) (map[string]Page, error) {
	pages, err := w.List(ctx)
	if len(pages) == 0 {
		return nil, err
	}
	entries, err := w.store.List(ctx, w.hosted())
	if err != nil {
		return nil, err
	}
	for part, entry := range entries {
		name, _ := pathname.Unescape(part)
		record, _ := Decode(name, entry.Value) // a damaged one stays too
		if _, notice, _ := counter.Decode(record.Shape); !notice.Retired() {
			delete(pages, name)
		}
	}
	return pages, nil
}

// List returns the ledgers by name, but for those whose name is kept as a digest. It returns none if w is nil.
func (w *Witness) List(ctx context.Context) (map[string]Page, error) {
	if w == nil {
		return nil, nil
	}
	entries, err := w.store.List(ctx, w.root+"/counters")
	pages := map[string]Page{}
	for part, entry := range entries {
		if name, known := pathname.Unescape(part); known && !Reserved(name) { // an older node takes the record for a counter
			p, damage := w.decode(name, entry)
			pages[name] = Page{Ledger: p.Ledger, Damage: damage}
		}
	}
	return pages, err
}

// Tell adds to a ledger what needs no answer. It does nothing if w is nil.
func (w *Witness) Tell(ctx context.Context, name string, shape counter.Shape, t counter.Testimony) error {
	if w == nil {
		return nil
	}
	p, err := w.consult(ctx, name)
	if err == nil {
		_, err = w.testify(ctx, name, shape, p, t)
	}
	return err
}

// Remove deletes a ledger. It does nothing if w is nil.
func (w *Witness) Remove(ctx context.Context, name string) error {
	if w == nil {
		return nil
	}
	entry, err := w.store.Get(ctx, w.key(name))
	if err == nil && entry.Version != 0 {
		err = w.store.Delete(ctx, w.key(name), entry.Version)
	}
	if errors.Is(err, lease.ErrConflict) { // another node was first
		return nil
	}
	return err
}

// testify writes t over p, and reads again until that was the latest. It returns the page that it wrote over.
func (w *Witness) testify(ctx context.Context, name string, shape counter.Shape, p Page, t counter.Testimony) (_ Page, err error) {
	for ; err == nil; p, err = w.read(ctx, name) {
		changed, free := p.With(shape, t)
		if !free {
			return p, errTaken
		}
		value, _ := json.Marshal(changed) // numbers cannot fail
		err := w.call(ctx, func(ctx context.Context) error {
			if p.version == 0 {
				if err := w.writeRoot(ctx, 0); err != nil {
					return err
				}
			}
			return w.store.Swap(ctx, w.key(name), p.version, value)
		})
		if !errors.Is(err, lease.ErrConflict) {
			return p, err
		}
	}
	return p, err
}

// writeRoot takes a conflict for success: another node has written the same.
func (w *Witness) writeRoot(ctx context.Context, version lease.Version) error {
	if err := w.store.Swap(ctx, w.root, version, []byte(`{"format":1}`)); !errors.Is(err, lease.ErrConflict) {
		return err
	}
	return nil
}

func (w *Witness) call(ctx context.Context, request func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, witnessTimeout)
	defer cancel()
	err := request(bounded)
	if err == nil || errors.Is(err, lease.ErrConflict) {
		return err
	}
	if ctx.Err() != nil {
		return fmt.Errorf("waiting for the witness: %w", ctx.Err())
	}
	// Only quoted: the witness's refusal is not the counter's.
	kind := ErrNoWitness
	if errors.Is(err, lease.ErrRefused) {
		kind = errWitnessRefuses
	}
	err = fmt.Errorf("%w: %s: %s", kind, w.store.Locate(w.root), err.Error())
	if w.setOutage(err) == nil {
		w.logger.Warn("going on with no witness; segment IDs can repeat if their store loses writes now", "error", err)
	}
	return err
}

// Keep ends each outage once the witness takes a write, since a read would not show a missing right.
// At the start and after each outage it calls catchUp, until that succeeds. It returns when ctx ends.
func (w *Witness) Keep(ctx context.Context, catchUp func() error) {
	var catching sync.WaitGroup
	defer catching.Wait()
	behind := make(chan struct{}, 1)
	wake(behind)
	catching.Go(func() {
		for failure.Sleep(ctx, time.Second) {
			if len(behind) > 0 && w.Err() == nil {
				if <-behind; catchUp() != nil && failure.Sleep(ctx, CallTimeout) {
					wake(behind)
				}
			}
		}
	})
	for failure.Sleep(ctx, time.Second/2) {
		if w.Err() != nil && w.call(ctx, w.rewriteRoot) == nil {
			_ = w.setOutage(nil)
			w.logger.Info("the witness of the segment counters answers again")
			wake(behind)
		}
	}
}

func (w *Witness) rewriteRoot(ctx context.Context) error {
	entry, err := w.store.Get(ctx, w.root)
	if err != nil {
		return err
	}
	return w.writeRoot(ctx, entry.Version)
}

func (w *Witness) setOutage(outage error) (previous error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	previous, w.outage = w.outage, outage
	return previous
}

// Err returns why the witness is down, or nil. It does no I/O.
func (w *Witness) Err() error {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.outage
}
