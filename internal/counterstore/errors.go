package counterstore

import (
	"errors"
	"fmt"

	"github.com/sfnode/sfnode/internal/counter"
	"github.com/sfnode/sfnode/internal/failure"
)

// These are cases of [ErrNotFound].
var (
	ErrDeleted = fmt.Errorf("%w: it was deleted", ErrNotFound)
	ErrExpired = fmt.Errorf("%w: its period is long past", ErrNotFound)
)

// IsUnknown reports whether err tells of a counter that is absent, and that nobody remembers.
func IsUnknown(err error) bool {
	return errors.Is(err, ErrNotFound) && !errors.Is(err, ErrRewound) && !errors.Is(err, ErrDeleted) && !errors.Is(err, ErrExpired)
}

// ErrOvertaken is a [Cell]'s answer if it cannot tell whether an advance came before a change of the notice.
var ErrOvertaken = errors.New("the notice changed during the write")

// Retirement is the error of a counter that was moved or, with any other notice, deleted.
func Retirement(notice counter.Notice) error {
	if notice.MovedTo == "" {
		return ErrDeleted
	}
	return fmt.Errorf("%w: it was moved to %s; give this node that store", ErrMismatch, notice.MovedTo)
}

// Remedy says how to end a loss.
func Remedy(kind string) string {
	return fmt.Sprintf("run `%s`, with N well above the most that one can have risen since the store's backup (with no backup: ever), by IDs and by raises, "+
		"or `sfnode %s raise NAME --to N`, with N well above every ID in use", RaiseAll(kind), kind)
}

// Rewound is the error of a counter that may have gone back.
func Rewound(kind string, reached int64) error {
	return fmt.Errorf("%w after it had reached %d, and perhaps far more: the store has lost writes. To resume, %s", ErrRewound, reached, Remedy(kind))
}

// Vanished is the error of a counter that is gone, though nobody deleted it with the command.
func Vanished(kind string, reached int64) error {
	return fmt.Errorf("%w: %w, though it had reached %d, and perhaps far more. To resume, %s", ErrRewound, ErrNotFound, reached, Remedy(kind))
}

// Erased is why a name is not created after a loss.
func Erased(kind string) error {
	return fmt.Errorf("%w: the store has lost writes, and may have lost a %s of this name. To create it, %s", failure.Rewound, kind, Remedy(kind))
}

// TooLow is why a start or a raise is refused.
func TooLow(value, reached int64) error {
	return fmt.Errorf("%w: %d is too low: a counter of this name had reached %d, and perhaps far more; give a value well above that and above every ID in use",
		failure.Invalid, value, reached)
}
