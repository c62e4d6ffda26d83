package number_test

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/internal/failure"
	"github.com/sfnode/sfnode/internal/number"
	"github.com/sfnode/sfnode/segment"
)

func TestVectors(t *testing.T) {
	data, err := os.ReadFile("testdata/vectors.tsv")
	require.NoError(t, err)
	for line := range strings.Lines(string(data)) {
		if !strings.HasPrefix(line, "#") {
			columns := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 6)
			assert.Equal(t, columns[5], outcome(t, columns), line)
		}
	}
}

func outcome(t *testing.T, columns []string) string {
	now, err := time.Parse(time.RFC3339, columns[2])
	require.NoError(t, err)
	n, err := strconv.ParseInt(columns[4], 10, 64)
	require.NoError(t, err)
	var zone *time.Location
	if columns[1] != "" {
		zone, err = time.LoadLocation(columns[1])
		require.NoError(t, err)
	}
	format, err := number.Parse(columns[0], zone)
	switch {
	case err != nil:
		require.ErrorIs(t, err, failure.Invalid)
		return "invalid-format"
	case format.CheckKey(columns[3]) != nil:
		return "invalid-key"
	case n > format.Limit():
		return "exhausted"
	}
	period, _ := format.PeriodAt(now)
	series := format.Series(period, columns[3])
	require.Regexp(t, format.Counters(), series.Counter)
	require.NotRegexp(t, format.Counters(), "other-{n}")
	return series.Counter + "\t" + series.Number(n)
}

func TestTheHostsZoneIsNoNamedZone(t *testing.T) {
	_, err := number.Parse("{yyyy}{n}", time.Local)
	require.ErrorContains(t, err, "named zone")
}

// FuzzFormat holds that two numbers which an index takes for the same come from one count of one counter.
func FuzzFormat(f *testing.F) {
	for _, format := range []string{"T-{key}-{n}", "{key}{n}", "{n}1{key}", "{key}-{yyMM}{n}", "{n}-{key}{yy}", "{key}{yy-MM}{n:2}"} {
		f.Add(format)
	}
	f.Fuzz(func(t *testing.T, text string) {
		format, err := number.Parse(text, time.UTC)
		if err != nil {
			return
		}
		origins := map[string]string{}
		for _, key := range []string{"", "a", "A", "a1", "1a", "a-1", "1-a", "1", "11", "-", "a11-01"} {
			for _, year := range []int{2001, 2011} {
				for n := int64(1); n <= min(120, format.Limit()) && format.CheckKey(key) == nil; n++ {
					period, _ := format.PeriodAt(time.Date(year, 1, 1, 1, 0, 0, 0, time.UTC))
					series := format.Series(period, key)
					require.NoError(t, segment.CheckName(series.Counter))
					folded, origin := strings.ToLower(series.Number(n)), series.Counter+strconv.FormatInt(n, 10)
					if earlier, seen := origins[folded]; seen {
						require.Equal(t, earlier, origin, folded)
					}
					origins[folded] = origin
				}
			}
		}
	})
}
