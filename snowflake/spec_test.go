package snowflake_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/sfnode/sfnode/snowflake"
)

// A preset that changed would stop matching the clusters created with it.
func TestPresetsNeverChange(t *testing.T) {
	want := map[string]string{
		"twitter":        "time=41,worker=10,sequence=12,unit=1ms,epoch=1288834974657,datacenter=5",
		"cosid":          "time=41,worker=10,sequence=12,unit=1ms,epoch=1577203200000",
		"shardingsphere": "time=41,worker=10,sequence=12,unit=1ms,epoch=1477958400000",
		"sonyflake":      "time=39,worker=16,sequence=8,unit=10ms,epoch=1409529600000,worker-last=true",
		"discord":        "time=42,worker=10,sequence=12,unit=1ms,epoch=1420070400000,datacenter=5",
		"instagram":      "time=41,worker=13,sequence=10,unit=1ms,epoch=1314220021721",
		"baidu":          "time=28,worker=22,sequence=13,unit=1s,epoch=1463673600000",
		"js53":           "time=38,worker=7,sequence=8,unit=10ms,epoch=1735689600000",
	}
	if len(snowflake.Presets()) != len(want) {
		t.Errorf("Presets = %v", snowflake.Presets())
	}
	for _, name := range snowflake.Presets() {
		layout := layoutOf(t, name)
		if text, err := layout.MarshalText(); err != nil || string(text) != want[name] || layout.String() != name {
			t.Errorf("%s is %v: %s, %v; want %s", name, layout, text, err, want[name])
		}
	}
}

func TestParseLayoutReadsWhatPeopleWrite(t *testing.T) {
	for spec, same := range map[string]string{
		" Twitter\r\n": "twitter",
		"shardingsphere,epoch=2016-11-01T00:00:00+08:00": "epoch=1477929600000",
		"epoch=2016-11-01": "shardingsphere",
		" Time = 39 , WORKER=16, sequence=8, unit=10ms, worker-last=true, epoch=2014-09-01": "sonyflake",
	} {
		if got, want := layoutOf(t, spec), layoutOf(t, same); got != want {
			t.Errorf("%q is %v, want %v", spec, got, want)
		}
	}
}

func TestALayoutThatOnlyDecodesCannotIssueOrBeStored(t *testing.T) {
	for _, spec := range append(snowflake.DecodeOnlyPresets(), "worker=0", "worker-first=true") {
		layout := layoutOf(t, spec)
		_, textErr := layout.MarshalText()
		_, rangeErr := layout.MinID(time.UnixMilli(someMilli))
		_, generatorErr := snowflake.NewGenerator(layout, 0, someMilli)
		for i, err := range []error{layout.Validate(), textErr, rangeErr, generatorErr} {
			if !errors.Is(err, snowflake.ErrInvalidLayout) || !strings.Contains(err.Error(), "only decodes") {
				t.Errorf("%s, call %d: got %v", spec, i, err)
			}
		}
	}
}

func TestAnOrderThatIsNotTheBitsIsAWarning(t *testing.T) {
	for spec, warns := range map[string]bool{
		"worker=10,time=41":                               true,
		"twitter, Sequence = 12,epoch=0,WORKER=10":        true,
		"sonyflake,worker=16,time=39":                     true,
		"epoch=0,time=41,unit=1ms,sequence=12":            false,
		"worker=10,time=41,worker-first=true":             false,
		"time=39,sequence=8,worker=16,worker-last=true":   false,
		"time=39,worker=16,sequence=8,worker-last=true":   false, // as clusters store it
		"time=41,worker=10,sequence=12,worker-first=true": false,
		"seata":  false,
		"twiter": false,
	} {
		if warning := snowflake.OrderWarning(spec); (warning != "") != warns {
			t.Errorf("%q: got %q", spec, warning)
		}
	}
}

func badLayouts() map[string]string {
	return map[string]string{
		"":                        "no preset",
		"twiter":                  "use one of twitter",
		"twitter,discord":         "unknown setting",
		"time=41,time=40":         "set twice",
		"time=43":                 "65 bits",
		"time=0":                  "time has 0 bits",
		"time=forty":              "a number of bits",
		"worker=-1":               "worker has -1 bits",
		"seata,worker-last=true":  "both true",
		"time=1,sequence=31":      "sequence has 31 bits",
		"datacenter=10":           "datacenter takes 10",
		"unit=1":                  "a duration",
		"unit=1500us":             "whole milliseconds",
		"unit=2s":                 "1ms to 1s",
		"epoch=1288834974":        "not seconds",
		"epoch=1288834974657000":  "Unix milliseconds",
		"epoch=01/02/2024":        "a date such as",
		"worker-last=perhaps":     "true or false",
		"worker=9999999999999999": "worker",
	}
}

func TestParseLayoutNamesTheProblem(t *testing.T) {
	for spec, want := range badLayouts() {
		if _, err := snowflake.ParseLayout(spec); !errors.Is(err, snowflake.ErrInvalidLayout) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want ErrInvalidLayout with %q", spec, err, want)
		}
	}
}

func checkLayoutRoundTrip(t *testing.T, layout snowflake.Layout) {
	t.Helper()
	data, err := json.Marshal(layout)
	must(t, err)
	var stored snowflake.Layout
	must(t, json.Unmarshal(data, &stored))
	if printed := layoutOf(t, layout.String()); stored != layout || printed != layout {
		t.Fatalf("%#v came back as %#v from JSON and %#v from String", layout, stored, printed)
	}
}

func TestLayoutsSurviveText(t *testing.T) {
	random := seeded()
	for range 2000 {
		checkLayoutRoundTrip(t, randomLayout(random))
	}
}

func FuzzParseLayout(f *testing.F) {
	for spec := range badLayouts() {
		f.Add(spec)
	}
	for _, name := range snowflake.Presets() {
		f.Add(name + ",epoch=2026-01-01T00:00:00Z")
	}
	f.Fuzz(func(t *testing.T, spec string) {
		layout, err := snowflake.ParseLayout(spec)
		if err != nil {
			if !errors.Is(err, snowflake.ErrInvalidLayout) || layout != (snowflake.Layout{}) {
				t.Fatalf("got %v, %v", layout, err)
			}
			return
		}
		if layout.WorkerFirst || layout.WorkerBits == 0 {
			if layoutOf(t, layout.String()) != layout {
				t.Fatalf("%#v does not survive String", layout)
			}
			return
		}
		checkLayoutRoundTrip(t, layout)
		if id, err := layout.MaxID(layout.End().Add(-1)); err != nil || id <= 0 {
			t.Fatalf("the last ID of %v is %d, %v", layout, id, err)
		}
	})
}
