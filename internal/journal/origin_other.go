//go:build !linux

package journal

import (
	"errors"
	"os"
)

// Origin fails, since nothing is handed over on this system.
func Origin(string) (string, error) {
	return "", errors.New("only Linux can tell where a file came from")
}

func (*slot) seal([]byte)          {}
func (*slot) isSealed([]byte) bool { return false }
func unlock(file *os.File)         { _ = file.Close() }
