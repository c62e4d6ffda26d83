package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	maxSlots    = 4096 // for one subject
	maxSubjects = 256  // beyond it, the subject that was written longest ago is removed
	entrySuffix = ".jsonl"
	lockSuffix  = ".lock"
)

// subjectName keeps the removal off whatever else a user has in a folder called "journal".
var subjectName = regexp.MustCompile(`^[a-z]+-[0-9a-f]{16}$`)

var errBusy = errors.New("another holder has the lock")

// held names this process's slots, so that a thousand holders do not try each other's locks.
var held sync.Map

// slot is two files: the entry, and the lock. The lock's file holds the seal,
// which is empty unless the entry is handed over.
type slot struct {
	stem string
	lock *os.File
}

func takeSlot(folder string) (*slot, error) {
	if _, err := os.Stat(folder); err != nil {
		subjects := newestFirst(filepath.Dir(folder), subjectName.MatchString)
		for _, old := range subjects[min(len(subjects), maxSubjects-1):] {
			_ = os.RemoveAll(filepath.Join(filepath.Dir(folder), old.Name())) // the next new subject tries again
		}
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
	}
	for stem := range candidates(folder) {
		if _, ours := held.LoadOrStore(stem, true); ours {
			continue
		}
		lock, err := openLocked(stem + lockSuffix)
		if err == nil {
			return &slot{stem, lock}, nil
		}
		held.Delete(stem)
		// A lock of another user is passed over, unless the whole folder is closed to us.
		if _, absent := os.Lstat(stem + lockSuffix); !errors.Is(err, errBusy) && (absent != nil || !errors.Is(err, fs.ErrPermission)) {
			return nil, err
		}
	}
	return nil, fmt.Errorf("all %d places in %s are taken", maxSlots, folder)
}

// candidates yields the places with a hand-over, the newest first, and then all in their order.
func candidates(folder string) iter.Seq[string] {
	stemOf := func(number int) string { return folder + string(filepath.Separator) + strconv.Itoa(number) }
	sealedAt := map[string]time.Time{}
	for number := range maxSlots {
		stem := stemOf(number)
		if _, ours := held.Load(stem); ours {
			continue
		}
		lock, err := os.Lstat(stem + lockSuffix)
		if err != nil {
			break
		}
		if lock.Size() > 0 {
			sealedAt[stem] = lock.ModTime()
		}
	}
	return func(yield func(string) bool) {
		for _, stem := range slices.SortedFunc(maps.Keys(sealedAt), func(a, b string) int { return sealedAt[b].Compare(sealedAt[a]) }) {
			if !yield(stem) {
				return
			}
		}
		for number := range maxSlots {
			if !yield(stemOf(number)) {
				return
			}
		}
	}
}

func (s *slot) entryPath() string { return s.stem + entrySuffix }

// unseal also changes the entry's time, or else a backup of the lock's file would seal it again.
func (s *slot) unseal() error {
	if entry, err := os.Stat(s.entryPath()); err == nil {
		_ = os.Chtimes(s.entryPath(), time.Time{}, entry.ModTime().Add(time.Millisecond)) // it may be another user's
	}
	return s.lock.Truncate(0)
}

func (s *slot) release() {
	unlock(s.lock)
	held.Delete(s.stem)
}

// replace leaves the old entry or the new one, wherever the process or the power stops.
func (s *slot) replace(content []byte, purpose Purpose) error {
	next, err := os.OpenFile(s.stem+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = next.Write(content)
	if err := errors.Join(err, next.Sync(), next.Close()); err != nil {
		return err
	}
	if err := errors.Join(s.unseal(), os.Rename(next.Name(), s.entryPath())); err != nil {
		return err
	}
	if purpose == HandOver {
		s.seal(content)
	}
	if folder, err := os.Open(filepath.Dir(s.stem)); err == nil {
		_, _ = folder.Sync(), folder.Close() // not every system can sync a folder
	}
	return nil
}
