// Package number reads formats such as ORD{yyyyMMdd}-{n:6}. Each text around {n} has a
// counter of its own, so the date is the reset, and no clock or zone can repeat a number.
package number

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/sfnode/sfnode/internal/failure"
)

const (
	// MaxKeyLength is the longest key, in characters.
	MaxKeyLength = 64
	// maxNameLength is the longest name of a counter.
	maxNameLength = 128
	keyMark       = "{key}"
)

var (
	placeholder = regexp.MustCompile(`\{[^{}]*\}`)
	count       = regexp.MustCompile(`\{n(?::([1-9]|1[0-8]))?\}`)
	dateField   = regexp.MustCompile(`yyyy|yy|MM|dd|HH`)
	datePattern = regexp.MustCompile(`^\{(?:yyyy|yy|MM|dd|HH)(?:[-/._ ]?(?:yyyy|yy|MM|dd|HH))*\}$`)
	dateLayouts = map[string]string{"yyyy": "2006", "yy": "06", "MM": "01", "dd": "02", "HH": "15"}
	// Collations take é for e and ß for ss, but these characters only for their other case.
	validKey = regexp.MustCompile(`^[ -z|~\x{4E00}-\x{9FFF}]+$`)
	joined   = regexp.MustCompile(`\{key\}[0-9]*\{n\}|\{n\}[0-9]*\{key\}`)
	dated    = regexp.MustCompile(`\{n@([0-9]{8})\}`)
)

// Format is a checked format with its zone.
type Format struct {
	text string
	// before and after are the text around {n}.
	before, after string
	width         int
	zone          *time.Location
	// fields counts those of year, month, day and hour that the format shows.
	fields int
}

// Parse checks a format. The zone may be nil if the format has no date.
func Parse(text string, zone *time.Location) (*Format, error) {
	refuse := func(problem string, values ...any) (*Format, error) {
		return nil, fmt.Errorf("%w: the format %q %s", failure.Invalid, text, fmt.Sprintf(problem, values...))
	}
	shown := map[byte]bool{}
	for _, part := range placeholder.FindAllString(text, -1) {
		if datePattern.MatchString(part) {
			for _, field := range dateField.FindAllString(part, -1) {
				if shown[field[0]] {
					return refuse("shows %s twice", field)
				}
				shown[field[0]] = true
			}
		} else if part != keyMark && !count.MatchString(part) {
			return refuse("has %s; want {n}, {n:1} to {n:18}, {key}, or a date made of yyyy, yy, MM, dd and HH", part)
		}
	}
	f := &Format{text: text, zone: zone}
	for f.fields < 4 && shown["yMdH"[f.fields]] {
		f.fields++
	}
	switch {
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) || strings.TrimSpace(text) != text:
		return refuse("is not UTF-8, has a control character, or starts or ends with white space")
	case strings.ContainsAny(placeholder.ReplaceAllString(text, ""), "{}"):
		return refuse("has a brace that belongs to no placeholder")
	case len(count.FindAllString(text, -1)) != 1 || strings.Count(text, keyMark) > 1:
		return refuse("must have exactly one {n}, and at most one {key}")
	case f.fields < len(shown):
		return refuse("lacks %s, so its dates would come again", [...]string{"yyyy", "MM", "dd"}[f.fields])
	case f.fields > 0 && (zone == nil || zone == time.Local):
		return refuse("has a date, so it needs a named zone, such as Asia/Shanghai or UTC")
	case f.fields == 0:
		f.zone = time.UTC
	}
	around := count.Split(text, 2)
	f.before, f.after = around[0], around[1]
	f.width, _ = strconv.Atoi(count.FindStringSubmatch(text)[1]) // 0 if there is none
	sample := f.Series(Period{}, keyMark)
	if joined.MatchString(sample.before + "{n}" + sample.after) {
		return refuse("could give one text for two keys, as a1 with 1 and a with 11; put a character such as - between {key} and {n}")
	}
	if length := utf8.RuneCountInString(f.Series(Period{}, strings.Repeat("k", MaxKeyLength)).Counter); length > maxNameLength {
		return refuse("is %d characters too long for the name of a counter", length-maxNameLength)
	}
	return f, nil
}

func (f *Format) String() string { return f.text }

// HasDate reports whether the count starts again in each period.
func (f *Format) HasDate() bool { return f.fields > 0 }

