// Package textfile reads text as editors and shells really save it.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxBytes = 1 << 20

// NewReader drops a byte order mark, and turns UTF-16 that has one into UTF-8.
func NewReader(source io.Reader) io.Reader {
	return transform.NewReader(source, unicode.BOMOverride(encoding.Nop.NewDecoder()))
}

// Open names the user who may not read a file. In a container that is seldom the one who mounted it.
func Open(path string) (*os.File, error) {
	file, err := os.Open(path)
	if denied, _ := errors.AsType[*fs.PathError](err); errors.Is(err, fs.ErrPermission) && os.Geteuid() >= 0 {
		denied.Err = fmt.Errorf("%w for user ID %d", denied.Err, os.Geteuid())
	}
	return file, err
}

// Read returns a file of up to 1 MiB, decoded as [NewReader] does.
func Read(path string) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(NewReader(file), maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxBytes {
		return nil, fmt.Errorf("%s is larger than 1 MiB", path)
	}
	return text, nil
}
