package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sfnode/sfnode/internal/pathname"
)

func (e *exam) startDirectoryChecks() (reached *check) {
	directory := e.stores.Directory
	reached = e.start("store", directory, func(ctx context.Context) findings {
		if e.stores.Absent {
			return found(Warning, "the state directory does not exist, so serve would start with no record of earlier IDs",
				"if this host has issued IDs before, check --data-dir")
		}
		ctx, cancel := context.WithTimeout(ctx, reachTime)
		defer cancel()
		if _, err := e.stores.Leases.Get(ctx, pathname.Escape(e.config.Backend.Cluster)); err != nil {
			return found(Failure, err.Error(), "check the directory, and the processes that use it")
		}
		return passed("it can be read; IDs are unique on this host only")
	})
	e.start("credentials", directory, func(context.Context) findings { return judgeAccess(mayWrite(nearestExisting(directory))) }, reached)
	e.start("durability", directory, func(context.Context) findings {
		kind, lasts, err := fileSystemOf(nearestExisting(directory))
		switch {
		case err != nil:
			return found(Unknown, "the kind of file system is unknown: "+err.Error(), "check that it is a local disk")
		case !lasts:
			return found(Warning, fmt.Sprintf("it is on %s, which can lose the state or ignore locks", kind), "give a --data-dir on a local disk")
		}
		return passed("it is on %s", kind)
	}, reached)
	return reached
}

func judgeAccess(err error) findings {
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return found(Unknown, "the right to write cannot be read on this system", "check the directory's permissions")
	case err != nil:
		return found(Failure, err.Error(), "run as the daemon's user, or give that user the directory")
	}
	return passed("this user may write")
}

// checkAuditLog does not open the log, which would create it, or wake the reader of a pipe.
func checkAuditLog(path string) error {
	if path == "" || path == "-" {
		return nil
	}
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		err = fmt.Errorf("%s is a directory", path)
	} else if errors.Is(err, fs.ErrNotExist) {
		path = filepath.Dir(path)
		_, err = os.Stat(path)
	}
	if err = cmp.Or(err, mayWrite(path)); err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("--audit-log: %w", err)
	}
	return nil
}

func nearestExisting(path string) string {
	for path != filepath.Dir(path) {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		path = filepath.Dir(path)
	}
	return path
}
