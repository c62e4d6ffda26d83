// Package statefile keeps a small map in one file that several processes can
// update, and that survives a crash at any point.
package statefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/sfnode/sfnode/lease"
)

const (
	lockTimeout = 10 * time.Second
	lockPoll    = 2 * time.Millisecond
)

// File is NAME.json in a directory. Beside it, NAME.lock orders the processes
// and NAME.used tells a deleted file from one that never was.
type File[Value any] struct {
	directory string
	stem      string
	// turn queues this process's goroutines, which would otherwise all poll the lock.
	turn chan struct{}
}

// Open creates directory if need be, and reads nothing yet.
func Open[Value any](directory, name string) (*File[Value], error) {
	if directory == "" {
		return nil, errors.New("no state directory given")
	}
	directory, err := filepath.Abs(directory)
	if err == nil {
		err = createDirectory(directory)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the state directory: %w", refuseIfForbidden(err))
	}
	return &File[Value]{directory: directory, stem: filepath.Join(directory, name), turn: make(chan struct{}, 1)}, nil
}

// Path is where the map is kept.
func (f *File[Value]) Path() string { return f.stem + ".json" }

// Read returns the map. A damaged or deleted file is a lease.ErrRefused.
func (f *File[Value]) Read(ctx context.Context) (records map[string]Value, err error) {
	// A reader creates no lock file: made by root, it would lock the daemon's user out.
	// If there is still none after the reading, no writer can have come between.
	if ctx.Err() == nil && f.hasNoLock() {
		if records, err = f.load(); f.hasNoLock() {
			return records, refuseIfForbidden(err)
		}
	}
	err = f.locked(ctx, func() error {
		records, err = f.load()
		return err
	})
	return records, err
}

// Update lets change edit the map and, unless it fails, stores the result durably.
func (f *File[Value]) Update(ctx context.Context, change func(map[string]Value) error) error {
	return f.locked(ctx, func() error {
		records, err := f.load()
		if err != nil {
			return err
		}
		if err := change(records); err != nil {
			return err
		}
		return f.save(records)
	})
}

func (f *File[Value]) locked(ctx context.Context, work func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return fmt.Errorf("waiting for %s: %w", f.Path(), ctx.Err())
	}
	lock := flock.New(f.stem + ".lock")
	_, err := lock.TryLockContext(ctx, lockPoll)
	if err == nil {
		err = errors.Join(work(), lock.Unlock())
	} else {
		err = fmt.Errorf("cannot lock %s: %w", lock.Path(), err)
	}
	return refuseIfForbidden(err)
}

func (f *File[Value]) hasNoLock() bool {
	_, err := os.Lstat(f.stem + ".lock")
	return errors.Is(err, fs.ErrNotExist)
}

// CheckWritable refuses a directory that this user may not write. Other faults, such as a full disk, can pass by themselves.
func CheckWritable(directory string) error {
	probe, err := os.CreateTemp(directory, "probe")
	if err == nil {
		_, _ = probe.Close(), os.Remove(probe.Name())
	} else if err = refuseIfForbidden(err); errors.Is(err, lease.ErrRefused) {
		return err
	}
	return nil
}

func refuseIfForbidden(err error) error {
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return fmt.Errorf("%w: %w; user ID %d must be able to write the state directory", lease.ErrRefused, err, os.Geteuid())
	}
	return err
}

func (f *File[Value]) load() (map[string]Value, error) {
	switch info, err := os.Lstat(f.Path()); {
	case errors.Is(err, fs.ErrNotExist):
		if _, err := os.Stat(f.stem + ".used"); errors.Is(err, fs.ErrNotExist) {
			return map[string]Value{}, nil
		}
		return nil, f.refuse(errors.New("it has been deleted"))
	case err == nil && !info.Mode().IsRegular():
		// Saving would replace a link, and part this directory from whoever shares its target.
		return nil, f.refuse(errors.New("it is a link or a directory, not a plain file"))
	}
	data, err := os.ReadFile(f.Path())
	if err != nil {
		return nil, err
	}
	records, err := decode[Value](data)
	if err != nil {
		return nil, f.refuse(err)
	}
	return records, nil
}

func (f *File[Value]) refuse(cause error) error {
	if errors.Is(cause, errNewerFormat) {
		return fmt.Errorf("%w: state file %s: %w", lease.ErrRefused, f.Path(), cause)
	}
	return fmt.Errorf("%w: state file %s is damaged: %w; starting afresh could repeat IDs, so stop every process that uses it "+
		"and see \"A damaged state file\" in docs/how-to/operations.md", lease.ErrRefused, f.Path(), cause)
}

func (f *File[Value]) save(records map[string]Value) error {
	data, err := encode(records)
	if err != nil {
		return err
	}
	draft, err := os.OpenFile(f.stem+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), f.Path()); err != nil {
		return err
	}
	if err := syncDirectory(f.directory); err != nil {
		return err
	}
	marker, err := os.OpenFile(f.stem+".used", os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return marker.Close()
}

// createDirectory is os.MkdirAll that also makes each new directory survive a power cut.
func createDirectory(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a directory", path)
	}
	parent := filepath.Dir(path)
	if !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := createDirectory(parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDirectory(parent)
}

func syncDirectory(path string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot sync a directory
	}
	directory, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(directory.Sync(), directory.Close())
}
