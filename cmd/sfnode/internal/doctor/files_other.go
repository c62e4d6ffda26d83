//go:build !linux

package doctor

import "errors"

func mayWrite(string) error { return errors.ErrUnsupported }

func fileSystemOf(string) (kind string, lasts bool, err error) {
	return "", false, errors.ErrUnsupported
}
