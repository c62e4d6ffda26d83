package ordercheck

import (
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
)

func TestCheckTellsGoodHistoriesFromBad(t *testing.T) {
	call := func(from, to time.Duration, ids ...int64) Call { return Call{from, to, ids} }
	for name, test := range map[string]struct {
		calls []Call
		want  porcupine.CheckResult
	}{
		"a gap":                             {[]Call{call(0, 1, 1), call(2, 3, 5, 6)}, porcupine.Ok},
		"overlapping calls in either order": {[]Call{call(0, 3, 2), call(1, 2, 1)}, porcupine.Ok},
		"an ID inside another's batch":      {[]Call{call(0, 3, 1, 3), call(1, 2, 2)}, porcupine.Ok},
		"a repeat in overlapping calls":     {[]Call{call(0, 3, 1, 2), call(1, 2, 2)}, porcupine.Illegal},
		"a smaller ID for a later call":     {[]Call{call(0, 1, 2), call(2, 3, 1)}, porcupine.Illegal},
		"a batch out of order":              {[]Call{call(0, 1, 2, 1)}, porcupine.Illegal},
		"ID 0":                              {[]Call{call(0, 1, 0)}, porcupine.Illegal},
	} {
		assert.Equal(t, test.want, Check(test.calls), name)
	}
}
