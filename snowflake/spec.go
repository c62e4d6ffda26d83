package snowflake

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ParseLayout reads a preset name, settings, or a preset followed by settings
// that change it. Settings alone start from [Twitter], less its datacenter.
//
//	twitter
//	shardingsphere,epoch=2016-11-01T00:00:00+08:00
//	time=39,worker=12,sequence=12,unit=10ms,epoch=2026-01-01
//
// The settings are epoch (Unix milliseconds, a UTC date, or RFC 3339), unit,
// the bit counts time, worker, sequence and datacenter, and worker-last and
// worker-first (true or false). Their order changes nothing; see [OrderWarning].
//
// The layout can decode. [Layout.Validate] tells whether it can issue too.
func ParseLayout(spec string) (Layout, error) {
	items := strings.Split(spec, ",")
	layout := Twitter()
	layout.DatacenterBits = 0
	if name := strings.TrimSpace(items[0]); !strings.Contains(name, "=") {
		var found bool
		if layout, found = presetNamed(name); !found {
			return Layout{}, fmt.Errorf("%w: no preset is named %.40q; use one of %s, or settings such as time=41,worker=10,sequence=12",
				ErrInvalidLayout, name, strings.Join(append(Presets(), DecodeOnlyPresets()...), ", "))
		}
		items = items[1:]
	}
	seen := map[string]bool{}
	for _, item := range items {
		key, value, _ := strings.Cut(item, "=")
		key = strings.ToLower(strings.TrimSpace(key))
		if seen[key] {
			return Layout{}, fmt.Errorf("%w: %s is set twice", ErrInvalidLayout, key)
		}
		seen[key] = true
		if err := layout.set(key, strings.TrimSpace(value)); err != nil {
			return Layout{}, fmt.Errorf("%w: %.60q: %w", ErrInvalidLayout, item, err)
		}
	}
	if err := layout.checkDecodes(); err != nil {
		return Layout{}, err
	}
	return layout, nil
}

// OrderWarning returns a warning if spec lists its bit counts as if their order
// placed the fields, as in "worker=10,time=41". Otherwise it returns "".
//
// That is no error, because clusters have been created with such text.
func OrderWarning(spec string) string {
	layout, err := ParseLayout(spec)
	if err != nil {
		return ""
	}
	usual := []string{"time", "worker", "sequence"}
	actual := usual
	if layout.WorkerFirst {
		actual = []string{"worker", "time", "sequence"}
	} else if layout.WorkerLast {
		actual = []string{"time", "sequence", "worker"}
	}
	var listed []string
	for item := range strings.SplitSeq(strings.ToLower(spec), ",") {
		if key, _, _ := strings.Cut(item, "="); slices.Contains(usual, strings.TrimSpace(key)) {
			listed = append(listed, strings.TrimSpace(key))
		}
	}
	follows := func(order []string) bool {
		return slices.IsSortedFunc(listed, func(a, b string) int { return slices.Index(order, a) - slices.Index(order, b) })
	}
	if follows(usual) || follows(actual) {
		return ""
	}
	return fmt.Sprintf("the layout lists %s, but from the highest bits its fields are %s; "+
		"list them in that order, or move the worker with worker-first=true or worker-last=true",
		strings.Join(listed, ", "), strings.Join(actual, ", "))
}

// String returns the name of the preset that l equals, or else its settings.
func (l Layout) String() string {
	for _, preset := range presets() {
		if preset.layout == l {
			return preset.name
		}
	}
	return l.settings()
}

// MarshalText spells out every setting, so that a stored layout depends on no preset.
func (l Layout) MarshalText() ([]byte, error) { return []byte(l.settings()), l.Validate() }

// UnmarshalText reads what [ParseLayout] reads.
func (l *Layout) UnmarshalText(text []byte) error {
	parsed, err := ParseLayout(string(text))
	if err == nil {
		*l = parsed
	}
	return err
}

func (l Layout) settings() string {
	text := fmt.Sprintf("time=%d,worker=%d,sequence=%d,unit=%v,epoch=%d", l.TimeBits, l.WorkerBits, l.SequenceBits, l.Unit, l.EpochMilli)
	if l.DatacenterBits != 0 {
		text += fmt.Sprintf(",datacenter=%d", l.DatacenterBits)
	}
	if l.WorkerLast {
		text += ",worker-last=true"
	}
	if l.WorkerFirst {
		text += ",worker-first=true"
	}
	return text
}

func presetNamed(name string) (Layout, bool) {
	for _, preset := range presets() {
		if strings.EqualFold(preset.name, name) {
			return preset.layout, true
		}
	}
	return Layout{}, false
}

func (l *Layout) set(key, value string) error {
	var err error
	want := "a number of bits"
	switch key {
	case "time":
		l.TimeBits, err = strconv.Atoi(value)
	case "worker":
		l.WorkerBits, err = strconv.Atoi(value)
	case "sequence":
		l.SequenceBits, err = strconv.Atoi(value)
	case "datacenter":
		l.DatacenterBits, err = strconv.Atoi(value)
	case "unit":
		l.Unit, err = time.ParseDuration(value)
		want = "a duration such as 1ms, 10ms or 1s"
	case "epoch":
		l.EpochMilli, err = parseEpoch(value)
		want = "Unix milliseconds, a date such as 2026-01-01, or an RFC 3339 time"
	case "worker-last":
		l.WorkerLast, err = strconv.ParseBool(value)
		want = "true or false"
	case "worker-first":
		l.WorkerFirst, err = strconv.ParseBool(value)
		want = "true or false"
	default:
		return errors.New("unknown setting; want epoch, unit, time, worker, sequence, datacenter, worker-first or worker-last")
	}
	if err != nil {
		return fmt.Errorf("want %s", want)
	}
	return nil
}

func parseEpoch(text string) (int64, error) {
	if milli, err := strconv.ParseInt(text, 10, 64); err == nil {
		return milli, nil
	}
	epoch, err := time.Parse(time.DateOnly, text)
	if err != nil {
		epoch, err = time.Parse(time.RFC3339, text)
	}
	return epoch.UnixMilli(), err
}
