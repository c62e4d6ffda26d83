//go:build !(linux || windows || darwin || dragonfly || freebsd || netbsd || openbsd)

package journal

import (
	"errors"
	"os"
)

func openLocked(string) (*os.File, error) { return nil, errors.ErrUnsupported }
