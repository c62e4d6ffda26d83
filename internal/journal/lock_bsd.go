//go:build darwin || dragonfly || freebsd || netbsd || openbsd

package journal

import (
	"errors"
	"os"
	"syscall"
)

// openLocked takes a flock, which on these systems also excludes the POSIX locks of Java.
func openLocked(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW|syscall.O_EXLOCK|syscall.O_NONBLOCK, 0o600)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errBusy
	}
	return file, err
}