// Counters matches the names of the format's counters.
func (f *Format) Counters() *regexp.Regexp {
	digits := func(field string) string { return strings.Repeat("\x00", len(field)) }
	marked := placeholder.ReplaceAllStringFunc(f.before+"{n}"+f.after, func(part string) string {
		if datePattern.MatchString(part) {
			return dateField.ReplaceAllStringFunc(part[1:len(part)-1], digits)
		}
		return part
	})
	mark := `\{n\}`
	if f.HasDate() {
		mark = dated.String()
	}
	return regexp.MustCompile("^" + strings.NewReplacer("\x00", `\d`, `\{key\}`, ".+", `\{n\}`, mark).Replace(regexp.QuoteMeta(lower(marked))) + "$")
}

// CheckKey wants a key if the format has {key}, and otherwise the empty string.
func (f *Format) CheckKey(key string) error {
	switch wanted := strings.Contains(f.before, keyMark) || strings.Contains(f.after, keyMark); {
	case !wanted && key != "":
		return fmt.Errorf("%w: a key is given, but the format has no {key}", failure.Invalid)
	case wanted && (!validKey.MatchString(key) || strings.TrimSpace(key) != key || utf8.RuneCountInString(key) > MaxKeyLength):
		return fmt.Errorf("%w: the key is %.70q; want 1 to %d printable ASCII or Chinese characters, with no brace, and no space at either end",
			failure.Invalid, key, MaxKeyLength)
	}
	return nil
}

// Limit is the highest count that fits the format.
func (f *Format) Limit() int64 {
	if f.width == 0 {
		return math.MaxInt64 - 1
	}
	return int64(math.Pow10(f.width)) - 1
}

// Period is the year, month, day or hour of one date, as the zone's clocks show it. Its
// times are kept as if they were UTC. A format with no date has only the zero Period.
type Period struct{ Start, End time.Time }

// PeriodAt also returns what the zone's clocks show at now.
func (f *Format) PeriodAt(now time.Time) (p Period, shown time.Time) {
	_, offset := now.In(f.zone).Zone()
	shown = now.UTC().Add(time.Duration(offset) * time.Second)
	switch f.fields {
	case 1:
		p.Start = time.Date(shown.Year(), 1, 1, 0, 0, 0, 0, time.UTC)
		p.End = p.Start.AddDate(1, 0, 0)
	case 2:
		p.Start = time.Date(shown.Year(), shown.Month(), 1, 0, 0, 0, 0, time.UTC)
		p.End = p.Start.AddDate(0, 1, 0)
	case 3:
		p.Start = shown.Truncate(24 * time.Hour)
		p.End = p.Start.Add(24 * time.Hour)
	case 4:
		p.Start = shown.Truncate(time.Hour)
		p.End = p.Start.Add(time.Hour)
	}
	return p, shown
}

// Series is the numbers of one period and key.
type Series struct {
	// Counter is the text around {n} in lower case, so that keys which an index takes for
	// the same share a counter. With a date, {n} is {n@20261231}: the period's last day.
	Counter       string
	before, after string
	width         int
}

// Series takes a key that has passed [Format.CheckKey].
func (f *Format) Series(p Period, key string) Series {
	fill := func(part string) string {
		if part == keyMark {
			return key
		}
		return dateField.ReplaceAllStringFunc(part[1:len(part)-1], func(field string) string { return p.Start.Format(dateLayouts[field]) })
	}
	s := Series{before: placeholder.ReplaceAllStringFunc(f.before, fill), after: placeholder.ReplaceAllStringFunc(f.after, fill), width: f.width}
	mark := "{n}"
	if f.fields > 0 {
		mark = p.End.Add(-time.Second).Format("{n@20060102}")
	}
	s.Counter = lower(s.before + mark + s.after)
	return s
}

// Number takes a count from 1 to [Format.Limit].
func (s Series) Number(n int64) string {
	digits := strconv.FormatInt(n, 10)
	return s.before + strings.Repeat("0", max(s.width-len(digits), 0)) + digits + s.after
}

// IsCounter reports whether name has the form of [Series.Counter].
func IsCounter(name string) bool {
	return strings.Contains(name, "{n}") || strings.Contains(name, "{n@")
}

// Day writes the date of t as 20261231.
func Day(t time.Time) int64 { return int64(t.Year()*10_000 + int(t.Month())*100 + t.Day()) }

// LastDay returns the day, as 20261231, on which a counter's period ends. It is 0 for a name with no date.
func LastDay(counter string) (day int64) {
	if match := dated.FindStringSubmatch(counter); match != nil {
		day, _ = strconv.ParseInt(match[1], 10, 64)
	}
	return day
}

// lower leaves all but ASCII alone, on which no two versions of Unicode disagree.
func lower(text string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return unicode.ToLower(r)
		}
		return r
	}, text)
}
