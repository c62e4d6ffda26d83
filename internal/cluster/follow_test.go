package cluster

import (
	"testing"

	"github.com/sfnode/sfnode/internal/memstore"
	"github.com/sfnode/sfnode/internal/protocol"
)

func TestAMemberTellsALaterRangeFromALostOrUnknownOne(t *testing.T) {
	original, known, other := Range{0, 9}, Range{0, 4}, Range{5, 6}
	for name, c := range map[string]struct {
		stored    Range
		resizedAt int64
		want      protocol.Outcome
		workers   Range
	}{
		"resized again":                        {other, 300, protocol.Done, other},
		"restored to before any resize":        {original, 0, protocol.Older, known},
		"restored to an earlier resize":        {other, 100, protocol.Older, known},
		"restored to when it had these before": {known, 100, protocol.Older, known},
		"edited by hand":                       {other, 200, protocol.Different, known},
	} {
		member, err := Open(t.Context(), memstore.New(), "c", Expectation{Workers: &original})
		if err == nil {
			err = member.Resize(t.Context(), known, 200)
		}
		if err == nil {
			err = update(t.Context(), member.store, member.key, func(stored *Settings, _ bool) (bool, error) {
				stored.Workers, stored.ResizedAt, stored.Former = c.stored, c.resizedAt, nil
				return true, nil
			})
		}
		if err != nil {
			t.Fatal(err)
		}
		if got, err := member.Follow(t.Context()); err != nil || got != c.want || member.Settings.Workers != c.workers || member.Settings.ResizedAt < 200 {
			t.Errorf("%s: got %+v, error %v; want %v and %v", name, member.Settings, err, c.workers, c.want)
		}
	}
}
