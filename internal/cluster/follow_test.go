package cluster

import (
	"errors"
	"testing"

	"github.com/sfnode/sfnode/internal/memstore"
)

func TestAMemberTellsALaterRangeFromALostOrUnknownOne(t *testing.T) {
	original, known, other := Range{0, 9}, Range{0, 4}, Range{5, 6}
	for name, c := range map[string]struct {
		stored               Range
		resizedAt, notBefore int64
		want                 error
		workers              Range
	}{
		"resized again":                    {other, 300, 0, nil, other},
		"restored to before any resize":    {original, 0, 50, ErrAbsent, known},
		"restored to an earlier resize":    {other, 100, 0, ErrAbsent, known},
		"created anew by a newcomer":       {other, 0, 0, ErrAbsent, known},
		"fenced by the first release":      {known, 0, 900, nil, known},
		"resized again and then so fenced": {other, 0, 900, ErrMismatch, known},
	} {
		member, err := Open(t.Context(), memstore.New(), "c", Expectation{Workers: &original})
		if err == nil {
			err = member.Resize(t.Context(), known, 200)
		}
		if err == nil {
			err = update(t.Context(), member.store, member.key, func(stored *Settings, _ bool) (bool, error) {
				stored.Workers, stored.ResizedAt, stored.NotBefore, stored.Former = c.stored, c.resizedAt, c.notBefore, nil
				return true, nil
			})
		}
		if err != nil {
			t.Fatal(err)
		}
		if err := member.Follow(t.Context()); !errors.Is(err, c.want) || member.Settings.Workers != c.workers || member.Settings.ResizedAt < 200 {
			t.Errorf("%s: got %+v, error %v; want %v, error %v", name, member.Settings, err, c.workers, c.want)
		}
	}
}
