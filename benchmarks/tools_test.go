package main

import (
	"maps"
	"os"
	"testing"
)

// The files in testdata are what the tools printed against a daemon.
func TestToolsGiveARateOnlyWithoutErrors(t *testing.T) {
	recorded := func(name string) string {
		output, err := os.ReadFile("testdata/" + name + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		return string(output)
	}
	const refused = 0
	for _, c := range []struct {
		tool   loadTool
		output string
		want   float64
	}{
		{wrk, recorded("wrk"), 15626.40},
		{wrk, recorded("wrk-404"), refused},
		{wrk, recorded("wrk-killed"), refused},
		{wrk, "Requests/sec:      0.00\n", refused},
		{wrk, "", refused},
		{redisBenchmark, recorded("redis-benchmark"), 21052.63},
		{redisBenchmark, recorded("redis-benchmark-refused") + recorded("redis-benchmark"), refused},
		{redisBenchmark, `"INCR snowflake","inf","0.1"`, refused},
		{javaThroughput, "4012345 IDs/s\n", 4012345},
		{javaThroughput, "Exception in thread \"fetch\"\n4012345 IDs/s\n", refused},
	} {
		if got, err := c.tool.parse(c.output); got != c.want || (err != nil) != (c.want == refused) {
			t.Errorf("%s: got %v, %v; want %v from:\n%s", c.tool.program, got, err, c.want, c.output)
		}
	}
}

func TestParseJMH(t *testing.T) {
	got, err := parseJMH([]byte(`[{"primaryMetric":{"score":4e6,"scoreError":"NaN"},"secondaryMetrics":{"cpu":{"score":0.2}}}]`))
	if want := (figures{rate: 4e6, cores: 0.2}); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	for _, report := range []string{"", "[]", `[{"primaryMetric":{"score":4e6}}]`} {
		if _, err := parseJMH([]byte(report)); err == nil {
			t.Errorf("%q was accepted", report)
		}
	}
}
