// Package journal lets a holder, such as a node, leave one small entry on its
// host. It knows files, locks and origin, and nothing of what an entry means.
// docs/reference/formats.md describes the files, which Java shares.
package journal

import (
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/hashicorp/go-hclog"
)

// Journal is one holder's locked place. A nil Journal keeps nothing, and all
// its methods succeed. It is safe for concurrent use.
type Journal[Entry any] struct {
	subject Subject
	log     hclog.Logger

	mu      sync.Mutex // guards pending, and is never held across I/O
	pending *draft[Entry]

	disk sync.Mutex // guards slot, and orders the writes
	slot *slot
}

type draft[Entry any] struct {
	entry   Entry
	purpose Purpose
}

// Purpose says what the next holder may do with an entry.
type Purpose bool

// The purposes of an entry.
const (
	Evidence Purpose = false
	HandOver Purpose = true
)

// Found is what the last holder left in a place.
type Found[Entry any] struct {
	// Entry is nil if there is none, or if it is damaged.
	Entry *Entry
	// Heir is true if Entry is the last holder's last word, meant as a HandOver,
	// from this boot and this very file, and that holder has ended or closed.
	// Nobody else inherits it, so write a new HandOver to pass it on.
	Heir bool
}

// warned holds the directories whose trouble this process has logged.
var warned sync.Map

// Open takes a free place of subject in the state directory dir, which is
// DefaultDir if empty. It prefers the place with the newest hand-over.
// If it can take none, it warns once and returns a nil Journal.
func Open[Entry any](dir string, subject Subject, log hclog.Logger) (*Journal[Entry], Found[Entry]) {
	var found Found[Entry]
	folder, err := subject.folder(dir)
	var taken *slot
	if err == nil {
		taken, err = takeSlot(folder)
	}
	if err == nil {
		content, _ := readContent(taken.entryPath())
		found.Entry = decode[Entry](content, subject)
		found.Heir = found.Entry != nil && taken.isSealed(content)
		if err = taken.unseal(); err == nil {
			return &Journal[Entry]{subject: subject, log: log, slot: taken}, found
		}
		taken.release()
	}
	warnOnce(log, filepath.Dir(folder), err)
	return nil, Found[Entry]{}
}

func warnOnce(log hclog.Logger, dir string, err error) {
	if _, said := warned.LoadOrStore(dir, true); !said {
		log.Warn("cannot write the journal, so a restart will remember nothing; give a state directory that can be written", "error", err)
	}
}

// Write replaces the entry, and waits for the disk. If it returns nil, no
// earlier entry can be handed over. It also logs its error, once.
func (j *Journal[Entry]) Write(entry Entry, purpose Purpose) error {
	if j == nil {
		return nil
	}
	j.disk.Lock()
	defer j.disk.Unlock()
	j.swap(nil)
	return j.store(&draft[Entry]{entry, purpose})
}

// Post is a Write that never waits. A later entry may replace it before it is
// stored. The caller must not change what entry points to.
func (j *Journal[Entry]) Post(entry Entry, purpose Purpose) {
	if j != nil && j.swap(&draft[Entry]{entry, purpose}) == nil {
		go j.Flush()
	}
}

// Flush waits until what was posted is stored, or has failed.
func (j *Journal[Entry]) Flush() {
	if j != nil {
		j.disk.Lock()
		defer j.disk.Unlock()
		_ = j.store(j.swap(nil)) // store logs it
	}
}

// Withdraw drops what was posted, and turns what is stored into Evidence. It
// needs no free space. If it returns nil, nothing can be handed over.
func (j *Journal[Entry]) Withdraw() error {
	if j == nil {
		return nil
	}
	j.disk.Lock()
	defer j.disk.Unlock()
	j.swap(nil)
	if j.slot == nil {
		return os.ErrClosed
	}
	return j.slot.unseal()
}

// Close stores what was posted, and frees the place. The holder must have
// stopped using all that its entry hands over.
func (j *Journal[Entry]) Close() {
	if j == nil {
		return
	}
	j.disk.Lock()
	defer j.disk.Unlock()
	_ = j.store(j.swap(nil)) // store logs it
	if j.slot != nil {
		j.slot.release()
		j.slot = nil
	}
}

func (j *Journal[Entry]) swap(next *draft[Entry]) (previous *draft[Entry]) {
	j.mu.Lock()
	defer j.mu.Unlock()
	previous, j.pending = j.pending, next
	return previous
}

func (j *Journal[Entry]) store(d *draft[Entry]) error {
	if d == nil {
		return nil
	}
	if j.slot == nil {
		return os.ErrClosed
	}
	content, err := encode(d.entry, j.subject)
	if err == nil {
		err = j.slot.replace(content, d.purpose)
	}
	if err != nil {
		err = errors.Join(err, j.slot.unseal())
		warnOnce(j.log, filepath.Dir(filepath.Dir(j.slot.stem)), err)
	}
	return err
}
