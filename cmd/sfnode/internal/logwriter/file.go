package logwriter

import (
	"errors"
	"os"
	"sync/atomic"
)

// File is a log that can move to a new file of the same name while it is written.
type File struct {
	path    string
	current atomic.Pointer[os.File]
}

// OpenFile opens a log for appending. It does not wait for the reader of a
// named pipe, and it ends a line that an earlier run left unfinished.
func OpenFile(path string) (*File, error) {
	opened, err := open(path)
	if err != nil {
		return nil, err
	}
	f := &File{path: path}
	f.current.Store(opened)
	return f, nil
}

// Reopen moves on if the path now names another file, or none. After an error the old file stays in use.
func (f *File) Reopen() error {
	named, namedErr := os.Stat(f.path)
	if held, err := f.current.Load().Stat(); err == nil && namedErr == nil && os.SameFile(named, held) {
		return nil
	}
	opened, err := open(f.path)
	if err == nil {
		_ = f.current.Swap(opened).Close()
	}
	return err
}

func (f *File) Write(line []byte) (int, error) {
	for {
		file := f.current.Load()
		n, err := file.Write(line)
		if n > 0 || !errors.Is(err, os.ErrClosed) || file == f.current.Load() { // or else Reopen came in between
			return n, err
		}
	}
}

// Close closes the file that is in use.
func (f *File) Close() error { return f.current.Load().Close() }

func open(path string) (*os.File, error) {
	info, statErr := os.Stat(path)
	if statErr == nil && info.Mode()&os.ModeNamedPipe != 0 {
		return os.OpenFile(path, os.O_RDWR, 0)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err == nil && statErr == nil && info.Mode().IsRegular() && endsMidLine(path, info.Size()) {
		_, _ = file.WriteString("\n") // a full disk shows with the first line
	}
	return file, err
}

func endsMidLine(path string, size int64) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var last [1]byte
	_, err = file.ReadAt(last[:], size-1)
	return err == nil && last[0] != '\n'
}
